"""Invalid rows, for the map's list and search."""

from collections.abc import Sequence

import polars as pl

from geoconf import limits
from geoconf.auditing.layers.judged import Judged
from geoconf.model.fields import INPUT, Reason
from geoconf.model.observations import is_invalid

# A row's own reason quotes its cells, which a page for sharing withholds.
UNREADABLE = "unreadable"
QUOTES_A_CELL = r'^[^:;]* ".*" '

_is_service_error = pl.col("reason").str.starts_with(Reason.SERVICE_ERROR)


def invalid_rows(judged: Judged, extras: Sequence[pl.Expr]) -> pl.DataFrame | None:
    """Return as many invalid rows as a map can hold, or None if there are none.

    Where cells may have slid, a row's label could be any column's value, so it keeps only its number,
    and its id if that comes first. Its `group` is the first of its locale's on the map, if there is one.
    """
    if not judged.tally.n_invalid:
        return None
    names = list(judged.columns.types)
    has_one_bad_cell = pl.col("reason").str.contains(QUOTES_A_CELL)
    reaches_last_column = pl.col(INPUT + names[-1]).is_not_null()
    is_in_place = _is_service_error | (has_one_bad_cell & reaches_last_column)
    id_is_first = judged.columns.roles.get("id") == names[:1]
    service_error = pl.lit(Reason.SERVICE_ERROR.value)
    reason = pl.when(_is_service_error).then(service_error).otherwise(pl.lit(UNREADABLE))
    # The map numbers its groups in the order of their locales.
    numbered = judged.tally.groups.select("locale").sort("locale").with_row_index()
    first_groups = dict(numbered.group_by("locale").min().iter_rows())
    wanted = [
        pl.col("row_no"),
        pl.col("locale")
        .replace_strict(first_groups, default=None, return_dtype=pl.UInt32)
        .alias("group"),
        reason.alias("reason"),
        pl.when(is_in_place | id_is_first).then("id"),
        *(pl.when(is_in_place).then(text) for text in (pl.col("label"), *extras)),
    ]
    batches = [batch.filter(is_invalid).select(wanted) for batch in judged.rows]
    return pl.concat(batches).head(limits.MAP_ROWS).collect()
