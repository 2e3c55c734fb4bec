"""What tells apart the lines that share an id: a candidate's rank, a geocoder's name, or both."""

from collections.abc import Iterable, Iterator
from functools import partial

import polars as pl

from geoconf.model import headings
from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT
from geoconf.model.numbers import numbers
from geoconf.options import Reading
from geoconf.reading.containers.table import QUERY, Table
from geoconf.reading.roles import ids

GEOCODER_NAMES = ("geocoder", "provider", "service", "vendor", "method", "engine")
RANK_NAMES = ("rank", "candidate_rank", "result_rank", "match_rank", "candidate_no", "candidate")
# A column with more values names something else, such as providers of care.
MOST_GEOCODERS = 30


Roles = dict[str, str]


def with_line_roles(table: Table, reading: Reading, roles: Roles, is_id_settled: bool) -> Roles:
    """The roles with `rank` and `geocoder`, where a heading suggests them and the cells agree."""
    geocoder = _geocoder_role(table, reading, roles.get("id"))
    rank = rank_column(table, roles)
    is_ranked_already = QUERY in table.first.columns
    if rank is None or is_ranked_already or "id" not in roles:
        return roles | geocoder

    id_columns = [roles["id"]]
    if not is_id_settled:
        # A tool's counter of lines can be called id, beside the id of the query.
        id_columns += ids.usual_id_columns(table)
    is_geocoder_named = "geocoder" in reading.columns
    for query in _queries_to_try(id_columns, geocoder, is_geocoder_named):
        if _ranks_the_lines(table, rank, query):
            steady = _if_steady(table, geocoder, query)
            return {**roles, **steady, **query, "rank": rank}
    return roles | geocoder


def rank_column(table: Table, roles: Roles) -> str | None:
    """The column that the user names as the rank, or that is headed like one."""
    return roles.get("rank") or headings.first_named(table.columns, RANK_NAMES)


def ids_hold_lines_together(table: Table, roles: Roles) -> bool:
    """Whether `with_line_roles` gave a rank, and ids that candidates can share."""
    if "rank" not in roles or "id" not in roles:
        return False
    return bool(_cells(table, roles["id"]).drop_nulls().is_duplicated().any())


def _queries_to_try(id_columns: list[str], geocoder: Roles, is_named: bool) -> Iterator[Roles]:
    """Columns that could tell one query from another: an id alone, then with the geocoder."""
    if not is_named:
        for column in id_columns:
            yield {"id": column}
    for column in id_columns:
        yield {"id": column, **geocoder}


def _geocoder_role(table: Table, reading: Reading, id_column: str | None) -> Roles:
    named = reading.columns.get("geocoder")
    if named:
        column = headings.column_named(table.columns, named, "--column", table.name)
        return {"geocoder": column}
    likely = []
    for column in headings.all_named(table.columns, GEOCODER_NAMES):
        if _n_distinct(table, column) <= MOST_GEOCODERS:
            likely.append(column)
    if not likely:
        return {}
    if id_column is None:
        return {"geocoder": likely[0]}
    n_lines_told_apart = partial(_n_distinct, table, id_column)
    return {"geocoder": max(likely, key=n_lines_told_apart)}


def _if_steady(table: Table, geocoder: Roles, query: Roles) -> Roles:
    """A `method` that changes from one candidate to the next names no geocoder."""
    n_queries = _n_distinct(table, *query.values())
    n_with_geocoder = _n_distinct(table, *query.values(), *geocoder.values())
    if n_with_geocoder > n_queries:
        return {}
    return geocoder


def _ranks_the_lines(table: Table, rank: str, query: Roles) -> bool:
    """Whether each query's lines have their own ranks, which often start from 0 or 1."""
    ranks, _ = numbers(_cells(table, rank))
    queries = _combined(table, query.values())
    has_id = _cells(table, query["id"]).is_not_null()
    lines = pl.DataFrame({"query": queries, "rank": ranks}).filter(has_id)
    if lines.is_duplicated().any():
        return False
    repeats = lines["query"].is_duplicated().any()
    # A large file that is sorted by rank starts with first candidates alone.
    may_repeat_later = table.streams and ranks.drop_nulls().n_unique() == 1
    if not repeats and not may_repeat_later:
        return False
    by_query = lines.group_by("query").min()
    lowest = by_query["rank"].drop_nulls()
    n_from_the_top = lowest.is_between(0, 1).sum()
    return n_from_the_top * 4 > len(lowest)


def _n_distinct(table: Table, *columns: str) -> int:
    return _combined(table, columns).n_unique()


def _combined(table: Table, columns: Iterable[str]) -> pl.Series:
    """A number for each line, equal where these columns are."""
    cells = {name: _cells(table, name) for name in columns}
    return pl.DataFrame(cells).hash_rows()


def _cells(table: Table, column: str) -> pl.Series:
    return as_text(table.first[INPUT + column])
