"""True points kept in a file of their own."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from geoconf.arrays import Ints
from geoconf.errors import GeoconfError, listed
from geoconf.inputs.checks.sanity import refuse_misread_point
from geoconf.inputs.containers.opening import open_table
from geoconf.inputs.roles.layout import named_point, only_point
from geoconf.options import Reading
from geoconf.quoting import Quoting
from geoconf.table import headings
from geoconf.table.cells import as_key, as_text, repeated
from geoconf.table.fields import INPUT
from geoconf.units import counted


class Truth:
    def __init__(self, given: Any, reading: Reading) -> None:
        source = open_table(given, reading.for_side_file())
        self.name, self.paths = source.name, source.paths
        self.key = self._id_column(source.columns, reading)
        cure = "Name the true point with --column true_lat=NAME --column true_lon=NAME."
        point = named_point(source, reading, "true") or only_point(source, headings.TRUE_WORDS, cure)
        self.point = point.with_crs(source, reading.crs)
        self.locale = headings.first_named(source.columns, headings.ROLE_NAMES["locale"])
        points = pl.concat(
            self.point.read(batch).with_columns(
                key=as_key(batch[INPUT + self.key]),
                locale=as_text(batch[INPUT + self.locale]) if self.locale else pl.lit(None, pl.String),
            )
            for batch in source.every_batch()
        )
        refuse_misread_point(points, self.point, self.name)
        self.n_blank_ids = points["key"].null_count()
        self.points = points.drop_nulls("key").with_row_index("partner")
        if len(twice := repeated(self.points["key"])):
            raise self._duplicates(self.name, twice)

    def _id_column(self, columns: list[str], reading: Reading) -> str:
        if "truth_id" in reading.columns:
            return headings.column_named(columns, reading.columns["truth_id"], "--column", self.name)
        key = headings.first_named(columns, (reading.columns.get("id", ""), *headings.ROLE_NAMES["id"]))
        if key is None:
            raise GeoconfError(
                f"{self.name} has no id column to join on. Name it with --column truth_id=NAME. "
                f"It has: {listed(columns, 40)}."
            )
        return key

    @staticmethod
    def _duplicates(name: str, ids: pl.Series) -> GeoconfError:
        return GeoconfError(
            f"{name} has duplicate ids, so true points cannot be joined: {listed(ids, 5)}. Give each row its own "
            "id or, if lines that share one are ranked candidates, pass --column rank=NAME."
        )

    def of(self, ids: pl.Series) -> pl.DataFrame:
        """Each id's point, as `Point.read` gives it, with its `locale` and its row here as `partner`."""
        return as_key(ids).to_frame("key").join(self.points, on="key", how="left", maintain_order="left")

    def report(self, name: str, partners: Ints, n_unmatched: int, examples: list[str]) -> list[str]:
        """Refuse a join that went wrong; else say which ids found no partner."""
        uses = np.bincount(partners, minlength=len(self.points))
        if (uses > 1).any():
            raise self._duplicates(name, self.points["key"].filter(uses > 1))
        if n_unmatched and not len(partners):
            raise GeoconfError(
                f"No id of {name} ({listed(examples, 3)}) is among those of {self.name} "
                f"({listed(self.points['key'].head(3))}). Name the columns to join on with "
                "--column id=NAME --column truth_id=NAME."
            )
        if not n_unmatched:
            return []
        return [_with_ids(f"{counted(n_unmatched)} of {name} found no partner in {self.name}", examples[:5])]

    def report_unused(self, partners: Ints) -> list[str]:
        unused = self.points["key"].filter(np.bincount(partners, minlength=len(self.points)) == 0)
        notices = [_with_ids(f"{counted(len(unused))} of {self.name} found no partner in the input", unused.head(5))]
        blank = [f"{counted(self.n_blank_ids)} of {self.name} had no id to join on."]
        return notices * bool(len(unused)) + blank * bool(self.n_blank_ids)


def _with_ids(fact: str, ids: Iterable[str]) -> str:
    return Quoting(f"{fact}: ids {listed(ids)}.").or_discreetly(f"{fact}.")
