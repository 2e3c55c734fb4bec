"""A table's own column of statuses or errors, which tells a failed query from one with no match."""

import polars as pl

from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT
from geoconf.model.headings import RESOLVED_WORDS, words
from geoconf.model.numbers import is_failure_word
from geoconf.model.schema import NO_TEXT
from geoconf.reading.containers.json.failures import FAILING_STATUS, LONGEST_QUOTE, NO_COMPLAINT
from geoconf.reading.roles.dialects import Dialect
from geoconf.reading.roles.status import service_errors

ERROR_WORDS = {"error", "errors", "err", "exception"}
STATUS_WORDS = {"status", "http"}
# What else may be in the heading of such a column. `error_m` and `marital_status` have other words.
SIDE_WORDS = {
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


def complaints(batch: pl.DataFrame, columns: list[str], dialect: Dialect) -> pl.Expr:
    """For a row with no point, the reason if the service failed on it. A dialect's own status outranks this."""
    if dialect.status or dialect.error_if_given:
        return NO_TEXT
    found = []
    for column in columns:
        heading = set(words(column)) - SIDE_WORDS
        if heading and heading <= ERROR_WORDS | STATUS_WORDS:
            text = as_text(batch[INPUT + column])
            failing = _failing(text.drop_nulls().unique(), heading <= STATUS_WORDS)
            found.append(pl.when(text.is_in(failing.implode())).then(text))
    if not found:
        return NO_TEXT
    quote = pl.coalesce(found).str.head(LONGEST_QUOTE)
    return service_errors(quote)


def _failing(values: pl.Series, are_statuses: bool) -> pl.Series:
    """A status must name a failure. In a column of errors, any words do that do not say "no match"."""
    fails = values.str.contains("(?i)" + FAILING_STATUS.pattern)
    if not are_statuses:
        is_calm = is_failure_word(values) | values.str.to_lowercase().is_in(list(NO_COMPLAINT))
        fails |= values.str.contains(r"\p{L}{3}") & ~is_calm
    return values.filter(fails & ~values.str.contains(NO_MATCH))
