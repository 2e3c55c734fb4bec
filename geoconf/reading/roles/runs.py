"""Ranked lines that share no id. Their order, or their true point, shows which answer one query."""

from dataclasses import replace

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT
from geoconf.model.numbers import numbers
from geoconf.model.schema import NO_TEXT, RANK
from geoconf.reading.containers.table import QUERY, Table
from geoconf.reading.roles.assignment import Assignment
from geoconf.reading.roles.lines import rank_column
from geoconf.reading.roles.points import no_points

GIVEN = pl.col("given_rank")
TRUE_POINT = pl.col("true_point")
LINE = pl.col("line")


def with_queries_numbered(table: Table, assignment: Assignment) -> Table:
    """The table with `QUERY` and `RANK`, if it has ranked lines that no id holds together."""
    rank = rank_column(table, assignment.roles)
    if rank is None or QUERY in table.first.columns:
        return table
    if _queries(table.first, assignment, rank, table.name) is None:
        return table
    cells = pl.concat(table.every_batch())
    lines = _queries(cells, assignment, rank, table.name)
    if lines is None:
        raise _unclear(table.name, rank)
    ranks = GIVEN.rank("ordinal").over(QUERY).fill_null(1).cast(pl.Int64)
    numbered = cells.hstack(lines.select(QUERY, ranks.alias(RANK)))
    return replace(table, first=numbered, stream=None, parts=())


def _queries(
    cells: pl.DataFrame, assignment: Assignment, rank: str, name: str
) -> pl.DataFrame | None:
    """Each line with its `QUERY`, or None if the column ranks no lines."""
    lines = _lines(cells, assignment, rank)
    if lines["given_rank"].drop_nulls().n_unique() < 2:
        return None
    is_named = "rank" in assignment.roles
    for query in (_by_order(), _by_true_point()):
        numbered = lines.with_columns(query.cast(pl.Int64).alias(QUERY))
        if _are_candidates(numbered, is_named):
            return numbered
    lacks_id = is_named and "id" not in assignment.roles
    if lacks_id or _later_lines_repeat_true_points(lines):
        raise _unclear(name, rank)
    return None


def _lines(cells: pl.DataFrame, assignment: Assignment, rank: str) -> pl.DataFrame:
    roles = assignment.roles
    true = assignment.true.read(cells) if assignment.true else no_points(len(cells))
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
    """A query goes on for as long as the rank rises."""
    goes_on = (GIVEN.shift() < GIVEN).fill_null(False)
    return pl.when(~goes_on).then(LINE).forward_fill()


def _by_true_point() -> pl.Expr:
    first_line = LINE.min().over("true_point", "geocoder")
    return pl.when(TRUE_POINT.is_null() | GIVEN.is_null()).then(LINE).otherwise(first_line)


def _are_candidates(lines: pl.DataFrame, is_named: bool) -> bool:
    """Whether the queries start from the top rank, and their later lines plainly belong to them."""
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
