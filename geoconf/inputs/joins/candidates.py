"""Lines that answer one query, folded into one row."""

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.inputs.containers.table import QUERY
from geoconf.table.fields import RESOLVED, TRUE
from geoconf.table.schema import OTHER_LATS, OTHER_LONS, RANK, is_readable


def fold(lines: pl.DataFrame, name: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each query, from its first candidate, and the further lines, with their row's index."""
    if QUERY not in lines.columns:
        lines = _numbered_by_id(lines, name)
    lines = lines.sort(QUERY, RANK).with_columns(pl.col(QUERY).rle_id().cast(pl.Int64))
    first = pl.col(RANK) == 1
    further = lines.filter(~first)
    others = further.group_by(QUERY).agg(pl.col(RESOLVED.lat).alias(OTHER_LATS), pl.col(RESOLVED.lon).alias(OTHER_LONS))
    # The true point and the locale may be written on any one of the lines.
    shared = pl.col(*TRUE, "locale").drop_nulls().first().over(QUERY)
    rows = lines.with_columns(shared).filter(first).join(others, on=QUERY, how="left", maintain_order="left")
    valid = is_readable
    return rows.with_columns(pl.when(valid).then(pl.col(*TRUE))).drop(QUERY, RANK), further


def _numbered_by_id(lines: pl.DataFrame, name: str) -> pl.DataFrame:
    lines = lines.with_row_index("line")
    query = pl.when(pl.col("id").is_null()).then("line").otherwise(pl.col("line").min().over("id"))
    lines = lines.with_columns(query.alias(QUERY)).sort(QUERY, RANK, nulls_last=True, maintain_order=True)
    for doubt, cause in (
        (pl.struct(QUERY, RANK).is_duplicated(), "the same rank twice, or no rank"),
        (pl.col(TRUE.lat).drop_nulls().n_unique().over(QUERY) > 1, "different true points"),
    ):
        if len(ids := lines.filter(doubt)["id"].unique(maintain_order=True)):
            raise GeoconfError(
                f"{name}: lines that share an id have {cause}: {listed(ids, 5)}. "
                "Give each query its own id, and each of its candidates its own rank."
            )
    return lines.with_columns(pl.int_range(1, pl.len() + 1).over(QUERY).alias(RANK)).drop("line")
