"""True points kept in a file of their own."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from geoconf.arrays import Ints
from geoconf.errors import GeoconfError, listed
from geoconf.model import headings
from geoconf.model.cells import as_key, as_text, repeated
from geoconf.model.design import NOT_FOUND, STRATUM, SamplingDesign, draws_of_sheet
from geoconf.model.fields import INPUT
from geoconf.model.schema import NO_TEXT
from geoconf.options import Reading
from geoconf.quoting import Quoting
from geoconf.reading.checks.queries import REPEATED_IDS_CURE
from geoconf.reading.checks.ranges import refuse_misread_point
from geoconf.reading.checks.shapes import shape_notices
from geoconf.reading.containers.table import Table
from geoconf.reading.joins.keys import Keys
from geoconf.reading.joins.lines import points_of
from geoconf.reading.joins.sheet import records_a_draw, sheet_fields
from geoconf.reading.roles.ids import truth_id_columns
from geoconf.reading.roles.locales import truth_locale_column
from geoconf.reading.roles.points import Point
from geoconf.reading.roles.sides import named_point, only_point
from geoconf.units import counted

# On a joined row, the position of its true point in `Truth`.
PARTNER = "partner"
CURE = "Name the true point with --column true_lat=NAME --column true_lon=NAME."

IS_GIVEN = pl.col("absence").is_null()
IS_LABELLED = IS_GIVEN & pl.col("problem").is_null()


@dataclass(frozen=True, eq=False)
class Truth:
    """A truth file, read whole, to be joined by its column `key`."""

    name: str
    paths: tuple[Path, ...]
    point: Point
    locale: str | None
    key: str
    # The cells of each column that could be the key.
    ids: pl.DataFrame
    _points: pl.DataFrame
    notices: list[str]
    # What sheets of `sample` say of the draw, as `SamplingDesign.of` takes it. None for other files.
    draws: pl.DataFrame | None
    # Whether the input has a line for each id and geocoder.
    is_shared: bool = False

    @classmethod
    def of_table(cls, table: Table, reading: Reading, is_drawn: bool = False) -> Self:
        """With its likeliest key. A table that `is_drawn` by `sample` may still be blank."""
        id_columns = truth_id_columns(table, reading)
        locale = truth_locale_column(table)
        point = named_point(table, reading, "true") or only_point(table, headings.TRUE_WORDS, CURE)
        point = point.with_crs(table, reading.crs)

        is_sheet = is_drawn or records_a_draw(table)
        ids, batches, fields = [], [], []
        for batch in table.every_batch():
            ids.append(pl.DataFrame({name: as_key(batch[INPUT + name]) for name in id_columns}))
            locales = as_text(batch[INPUT + locale]) if locale else NO_TEXT
            batches.append(points_of(batch, point).with_columns(locale=locales))
            if is_sheet:
                fields.append(sheet_fields(batch, table))
        points = pl.concat(batches).with_row_index(PARTNER)
        refuse_misread_point(points, point, table.name)
        if points["absence"].null_count() or not is_drawn:
            _refuse_unreadable(points, point, table.name)
        points = points.with_columns(problem="in the truth file, " + pl.col("problem"))
        draws = None
        if is_sheet:
            points, draws = _with_draws(points, pl.concat(fields))
        return cls(
            name=table.name,
            paths=table.paths,
            point=point,
            locale=locale,
            key=id_columns[0],
            ids=pl.concat(ids),
            _points=points,
            notices=shape_notices(table, point),
            draws=draws,
        )

    @cached_property
    def design(self) -> SamplingDesign | None:
        """How the lines were drawn, if any of them come from a sheet of `sample`."""
        if self.draws is None:
            return None
        lines = self._points.select(
            "locale", is_labelled=IS_LABELLED, is_unreadable=IS_GIVEN & ~IS_LABELLED
        )
        return SamplingDesign.of(lines, self.draws)

    def refuse_duplicates(self) -> None:
        """Stop unless the key names each true point once."""
        _refuse_duplicates(self.name, repeated(self._keys.drop_nulls()), "Keep one point for each.")

    def of_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Each row's point, as `Point.read` gives it, with its `locale` and its `PARTNER`."""
        keys = self._index.find(as_key(rows["id"])).to_frame()
        return keys.join(self._points_by_key, on="key", how="left", maintain_order="left")

    def join_notices(
        self, name: str, partners: Ints, n_unmatched: int, examples: list[str]
    ) -> list[str]:
        """Refuse a join to the input `name` that went wrong; else say which of its ids found no partner."""
        if not self.is_shared:
            _refuse_duplicates(name, self._keys.filter(self._uses(partners) > 1), REPEATED_IDS_CURE)
        if not n_unmatched:
            return []
        if not len(partners):
            raise GeoconfError(
                f"No id of {name} ({listed(examples, 3)}) is among those of {self.name} "
                f"({listed(self._keys.drop_nulls().head(3))}). Name the columns to join on with "
                "--column id=NAME --column truth_id=NAME."
            )
        fact = f"{counted(n_unmatched)} of {name} found no partner in {self.name}"
        return [_with_ids(fact, examples[:5])]

    def unused_notices(self, partners: Ints) -> list[str]:
        """Say which true points no input used."""
        notices = []
        unused = self._keys.filter(self._uses(partners) == 0).drop_nulls()
        if len(unused):
            fact = f"{counted(len(unused))} of {self.name} found no partner in the input"
            notices.append(_with_ids(fact, unused.head(5)))
        n_blank_ids = self._keys.null_count()
        if n_blank_ids:
            notices.append(f"{counted(n_blank_ids)} of {self.name} had no id to join on.")
        return notices

    @property
    def _keys(self) -> pl.Series:
        return self.ids[self.key]

    @cached_property
    def _index(self) -> Keys:
        return Keys(self._keys)

    @cached_property
    def _points_by_key(self) -> pl.DataFrame:
        # A key that is only being tried may repeat, and then names no point.
        return self._points.with_columns(key=self._keys).unique("key", keep="none")

    def _uses(self, partners: Ints) -> Ints:
        return np.bincount(partners, minlength=len(self._points))


def _with_draws(points: pl.DataFrame, fields: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The points of a sheet, less the guesses on lines that are marked as not found, and its draws."""
    not_found = fields[NOT_FOUND]
    lines = fields.hstack(points.select("locale", line=PARTNER, is_tried=IS_GIVEN | not_found))
    points = points.with_columns(
        pl.when(~not_found).then(pl.col("lat", "lon", "problem")),
        absence=pl.when(not_found).then(pl.lit(NOT_FOUND)).otherwise("absence"),
    )
    return points, draws_of_sheet(lines.drop_nulls(STRATUM))


def _refuse_unreadable(points: pl.DataFrame, point: Point, name: str) -> None:
    n_given = points["absence"].null_count()
    problems = points["problem"].drop_nulls()
    if not n_given:
        raise GeoconfError(f"{name} has no true point in {point}. {CURE}")
    if len(problems) * 2 > n_given:
        raise GeoconfError(
            f"{name}: the true point cannot be read in {len(problems):,} of {counted(n_given)}. "
            f"In the first, {problems[0]}. {CURE}"
        )


def _refuse_duplicates(name: str, ids: pl.Series, cure: str) -> None:
    if len(ids):
        raise GeoconfError(
            f"{name} has duplicate ids, so true points cannot be joined: {listed(ids, 5)}. {cure}"
        )


def _with_ids(fact: str, ids: Iterable[str]) -> str:
    return Quoting(f"{fact}: ids {listed(ids)}.").or_discreetly(f"{fact}.")
