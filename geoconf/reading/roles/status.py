"""What the geocoder itself says of each row: that it found no match, or that it never answered the query."""

from typing import NamedTuple

import polars as pl

from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT, Reason
from geoconf.model.headings import squashed
from geoconf.model.numbers import is_failure_word
from geoconf.model.schema import NO_TEXT
from geoconf.reading.containers.json.failures import SERVICE_ERROR
from geoconf.reading.roles import dialects
from geoconf.reading.roles.dialects import Dialect


class Reply(NamedTuple):
    """Each is text, and null where it does not apply."""

    # Why the row has no match.
    abstention: pl.Expr
    # What went wrong with the query.
    error: pl.Expr


SILENCE = Reply(NO_TEXT, NO_TEXT)


def reply_of(batch: pl.DataFrame, columns: list[str], dialect: Dialect) -> Reply:
    """The geocoder's word on each row. A stated status outranks a blank answer."""
    stated = _stated(_cells(batch, columns, dialect.status), dialect)
    implied = _implied(
        answer=_answer(batch, columns, dialect),
        message=_cells(batch, columns, dialect.error_if_given),
    )
    error = pl.coalesce(stated.error, implied.error)
    return Reply(
        abstention=pl.coalesce(stated.abstention, implied.abstention),
        error=service_errors(error),
    )


def service_errors(quotes: pl.Expr) -> pl.Expr:
    """The reason of each row whose query failed with these words; null for the others."""
    return pl.format(SERVICE_ERROR, quotes)


def _cells(batch: pl.DataFrame, columns: list[str], name: str) -> pl.Series | None:
    column = dialects.find(columns, name)
    if column is None:
        return None
    return as_text(batch[INPUT + column])


def _answer(batch: pl.DataFrame, columns: list[str], dialect: Dialect) -> pl.Series | None:
    """The cells that are blank where nothing matched. Half a point is an answer, if a bad one."""
    answer = _cells(batch, columns, dialect.no_match_if_blank)
    lat_name, lon_name = dialect.resolved or ("", "")
    lon = _cells(batch, columns, lon_name) if lat_name == dialect.no_match_if_blank else None
    if answer is None or lon is None:
        return answer
    return lon.zip_with(_is_blank(answer), answer)


def _is_blank(cells: pl.Series) -> pl.Series:
    return cells.is_null() | is_failure_word(cells)


def _stated(status: pl.Series | None, dialect: Dialect) -> Reply:
    """A status that the dialect does not list is an error."""
    if status is None:
        return SILENCE
    meanings = {squashed(value): reason for value, reason in dialect.statuses.items()}
    reasons = {}
    errors = []
    for value in status.drop_nulls().unique():
        key = squashed(value)
        if meanings.get(key, Reason.SERVICE_ERROR) is Reason.SERVICE_ERROR:
            errors.append(value)
        elif meanings[key] is not None:
            reasons[value] = str(meanings[key])
    return Reply(
        abstention=pl.lit(status).replace_strict(reasons, default=None, return_dtype=pl.String),
        error=pl.when(status.is_in(errors)).then(status),
    )


def _implied(answer: pl.Series | None, message: pl.Series | None) -> Reply:
    """A blank answer is no match, or an error if a message comes with it."""
    if answer is None:
        return SILENCE
    is_blank = _is_blank(answer)
    abstention = pl.when(is_blank).then(pl.lit(Reason.NO_MATCH.value))
    if message is None:
        return Reply(abstention, NO_TEXT)
    return Reply(abstention, pl.when(is_blank).then(message))
