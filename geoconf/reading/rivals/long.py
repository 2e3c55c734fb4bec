"""A long table: a line for each query and geocoder."""

import polars as pl

from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT, TRUE
from geoconf.model.spelling import Spellings
from geoconf.reading.checks.queries import QUERY_NAME


def by_geocoder(rows: pl.DataFrame, column: str) -> dict[str, pl.DataFrame]:
    """The lines of each geocoder, in order of appearance. Those that name none are under the empty name."""
    typed = as_text(rows[INPUT + column])
    names = Spellings().with_commonest(typed).unify(typed, blank="")
    parts = rows.with_columns(geocoder=names).partition_by("geocoder", as_dict=True)
    return {str(name): part for (name,), part in parts.items()}


def share_queries(parts: dict[str, pl.DataFrame]) -> bool:
    """Whether some query has several geocoders' answers. A cascade gives each query to just one."""
    true_point = pl.format("{} {}", *TRUE)
    query = pl.coalesce(QUERY_NAME, true_point)
    queries = pl.concat(part.select(query.drop_nulls().unique()) for part in parts.values())
    return queries.is_duplicated().any()
