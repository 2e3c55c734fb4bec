"""Find several answers to one query, which must not count as independent rows."""

from collections.abc import Sequence

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.model.fields import INPUT, RESOLVED, TRUE
from geoconf.model.input_columns import InputColumns
from geoconf.model.notice import Notice, Words
from geoconf.model.observations import NO_TEXT

QUERY_NAME = pl.coalesce("id", "label")
REPEATED_IDS_CURE = (
    "If such lines are ranked candidates, pass --column rank=NAME. If they come from several "
    "geocoders, pass --column geocoder=NAME. Otherwise give each line its own id, or keep one."
)


def geocoder_of(columns: Sequence[str]) -> pl.Expr:
    """Return an expression for each line's geocoder, in lower case, from these columns."""
    if not columns:
        return NO_TEXT
    names = pl.coalesce(pl.col(INPUT + name).cast(pl.String) for name in columns)
    return names.str.strip_chars().str.to_lowercase()


def refuse_rival_answers(rows: pl.DataFrame, apart: Sequence[pl.Expr], name: str) -> None:
    """Refuse lines that share an id and a true point but have different pins.

    Lines that differ in any of the expressions `apart`, such as their geocoder, are allowed.
    """
    labelled = rows.lazy().filter(pl.col(TRUE.lat).is_not_null(), QUERY_NAME.is_not_null())
    parts = [part.alias(f"part_{at}") for at, part in enumerate(apart)]
    query = pl.struct(QUERY_NAME, *TRUE, *parts).hash()
    answers = labelled.select(QUERY_NAME, *RESOLVED, query=query).collect()
    if answers["query"].n_unique() == len(answers):
        return
    answers = answers.unique(["query", *RESOLVED], maintain_order=True)
    rivals = answers.filter(pl.col("query").is_duplicated())
    if rivals.is_empty():
        return
    ids = rivals["id"].unique(maintain_order=True)
    raise GeoconfError(
        f"{name}: lines share an id and a true point but not a pin, so they are not independent "
        f"rows: {listed(ids, 5)}. {REPEATED_IDS_CURE}"
    )


def mixed_geocoder_notices(
    rows: pl.DataFrame, columns: InputColumns, by: Sequence[str]
) -> list[Notice]:
    """Check whether any group formed `by` these columns mixes geocoders.

    If they answer the same queries, the input is refused. If each query has just one, as in a
    cascade, a notice is returned.
    """
    if "geocoder" not in columns.roles:
        return []
    column = columns.roles["geocoder"][0]
    groups = [columns.expression(name, "--by").alias(f"by_{at}") for at, name in enumerate(by)]
    lines = rows.select(
        group=pl.struct("locale", *groups).hash(),
        query=pl.struct(QUERY_NAME, *TRUE).hash(),
        geocoder=geocoder_of(columns.roles["geocoder"]),
    ).filter(rows[TRUE.lat].is_not_null())
    if not _mixes_geocoders(lines, ["group"]):
        return []
    names = listed(lines["geocoder"].drop_nulls().unique().sort(), 5)
    flag = f"--by {column}" if column.isidentifier() else f'--by "{column}"'
    if _mixes_geocoders(lines, ["group", "query"]):
        raise GeoconfError(
            f"{columns.source} holds the answers of several geocoders ({names}) to the same "
            "queries, and one radius for their mix would fit none. Keep the lines of one, or "
            f"audit with {flag} to give each its own. To rank them, use `geoconf scorecard`."
        )
    notice = Notice(
        "mixed_geocoders",
        "The column {column} has several values, and the radii hold only for this mix of them. "
        "If it names geocoders, pass {flag} to give each its own.",
        column=Words(column),
        flag=Words(flag),
    )
    return [notice]


def _mixes_geocoders(lines: pl.DataFrame, within: list[str]) -> bool:
    return lines.n_unique([*within, "geocoder"]) > lines.n_unique(within)
