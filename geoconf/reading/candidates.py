"""Ranked candidates: find the lines that answer one query, and fold them into one row.

Lines that share an id are told apart by a rank, a geocoder's name, or both. Ranked lines with no
shared id are grouped by their order or their true point. The shares that decide whether a column
is a rank are heuristics, which tests/reading/test_ranked_lines.py exercises.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.model import headings
from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT, RESOLVED, TRUE
from geoconf.model.headings import squashed
from geoconf.model.numbers import numbers
from geoconf.model.observations import NO_TEXT, OTHER_LATS, OTHER_LONS, RANK, is_readable
from geoconf.options import Reading
from geoconf.reading.checks.repeated_queries import geocoder_of
from geoconf.reading.containers.table import QUERY, Table
from geoconf.reading.joins.ids import usual_id_columns
from geoconf.reading.plan import ReadPlan
from geoconf.reading.points import no_points

GEOCODER_NAMES = ("geocoder", "provider", "service", "vendor", "method", "engine")
RANK_NAMES = ("rank", "candidate_rank", "result_rank", "match_rank", "candidate_no", "candidate")
# With more values, a `provider` or `service` names something else, such as providers of care.
# A column that is called `geocoder` can have any number.
MOST_GEOCODERS = 30

Roles = Mapping[str, str]

GIVEN = pl.col("given_rank")
TRUE_POINT = pl.col("true_point")
LINE = pl.col("line")


def with_line_roles(table: Table, reading: Reading, roles: Roles, is_id_settled: bool) -> Roles:
    """Add the roles `rank` and `geocoder` where a heading suggests them and the cells agree.

    Unless `is_id_settled`, `id` may move to another id column, whose lines the rank does order.
    """
    geocoder = _geocoder_role(table, reading, roles.get("id"))
    rank = rank_column(table, roles)
    is_ranked_already = QUERY in table.first.columns
    if rank is None or is_ranked_already or "id" not in roles:
        return {**roles, **geocoder}

    id_columns = [roles["id"]]
    if not is_id_settled:
        # A tool's counter of lines can be called id, beside the id of the query.
        id_columns += usual_id_columns(table)
    is_geocoder_named = "geocoder" in reading.columns
    for query in _queries_to_try(id_columns, geocoder, is_geocoder_named):
        if _ranks_the_lines(table, rank, query):
            steady = _if_steady(table, geocoder, query)
            return {**roles, **steady, **query, "rank": rank}
    return {**roles, **geocoder}


def rank_column(table: Table, roles: Roles) -> str | None:
    """Return the column that the user names as the rank, or else one that is headed like a rank."""
    return roles.get("rank") or headings.first_named(table.columns, RANK_NAMES)


def ids_hold_lines_together(table: Table, roles: Roles) -> bool:
    """Whether there is a rank, and ids repeat, so that the id can group the candidates."""
    if "rank" not in roles or "id" not in roles:
        return False
    return bool(_cells(table, roles["id"]).drop_nulls().is_duplicated().any())


def _queries_to_try(id_columns: list[str], geocoder: Roles, is_named: bool) -> Iterator[Roles]:
    """Yield sets of columns that could identify a query: each id alone, then with the geocoder."""
    if not is_named:
        for column in id_columns:
            yield {"id": column}
    for column in id_columns:
        yield {"id": column, **geocoder}


def _geocoder_role(table: Table, reading: Reading, id_column: str | None) -> Roles:
    """Return the role `geocoder`, if any. Of several likely columns, take the one that best
    separates the lines of an id.
    """
    named = reading.columns.get("geocoder")
    if named:
        column = headings.column_named(table.columns, named, "--column", table.name)
        return {"geocoder": column}
    likely = []
    for column in headings.all_named(table.columns, GEOCODER_NAMES):
        is_explicit = squashed(column) == "geocoder"
        if is_explicit or _n_distinct(table, column) <= MOST_GEOCODERS:
            likely.append(column)
    if not likely:
        return {}
    if id_column is None:
        return {"geocoder": likely[0]}
    n_lines_told_apart = partial(_n_distinct, table, id_column)
    return {"geocoder": max(likely, key=n_lines_told_apart)}


def _if_steady(table: Table, geocoder: Roles, query: Roles) -> Roles:
    """Return `geocoder`, unless its column changes between the candidates of one query."""
    n_queries = _n_distinct(table, *query.values())
    n_with_geocoder = _n_distinct(table, *query.values(), *geocoder.values())
    if n_with_geocoder > n_queries:
        return {}
    return geocoder


def _ranks_the_lines(table: Table, rank: str, query: Roles) -> bool:
    """Whether ranks are distinct within each query, and over a quarter of queries start at 0 or 1."""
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
    """Hash these columns, giving one number for each line."""
    cells = {name: _cells(table, name) for name in columns}
    return pl.DataFrame(cells).hash_rows()


def _cells(table: Table, column: str) -> pl.Series:
    return as_text(table.first[INPUT + column])


def with_queries_numbered(table: Table, plan: ReadPlan) -> Table:
    """Add `QUERY` and `RANK` to a table whose ranked lines share no id. Others are unchanged."""
    rank = rank_column(table, plan.roles)
    if rank is None or QUERY in table.first.columns:
        return table
    if _queries(table.first, plan, rank) is None:
        return table
    cells = pl.concat(table.every_batch())
    lines = _queries(cells, plan, rank)
    if lines is None:
        raise _unclear(table.name, rank)
    ranks = GIVEN.rank("ordinal").over(QUERY).fill_null(1).cast(pl.Int64)
    numbered = cells.hstack(lines.select(QUERY, ranks.alias(RANK)))
    return replace(table, first=numbered, stream=None, parts=())


def _queries(cells: pl.DataFrame, plan: ReadPlan, rank: str) -> pl.DataFrame | None:
    """Return the lines with their `QUERY` numbers, or None if the column ranks no candidates."""
    lines = _lines(cells, plan, rank)
    if lines["given_rank"].drop_nulls().n_unique() < 2:
        return None
    is_named = "rank" in plan.roles
    for query in (_by_order(), _by_true_point()):
        numbered = lines.with_columns(query.cast(pl.Int64).alias(QUERY))
        if _are_candidates(numbered, is_named):
            return numbered
    lacks_id = is_named and "id" not in plan.roles
    if lacks_id or _later_lines_repeat_true_points(lines):
        raise _unclear(plan.name, rank)
    return None


def _lines(cells: pl.DataFrame, plan: ReadPlan, rank: str) -> pl.DataFrame:
    roles = plan.roles
    true = plan.true.read(cells) if plan.true else no_points(len(cells))
    has_point = pl.col("absence").is_null() & pl.col("lat").is_not_null()
    names = [as_text(cells[INPUT + roles[role]]) for role in ("id", "label") if role in roles]
    geocoder = cells[INPUT + roles["geocoder"]] if "geocoder" in roles else NO_TEXT
    lines = true.select(
        given_rank=numbers(as_text(cells[INPUT + rank]))[0],
        true_point=pl.when(has_point).then(pl.struct("lat", "lon").hash()),
        name=pl.coalesce(*names, NO_TEXT),
        geocoder=geocoder,
    )
    return lines.with_row_index("line")


def _by_order() -> pl.Expr:
    """Number the queries by order: a new one starts wherever the rank does not rise."""
    goes_on = (GIVEN.shift() < GIVEN).fill_null(False)
    return pl.when(~goes_on).then(LINE).forward_fill()


def _by_true_point() -> pl.Expr:
    first_line = LINE.min().over("true_point", "geocoder")
    return pl.when(TRUE_POINT.is_null() | GIVEN.is_null()).then(LINE).otherwise(first_line)


def _are_candidates(lines: pl.DataFrame, is_named: bool) -> bool:
    """Whether this grouping of lines into queries is credible.

    No query may repeat a rank or have two true points, and nine in ten must start at rank 0 or 1.
    Unless the user named the rank, most queries with several lines must also repeat their true
    point, or have an id or query text on their first line alone.
    """
    name = pl.col("name")
    queries = lines.drop_nulls("given_rank").group_by(QUERY)
    each = queries.agg(
        is_ranked=pl.len() > 1,
        from_top=GIVEN.min().is_between(0, 1),
        is_sound=(GIVEN.n_unique() == pl.len()) & (TRUE_POINT.drop_nulls().n_unique() <= 1),
        is_shown=(TRUE_POINT.count() > 1) | ((name.count() == 1) & name.first().is_not_null()),
    )
    ranked = each.filter("is_ranked")
    if ranked.is_empty() or not each["is_sound"].all():
        return False
    is_shown = is_named or ranked["is_shown"].sum() * 2 > len(ranked)
    return is_shown and each["from_top"].sum() * 10 >= len(each) * 9


def _later_lines_repeat_true_points(lines: pl.DataFrame) -> bool:
    """Whether second and later ranks nearly always have the true point of a first."""
    top = lines["given_rank"].min()
    firsts = lines.filter(top == GIVEN)["true_point"].drop_nulls()
    repeats = lines.filter(top < GIVEN)["true_point"].is_in(firsts.implode())
    return top in (0, 1) and repeats.sum() * 10 > len(repeats) * 9


def _unclear(name: str, rank: str) -> GeoconfError:
    return GeoconfError(
        f"{name}: {rank} ranks candidates, but nothing shows which lines answer one query. "
        "Ranked candidates share an id. Name it with --column id=NAME."
    )


def fold_candidates(lines: pl.DataFrame, plan: ReadPlan) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Make one row of each query's lines.

    Returns the rows, and the lines of second and later candidates with their row's index in
    `QUERY`. A row has its first candidate's cells, and the other pins in `OTHER_LATS` and
    `OTHER_LONS`.
    """
    if QUERY not in lines.columns:
        lines = _numbered_by_id(lines, plan)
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


def _numbered_by_id(lines: pl.DataFrame, plan: ReadPlan) -> pl.DataFrame:
    """Give the lines that share an id and a geocoder one `QUERY`, and rank them from 1."""
    column = plan.roles.get("geocoder")
    geocoder = geocoder_of([column] if column else [])
    lines = lines.with_row_index("line").with_columns(geocoder=geocoder)
    first_line = pl.col("line").min().over("id", "geocoder")
    query = pl.when(pl.col("id").is_null()).then("line").otherwise(first_line)
    lines = lines.with_columns(query.alias(QUERY))
    lines = lines.sort(QUERY, RANK, nulls_last=True, maintain_order=True)

    is_tied = pl.struct(QUERY, RANK).is_duplicated()
    _refuse_lines(lines.filter(is_tied), plan.name, "the same rank twice, or no rank")
    n_true_points = pl.col(TRUE.lat).drop_nulls().n_unique().over(QUERY)
    _refuse_lines(lines.filter(n_true_points > 1), plan.name, "different true points")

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
