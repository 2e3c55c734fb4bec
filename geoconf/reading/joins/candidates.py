"""Lines that answer one query, folded into one row."""

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.model.fields import RESOLVED, TRUE
from geoconf.model.schema import OTHER_LATS, OTHER_LONS, RANK, is_readable
from geoconf.reading.containers.table import QUERY


def fold(lines: pl.DataFrame, name: str, geocoder: pl.Expr) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each query, from its first candidate, and the further lines, with their row's index."""
    if QUERY not in lines.columns:
        lines = _numbered_by_id(lines, name, geocoder)
    lines = lines.sort(QUERY, RANK)
    lines = lines.with_columns(pl.col(QUERY).rle_id().cast(pl.Int64))
    is_first = pl.col(RANK) == 1
    further = lines.filter(~is_first)
    others = further.group_by(QUERY).agg(
        pl.col(RESOLVED.lat).alias(OTHER_LATS),
        pl.col(RESOLVED.lon).alias(OTHER_LONS),
    )
    # The true point and the locale may be written on any one of the lines.
    shared = pl.col(*TRUE, "locale").drop_nulls().first().over(QUERY)
    rows = lines.with_columns(shared).filter(is_first)
    rows = rows.join(others, on=QUERY, how="left", maintain_order="left")
    rows = rows.with_columns(pl.when(is_readable).then(pl.col(*TRUE)))
    return rows.drop(QUERY, RANK), further


def _numbered_by_id(lines: pl.DataFrame, name: str, geocoder: pl.Expr) -> pl.DataFrame:
    """Lines that share an id and a geocoder are one query, and their ranks count from 1."""
    lines = lines.with_row_index("line").with_columns(geocoder=geocoder)
    first_line = pl.col("line").min().over("id", "geocoder")
    query = pl.when(pl.col("id").is_null()).then("line").otherwise(first_line)
    lines = lines.with_columns(query.alias(QUERY))
    lines = lines.sort(QUERY, RANK, nulls_last=True, maintain_order=True)

    is_tied = pl.struct(QUERY, RANK).is_duplicated()
    _refuse_lines(lines.filter(is_tied), name, "the same rank twice, or no rank")
    n_true_points = pl.col(TRUE.lat).drop_nulls().n_unique().over(QUERY)
    _refuse_lines(lines.filter(n_true_points > 1), name, "different true points")

    rank = pl.int_range(1, pl.len() + 1).over(QUERY)
    return lines.with_columns(rank.alias(RANK)).drop("line", "geocoder")


def _refuse_lines(lines: pl.DataFrame, name: str, cause: str) -> None:
    if lines.is_empty():
        return
    ids = lines["id"].unique(maintain_order=True)
    raise GeoconfError(
        f"{name}: lines that share an id have {cause}: {listed(ids, 5)}. "
        "Give each query its own id, and each of its candidates its own rank."
    )
