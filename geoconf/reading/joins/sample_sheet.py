"""Read a filled-in sheet of `geoconf sample`: its record of the draw, and the ways it was filled."""

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.model import headings
from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT
from geoconf.model.notice import File, Notice
from geoconf.model.numbers import decimals, plain_characters
from geoconf.model.sampling_design import BY_LOCALE, DRAW_NO, NOT_FOUND, STRATUM, STRATUM_ROWS
from geoconf.reading.containers.table import Table
from geoconf.reading.coordinates import degrees, split_cells
from geoconf.reading.points import Point

# Anything else in `not_found` marks the row.
UNMARKED = ("0", "false", "no", "n")


def has_strata(table: Table) -> bool:
    """Whether the table names each line's stratum and its size."""
    return len(headings.all_named(table.columns, [STRATUM, STRATUM_ROWS])) == 2


def records_a_draw(table: Table) -> bool:
    """Whether it has the strata of a sheet, or at least its marks for rows that were not found."""
    return has_strata(table) or headings.first_named(table.columns, [NOT_FOUND]) is not None


def loss_notices(table: Table) -> list[Notice]:
    """Say what cannot be checked in a sheet that lacks columns. Those of 0.2.0 have no `draw_no`."""
    file = File(table.name, "the truth file")
    if not has_strata(table):
        notice = Notice(
            "sheet_without_strata",
            "{file} has lost its stratum or stratum_rows column, so its labels count as "
            "drawn evenly in each locale. If they were drawn by tier or group, restore both.",
            file=file,
        )
        return [notice]
    if headings.first_named(table.columns, [DRAW_NO]) is None:
        notice = Notice(
            "sheet_without_draw_no",
            "{file} has no draw_no, so its lines are taken to be all there, in the order of "
            "the draw. If hard rows were deleted, the radii are too small.",
            file=file,
        )
        return [notice]
    return []


def sheet_fields(batch: pl.DataFrame, table: Table) -> pl.DataFrame:
    """Read `stratum`, `stratum_rows`, `draw_no` and `not_found` from a batch of a sheet.

    If the sheet has lost its strata, each locale is one stratum of unknown size.
    """

    def cells(field: str) -> pl.Series:
        column = headings.first_named(table.columns, [field])
        if column is None:
            return pl.repeat(None, len(batch), dtype=pl.String, eager=True)
        return as_text(batch[INPUT + column])

    marks = cells(NOT_FOUND).str.to_lowercase()
    fields = pl.DataFrame(
        {
            STRATUM: cells(STRATUM).str.to_lowercase(),
            STRATUM_ROWS: _counts(cells(STRATUM_ROWS), STRATUM_ROWS, table),
            DRAW_NO: _counts(cells(DRAW_NO), DRAW_NO, table),
            NOT_FOUND: (~marks.is_in(UNMARKED)).fill_null(False),
        }
    )
    if not has_strata(table):
        return fields.with_columns(
            pl.lit(BY_LOCALE).alias(STRATUM),
            pl.lit(None, pl.Int64).alias(STRATUM_ROWS),
            pl.lit(None, pl.Int64).alias(DRAW_NO),
        )
    if (fields[STRATUM].is_null() != fields[STRATUM_ROWS].is_null()).any():
        raise _refusal(table, f"some lines have only one of {STRATUM} and {STRATUM_ROWS}")
    return fields


def with_pairs_split(batch: pl.DataFrame, point: Point) -> pl.DataFrame:
    """Spread a pair that was pasted into one of the point's two cells over both, latitude first.

    A cell that reads as one coordinate, like "47,38", is left alone.
    """
    if point.in_one_cell or point.crs:
        return batch
    lat, lon = (as_text(batch[INPUT + name]) for name in point.columns)
    cells = lat.fill_null(lon)
    is_alone = lat.is_null() | lon.is_null() | (lat == lon)
    is_pasted = is_alone & cells.is_not_null() & degrees(cells, "NS").is_null()
    if not is_pasted.any():
        return batch
    north, east = split_cells(cells, lon_first=False)
    is_pair = is_pasted & degrees(north, "NS").is_not_null() & degrees(east, "EW").is_not_null()
    return batch.with_columns(
        north.zip_with(is_pair, lat).alias(lat.name), east.zip_with(is_pair, lon).alias(lon.name)
    )


def with_added_lines_merged(lines: pl.DataFrame) -> pl.DataFrame:
    """Return the drawn lines. The first draw of an id `is_tried` if a line was added for it.

    An added line, such as a new point in QGIS, has an `id` but no stratum.
    """
    added = lines.filter(pl.col(STRATUM).is_null(), "is_tried")["id"]
    drawn = lines.drop_nulls(STRATUM).sort(DRAW_NO, maintain_order=True)
    was_added = pl.col("id").is_in(added.implode()) & pl.col("id").is_first_distinct()
    return drawn.with_columns(pl.col("is_tried") | was_added.fill_null(False)).drop("id")


def _counts(cells: pl.Series, field: str, table: Table) -> pl.Series:
    """Parse whole numbers from 1 up. A mark before three digits is a thousands separator."""
    ungrouped = plain_characters(cells).str.replace_all(r"[,. '](\d{3})\b", "$1")
    counts = decimals(ungrouped)
    is_count = (counts.is_between(1, 2**53) & (counts == counts.round())).fill_null(False)
    unread = cells.filter(~is_count).drop_nulls()
    if len(unread):
        raise _refusal(table, f'{field} holds "{unread[0][:40]}", which is no whole number')
    return counts.cast(pl.Int64)


def _refusal(table: Table, cause: str) -> GeoconfError:
    return GeoconfError(
        f"{table.name}: {cause}. The labels are weighted by these columns, so restore them as "
        "`geoconf sample` wrote them."
    )
