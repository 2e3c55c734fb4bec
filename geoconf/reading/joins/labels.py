"""Truth that comes back from `geoconf sample`, or in several files. Its lines are joined by digest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from geoconf.arrays import Ints
from geoconf.errors import GeoconfError, listed
from geoconf.model import headings
from geoconf.model.cells import repeated
from geoconf.model.fields import INPUT, SAMPLE_ID, TRUE
from geoconf.options import Reading
from geoconf.reading import digests
from geoconf.reading.containers.opening import open_table
from geoconf.reading.containers.table import Table
from geoconf.reading.joins.sheet import loss_notices
from geoconf.reading.joins.truth import IS_GIVEN, IS_LABELLED, PARTNER, Truth
from geoconf.reading.roles.points import points_in

# About 11 m: two points for one row may differ by rounding.
SAME_DEGREES = 1e-4


@dataclass(frozen=True, eq=False)
class Labels(Truth):
    """A line for each row that was drawn or labelled, with its `digest` and whether it `is_drawn`."""

    def of_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        """As `Truth.of_rows`, for rows that have their digests."""
        by_content = pl.col(digests.CONTENT_DIGEST)
        is_named_by_content = by_content.is_in(self._points["digest"].implode())
        digest = pl.when(is_named_by_content).then(by_content).otherwise(digests.ID_DIGEST)
        asked = rows.select(digest=digest)
        return asked.join(self._points, on="digest", how="left", maintain_order="left")

    def join_notices(
        self, name: str, partners: Ints, n_unmatched: int, examples: list[str]
    ) -> list[str]:
        """None: most rows are not drawn, and a row's copies share its label."""
        return []

    def refuse_shared(self, owners: pl.DataFrame) -> None:
        """Stop if a line went to rows that are not copies. `owners` has their `PARTNER` and content digest."""
        shared = repeated(owners.unique()[PARTNER]).sort()
        if len(shared):
            raise GeoconfError(
                f"Different rows of the input share an id that {self.name} labels: "
                f"{listed(self._keys.gather(shared), 5)}. Give only the input that the rows were "
                "drawn from, or give each row its own id."
            )

    def unused_notices(self, partners: Ints) -> list[str]:
        """Say which lines no input used, and how many drawn rows came back without a point."""
        if not len(partners):
            raise GeoconfError(
                f"No line of {self.name} names a row of the input. Give the input that the rows were "
                "drawn from, unchanged and with the same --column flags, or name the columns to "
                "join on with --column id=NAME --column truth_id=NAME."
            )
        notices = super().unused_notices(partners)
        is_unused = pl.Series(self._uses(partners) == 0)
        if self._points.filter(is_unused, "is_drawn")["digest"].count():
            notices.append(
                "The input lacks some drawn rows. If they have changed since the draw, those that "
                "are left are no random sample: audit the input that they were drawn from."
            )
        return notices


def read_truth(given: Any, reading: Reading) -> Truth:
    """From a path or a frame, or a list of them."""
    files = given if isinstance(given, list | tuple) else [given]
    if not files:
        raise GeoconfError("The list of truth files is empty. Name one, or leave `truth` out.")
    tables = [open_table(each, reading.for_side_file()) for each in files]
    if len(tables) == 1 and not _drawn_key(tables[0], reading):
        return Truth.of_table(tables[0], reading)
    return _gathered(tables, reading)


def _drawn_key(table: Table, reading: Reading) -> str | None:
    """The column of the ids that `sample` wrote, unless the user joins by another."""
    if reading.columns.get("truth_id", SAMPLE_ID) != SAMPLE_ID:
        return None
    for name in headings.all_named(table.columns, [SAMPLE_ID, "id"]):
        if digests.parsed(table.sample[INPUT + name]).count():
            return name
    return None


def _gathered(tables: Sequence[Table], reading: Reading) -> Labels:
    truths, lines, draws, notices = [], [], [], []
    for table in tables:
        key = _drawn_key(table, reading)
        if key:
            notices += loss_notices(table)
        for truth in _readings(table, reading, key):
            truths.append(truth)
            lines.append(_lines_of(truth, key))
            if truth.draws is not None:
                digest = lines[-1]["digest"].gather(truth.draws["line"])
                draws.append(truth.draws.drop("line").with_columns(digest))
    name = listed((table.name for table in tables), 3)
    points = _one_for_each_row(pl.concat(lines, how="diagonal"), name)
    positions = points.select("digest").with_row_index("line")
    first = truths[0]
    return Labels(
        name=name,
        paths=tuple(path for table in tables for path in table.paths),
        point=first.point,
        locale=None,
        key=first.key,
        ids=points.select(pl.col("id").alias(first.key)),
        _points=points.with_row_index(PARTNER),
        notices=notices + [notice for truth in truths for notice in truth.notices],
        draws=pl.concat(draws).join(positions, "digest") if draws else None,
    )


def _readings(table: Table, reading: Reading, drawn_key: str | None) -> list[Truth]:
    """A drawn row's point may be in its geometry or in its fields."""
    if drawn_key is None:
        return [Truth.of_table(table, reading)]
    points = points_in(table)
    typed = [point for point in points if point.columns == tuple(TRUE)]
    placed = [point for point in points if point.is_geometry_of(table)]
    found = [
        Truth.of_table(table, _with_true_point(reading, point.columns), is_drawn=True)
        for point in placed + typed
    ]
    is_named = any(role.startswith("true_") for role in reading.columns)
    if is_named or not found:
        return [Truth.of_table(table, reading, is_drawn=True)]
    return found


def _with_true_point(reading: Reading, columns: tuple[str, str]) -> Reading:
    return replace(reading, columns=dict(zip(TRUE, columns, strict=True)))


def _lines_of(truth: Truth, drawn_key: str | None) -> pl.DataFrame:
    ids = truth.ids[truth.key]
    digest = digests.of_ids(ids)
    if drawn_key:
        drawn_ids = truth.ids[drawn_key]
        digest = digests.parsed(drawn_ids).fill_null(digest)
        ids = ids.fill_null(drawn_ids)
    lines = truth._points.drop(PARTNER)
    return lines.with_columns(id=ids, digest=digest, is_drawn=drawn_key is not None)


def _one_for_each_row(lines: pl.DataFrame, name: str) -> pl.DataFrame:
    """Of the lines that name one row, the labelled one. Lines that name no row are kept, to be reported."""
    named = lines.drop_nulls("digest")
    _refuse_rival_points(named.filter(IS_LABELLED), name)
    named = named.with_columns(pl.col("is_drawn").any().over("digest"))
    best_first = named.sort(IS_LABELLED, IS_GIVEN, descending=True, maintain_order=True)
    best = best_first.unique("digest", keep="first", maintain_order=True)
    nameless = lines.filter(pl.col("digest").is_null(), IS_GIVEN)
    return pl.concat([best, nameless])


def _refuse_rival_points(labelled: pl.DataFrame, name: str) -> None:
    axes = pl.col("lat", "lon")
    spread = (axes.max() - axes.min()).over("digest")
    rivals = labelled.filter(pl.any_horizontal(spread > SAME_DEGREES))
    if len(rivals):
        ids = rivals["id"].unique(maintain_order=True)
        raise GeoconfError(
            f"{name}: some rows have two different true points, on two lines or as both a geometry "
            f"and true_lat, true_lon: ids {listed(ids, 5)}. Keep one point for each."
        )
