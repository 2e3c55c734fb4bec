"""What tells apart the lines that share an id: a candidate's rank, a geocoder's name, or both."""

import polars as pl

from geoconf.inputs.containers.table import QUERY, Table
from geoconf.inputs.roles import ids
from geoconf.options import Reading
from geoconf.table import headings
from geoconf.table.cells import as_text
from geoconf.table.fields import INPUT
from geoconf.table.numbers import numbers

GEOCODER_NAMES = ("geocoder", "provider", "service", "vendor", "method", "engine")
RANK_NAMES = ("rank", "candidate_rank", "result_rank", "match_rank", "candidate_no", "candidate")
# A column with more values names something else, such as providers of care.
MOST_GEOCODERS = 30


def with_line_roles(
    table: Table, reading: Reading, roles: dict[str, str], is_id_settled: bool
) -> dict[str, str]:
    """The roles with `rank` and `geocoder`, where a heading suggests them and the cells agree."""
    geocoder = _geocoder_role(table, reading, roles.get("id"))
    if QUERY in table.first.columns or "id" not in roles:
        return roles | geocoder
    rank = roles.get("rank") or headings.first_named(table.columns, RANK_NAMES)
    if rank is None:
        return roles | geocoder

    # A tool's counter of lines can be called id, beside the id of the query.
    id_columns = [roles["id"]] if is_id_settled else [roles["id"], *ids.usual_id_columns(table)]
    queries = [{"id": column} | geocoder for column in id_columns]
    if "geocoder" not in reading.columns:
        queries = [{"id": column} for column in id_columns] + queries
    for query in queries:
        if _ranks_the_lines(table, rank, list(query.values())):
            return roles | _if_steady(table, geocoder, query) | query | {"rank": rank}
    return roles | geocoder


def _geocoder_role(table: Table, reading: Reading, id_column: str | None) -> dict[str, str]:
    if "geocoder" in reading.columns:
        name = reading.columns["geocoder"]
        return {"geocoder": headings.column_named(table.columns, name, "--column", table.name)}
    named = headings.all_named(table.columns, GEOCODER_NAMES)
    likely = [name for name in named if _n_distinct(table, [name]) <= MOST_GEOCODERS]
    if not likely:
        return {}
    if id_column and len(likely) > 1:
        likely.sort(key=lambda name: -_n_distinct(table, [id_column, name]))
    return {"geocoder": likely[0]}


def _if_steady(table: Table, geocoder: dict[str, str], query: dict[str, str]) -> dict[str, str]:
    """A `method` that changes from one candidate to the next names no geocoder."""
    columns = list(query.values())
    is_steady = _n_distinct(table, [*columns, *geocoder.values()]) == _n_distinct(table, columns)
    return geocoder if is_steady else {}


def _ranks_the_lines(table: Table, rank: str, query_columns: list[str]) -> bool:
    """Whether each query's lines have their own ranks, which mostly start from 0 or 1."""
    ranks, _ = numbers(table.first[INPUT + rank])
    lines = pl.DataFrame({"query": _combined(table, query_columns), "rank": ranks})
    lines = lines.filter(table.first[INPUT + query_columns[0]].is_not_null())
    if lines.is_empty() or lines.is_duplicated().any():
        return False
    # A large file that is sorted by rank starts with first candidates alone.
    may_repeat_later = table.streams and ranks.drop_nulls().n_unique() == 1
    if not may_repeat_later and lines["query"].is_unique().all():
        return False
    lowest = lines.group_by("query").agg(pl.min("rank"))["rank"].drop_nulls()
    return lowest.is_between(0, 1).sum() * 4 > len(lowest)


def _n_distinct(table: Table, columns: list[str]) -> int:
    return _combined(table, columns).n_unique()


def _combined(table: Table, columns: list[str]) -> pl.Series:
    """A number for each line, equal where these columns are."""
    cells = {name: as_text(table.first[INPUT + name]) for name in columns}
    return pl.DataFrame(cells).hash_rows()
