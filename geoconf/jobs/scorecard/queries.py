"""Which lines of different geocoders are one query, and what is known of that query."""

from collections.abc import Sequence

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.geodesy.earth import SPHERE
from geoconf.inputs.read import Answers
from geoconf.jobs.compare.pairing import with_points_as_keys
from geoconf.table.cells import as_key, repeated
from geoconf.table.fields import ALL, COORDINATES, TRUE, UNKNOWN
from geoconf.table.schema import NO_TEXT
from geoconf.table.spelling import Spellings
from geoconf.units import counted

KEPT = ("key", "row_no", "id", "label", "locale", "outcome", "reason", "is_copy", *COORDINATES)
# True points this close differ only by rounding to five decimals.
SAME_TRUTH_M = 2.0
ONE_TRUTH = "Give the true points once, with --truth PATH, or name the ids with --column id=NAME."


def keyed_lines(entrants: Sequence[Answers]) -> pl.DataFrame:
    """All their lines, with `geocoder` and the `key` of the query. Copies may share a key."""
    by_line = all(each.rows["line"].count() for each in entrants)
    by_id = all(_ids_name_its_queries(each) for each in entrants)
    keyed = [_keyed(each, by_line, by_id) for each in entrants]
    _refuse_other_queries(keyed)
    return pl.concat(keyed)


def queries_of(lines: pl.DataFrame) -> pl.DataFrame:
    """A row for each key, with its id, label and true point from the first line that has them."""
    known = pl.col("id", "label", *TRUE).drop_nulls().first()
    queries = lines.group_by("key", maintain_order=True).agg(known, pl.col("is_copy").all())
    _refuse_other_truths(lines, queries)
    return queries


def with_locales(queries: pl.DataFrame, lines: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """The queries with their locale, and notices. No geocoder's answer or silence moves a query."""
    states_locales = pl.col("locale").ne(ALL).any().over("geocoder")
    stated = lines.filter(states_locales)
    stated = stated.join(queries, "key", "semi")
    unsplit = queries.with_columns(locale=pl.lit(ALL))
    if stated.is_empty():
        return unsplit, []
    spellings = Spellings(capital_codes=True).with_commonest(stated["locale"])
    stated = stated.with_columns(spellings.unify(stated["locale"], UNKNOWN))
    locales = _undisputed_locales(stated)
    n_doubtful = len(queries) - len(locales)
    if n_doubtful:
        notice = (
            f"The rows are not split by locale: for {counted(n_doubtful)}, the inputs disagree on "
            "it or those that give it lack the row. Give the locales once, in the --truth file."
        )
        return unsplit, [notice]
    return queries.join(locales, "key", "left", maintain_order="left"), []


def _undisputed_locales(lines: pl.DataFrame) -> pl.DataFrame:
    locale = pl.col("locale")
    named = locale.filter(locale != UNKNOWN)
    by_key = lines.group_by("key")
    locales = by_key.agg(named.first(), n_named=named.n_unique())
    undisputed = locales.filter(pl.col("n_named") <= 1)
    return undisputed.select("key", locale.fill_null(UNKNOWN))


def _ids_name_its_queries(entrant: Answers) -> bool:
    """Ids that start again in each locale do not."""
    rows = entrant.rows.drop_nulls("id")
    labelled = rows.select("id", *TRUE).drop_nulls().unique()
    return len(rows) > 0 and not labelled["id"].is_duplicated().any()


def _keyed(entrant: Answers, by_line: bool, by_id: bool) -> pl.DataFrame:
    rows = entrant.rows
    _refuse_rival_answers(entrant)
    key: pl.Expr | pl.Series = NO_TEXT
    if by_line:
        key = rows["line"].cast(pl.String)
    elif by_id:
        key = as_key(rows["id"])
    has_id = pl.col("id").is_not_null()
    is_first = pl.struct("id", *TRUE).is_first_distinct()
    is_copy = pl.col("is_copy") | (has_id & ~is_first)
    rows = rows.with_columns(key=key, is_copy=is_copy)
    keyed = with_points_as_keys(rows)
    # Only an audit with --by has groups.
    group_name = pl.col("group_name") if "group_name" in rows.columns else NO_TEXT
    return keyed.select(*KEPT, "own_locale", group_name=group_name, geocoder=pl.lit(entrant.name))


def _refuse_rival_answers(entrant: Answers) -> None:
    answers = entrant.rows.drop_nulls(["id", *TRUE]).unique(["id", *COORDINATES])
    rivals = answers.filter(pl.struct("id", *TRUE).is_duplicated())
    if len(rivals):
        ids = listed(repeated(rivals["id"]).sort(), 5)
        raise GeoconfError(
            f"{entrant.source} has several answers for the ids {ids}. Keep one for each geocoder."
        )


def _refuse_other_queries(keyed: list[pl.DataFrame]) -> None:
    labelled = [lines.drop_nulls(TRUE.lat) for lines in keyed]
    fullest = max(labelled, key=len)
    for lines in labelled:
        n_shared = len(lines.join(fullest, "key", "semi"))
        if n_shared * 2 < len(lines):
            raise GeoconfError(
                f"{lines['geocoder'][0]} and {fullest['geocoder'][0]} did not answer the same "
                f"queries: they share {n_shared:,} of {counted(len(lines))}. Rows are paired by "
                f"id or, without ids, by true point. {ONE_TRUTH}"
            )


def _refuse_other_truths(lines: pl.DataFrame, queries: pl.DataFrame) -> None:
    firsts = queries.select("key", lat=TRUE.lat, lon=TRUE.lon)
    both = lines.drop_nulls(TRUE.lat).join(firsts, "key", maintain_order="left")
    degrees = both.select(*TRUE, "lat", "lon").to_numpy()
    apart = SPHERE.distance(*degrees.T)
    moved = both.filter(apart > SAME_TRUTH_M)
    if len(moved):
        names = listed(moved["geocoder"].unique(maintain_order=True))
        ids = moved["id"].unique(maintain_order=True)
        raise GeoconfError(
            f"The true points of {names} differ from those given before, for the ids "
            f"{listed(ids, 5)}. All geocoders must be judged against one truth. {ONE_TRUTH}"
        )
