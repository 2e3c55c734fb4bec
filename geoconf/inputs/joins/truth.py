"""True points kept in a file of their own."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from geoconf.arrays import Ints
from geoconf.errors import GeoconfError, listed
from geoconf.inputs.checks.ranges import refuse_misread_point
from geoconf.inputs.containers.opening import open_table
from geoconf.inputs.roles.ids import truth_id_column
from geoconf.inputs.roles.locales import truth_locale_column
from geoconf.inputs.roles.sides import named_point, only_point
from geoconf.options import Reading
from geoconf.quoting import Quoting
from geoconf.table import headings
from geoconf.table.cells import as_key, as_text, repeated
from geoconf.table.fields import INPUT
from geoconf.table.schema import NO_TEXT
from geoconf.units import counted

# On a joined row, the position of its true point in `Truth`.
PARTNER = "partner"
CURE = "Name the true point with --column true_lat=NAME --column true_lon=NAME."


class Truth:
    """A truth file, read whole and joined by id."""

    def __init__(self, given: Any, reading: Reading) -> None:
        table = open_table(given, reading.for_side_file())
        self.name = table.name
        self.paths = table.paths
        self.key = truth_id_column(table, reading)
        self.locale = truth_locale_column(table)
        point = named_point(table, reading, "true") or only_point(table, headings.TRUE_WORDS, CURE)
        self.point = point.with_crs(table, reading.crs)

        points = pl.concat(map(self._read, table.every_batch()))
        refuse_misread_point(points, self.point, self.name)
        self._n_blank_ids = points["key"].null_count()
        self._points = points.drop_nulls("key").with_row_index(PARTNER)
        _refuse_duplicates(self.name, repeated(self._keys))

    def of(self, ids: pl.Series) -> pl.DataFrame:
        """Each id's point, as `Point.read` gives it, with its `locale` and its `PARTNER`."""
        keys = as_key(ids).to_frame("key")
        return keys.join(self._points, on="key", how="left", maintain_order="left")

    def join_notices(
        self, name: str, partners: Ints, n_unmatched: int, examples: list[str]
    ) -> list[str]:
        """Refuse a join to the input `name` that went wrong; else say which of its ids found no partner."""
        _refuse_duplicates(name, self._keys.filter(self._uses(partners) > 1))
        if not n_unmatched:
            return []
        if not len(partners):
            raise GeoconfError(
                f"No id of {name} ({listed(examples, 3)}) is among those of {self.name} "
                f"({listed(self._keys.head(3))}). Name the columns to join on with "
                "--column id=NAME --column truth_id=NAME."
            )
        fact = f"{counted(n_unmatched)} of {name} found no partner in {self.name}"
        return [_with_ids(fact, examples[:5])]

    def unused_notices(self, partners: Ints) -> list[str]:
        """Say which true points no input used."""
        notices = []
        unused = self._keys.filter(self._uses(partners) == 0)
        if len(unused):
            fact = f"{counted(len(unused))} of {self.name} found no partner in the input"
            notices.append(_with_ids(fact, unused.head(5)))
        if self._n_blank_ids:
            notices.append(f"{counted(self._n_blank_ids)} of {self.name} had no id to join on.")
        return notices

    @property
    def _keys(self) -> pl.Series:
        return self._points["key"]

    def _uses(self, partners: Ints) -> Ints:
        return np.bincount(partners, minlength=len(self._points))

    def _read(self, batch: pl.DataFrame) -> pl.DataFrame:
        return self.point.read(batch).with_columns(
            key=as_key(batch[INPUT + self.key]),
            locale=as_text(batch[INPUT + self.locale]) if self.locale else NO_TEXT,
        )


def _refuse_duplicates(name: str, ids: pl.Series) -> None:
    if len(ids):
        raise GeoconfError(
            f"{name} has duplicate ids, so true points cannot be joined: {listed(ids, 5)}. Give each row its own "
            "id or, if lines that share one are ranked candidates, pass --column rank=NAME."
        )


def _with_ids(fact: str, ids: Iterable[str]) -> str:
    return Quoting(f"{fact}: ids {listed(ids)}.").or_discreetly(f"{fact}.")
