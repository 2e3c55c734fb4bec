"""Status and error columns, which tell a query with no match from one that failed.

No match is an abstention. A failed query, such as one over a quota, is an invalid row.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import polars as pl

from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT, Reason
from geoconf.model.headings import RESOLVED_WORDS, squashed, words
from geoconf.model.numbers import is_failure_word
from geoconf.model.observations import NO_TEXT
from geoconf.reading import dialects
from geoconf.reading.dialects import Dialect

FAILING_STATUS = re.compile(
    r"^[345]\d\d\b|error|denied|limit|quota|exceed|invalid|timeout|unauthori|forbidden|unavailable",
    re.IGNORECASE,
)
NO_COMPLAINT = {"0", "ok", "success", "zeroresults", "noresult", "noresults", "nomatch"}
LONGEST_QUOTE = 120
SERVICE_ERROR = Reason.SERVICE_ERROR + ": {}; geocode this row again"

ERROR_WORDS = {"error", "errors", "err", "exception"}
STATUS_WORDS = {"status", "http"}
# What else may be in the heading of such a column. `error_m` and `marital_status` have other words.
FILLER_WORDS = {
    "code",
    "message",
    "msg",
    "text",
    "api",
    "response",
    "request",
    "geocoding",
    *RESOLVED_WORDS,
}
NO_MATCH = (
    r"(?i)(^|[^a-z])(no|zero)[ _-]?(\w+ )?(match|result|candidate|hit)|not[ _-]?(be )?(found|matched)"
    r"|unmatched|(not|n't|unable to|cannot) (find|geocode|match|locate)|no .*found"
)


class Reply(NamedTuple):
    """What the geocoder says of each row, as two text expressions that are null if it is silent."""

    # Why the row has no match.
    abstention: pl.Expr
    # What went wrong with the query.
    error: pl.Expr


NO_REPLY = Reply(NO_TEXT, NO_TEXT)


@dataclass(frozen=True)
class StatusColumns:
    """The columns of one table that say how each query went."""

    # The geocoder's own status, whose values its dialect lists.
    status: str | None = None
    # The geocoder found no match where all of these are blank.
    answer: tuple[str, ...] = ()
    # The geocoder's error message.
    message: str | None = None
    # For a geocoder with neither: each column headed like a status or an error, and whether it is
    # a status.
    generic: tuple[tuple[str, bool], ...] = ()

    @classmethod
    def find(cls, columns: Sequence[str], dialect: Dialect) -> Self:
        """Find those that the dialect declares, or else those with the usual headings."""
        answer = dialects.find(columns, dialect.no_match_if_blank)
        lat, lon = dialect.resolved or ("", "")
        # Half a point is an answer, if a bad one, so both halves must be blank.
        is_half = answer and lat == dialect.no_match_if_blank
        other_half = dialects.find(columns, lon) if is_half else None
        generic = []
        if not dialect.status and not dialect.error_if_given:
            for column in columns:
                heading = set(words(column)) - FILLER_WORDS
                if heading and heading <= ERROR_WORDS | STATUS_WORDS:
                    generic.append((column, heading <= STATUS_WORDS))
        return cls(
            status=dialects.find(columns, dialect.status),
            answer=tuple(filter(None, (answer, other_half))),
            message=dialects.find(columns, dialect.error_if_given),
            generic=tuple(generic),
        )


def reply_of(batch: pl.DataFrame, columns: StatusColumns, dialect: Dialect) -> Reply:
    """Read what the geocoder says of each row. A stated status outranks a blank answer."""
    stated = _stated(_cells(batch, columns.status), dialect)
    implied = _implied(batch, columns)
    return Reply(
        abstention=pl.coalesce(stated.abstention, implied.abstention),
        error=_as_reason(pl.coalesce(stated.error, implied.error)),
    )


def generic_errors(batch: pl.DataFrame, columns: StatusColumns) -> pl.Expr:
    """Return the reason of each row for which a generic column reports a failure; else null."""
    found = []
    for column, is_status in columns.generic:
        text = as_text(batch[INPUT + column])
        failing = _failing(text.drop_nulls().unique(), is_status)
        found.append(pl.when(text.is_in(failing.implode())).then(text))
    if not found:
        return NO_TEXT
    return _as_reason(pl.coalesce(found).str.head(LONGEST_QUOTE))


def _as_reason(quotes: pl.Expr) -> pl.Expr:
    """Format each error message as a row's `service_error` reason. Nulls stay null."""
    return pl.format(SERVICE_ERROR, quotes)


def _cells(batch: pl.DataFrame, column: str | None) -> pl.Series | None:
    return None if column is None else as_text(batch[INPUT + column])


def _stated(status: pl.Series | None, dialect: Dialect) -> Reply:
    """Look up each status in the dialect. One that the dialect does not list is an error."""
    if status is None:
        return NO_REPLY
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


def _implied(batch: pl.DataFrame, columns: StatusColumns) -> Reply:
    """Read a blank answer as no match, or as an error if a message comes with it."""
    if not columns.answer:
        return NO_REPLY
    answers = [as_text(batch[INPUT + column]) for column in columns.answer]
    is_blank = pl.all_horizontal(cells.is_null() | is_failure_word(cells) for cells in answers)
    abstention = pl.when(is_blank).then(pl.lit(Reason.NO_MATCH.value))
    message = _cells(batch, columns.message)
    if message is None:
        return Reply(abstention, NO_TEXT)
    return Reply(abstention, pl.when(is_blank & ~message.str.contains(NO_MATCH)).then(message))


def _failing(values: pl.Series, are_statuses: bool) -> pl.Series:
    """Return those of a column's distinct values that report a failed query.

    In a status column, the value must name a failure. In an error column, any words count. A value
    that says that nothing matched is never a failure.
    """
    fails = values.str.contains("(?i)" + FAILING_STATUS.pattern)
    if not are_statuses:
        is_calm = is_failure_word(values) | values.str.to_lowercase().is_in(list(NO_COMPLAINT))
        fails |= values.str.contains(r"\p{L}{3}") & ~is_calm
    return values.filter(fails & ~values.str.contains(NO_MATCH))
