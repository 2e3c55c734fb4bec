"""The two fields in which a sheet of `sample` records the stratum that each row was drawn from."""

import polars as pl

from geoconf.table.cells import as_text
from geoconf.table.fields import INPUT

# A stratum is named by its kind and a number, since the name of a group could give away the geocoder's answer.
STRATUM_NAME = "stratum"
STRATUM_ROWS = "stratum_rows"
STRATUM_FIELDS = (STRATUM_NAME, STRATUM_ROWS)
NUMBER_SIGN = " #"
# The kinds. That of groups goes on with the columns of `--by`.
BY_LOCALE = "locale"
BY_GROUP = "by "
UNANSWERED = "unanswered"
BETWEEN_COLUMNS = ", "

stratum_kind = pl.col(STRATUM_NAME).str.replace(rf"{NUMBER_SIGN}\d+$", "")
# For a table with a line for each label: how many rows of its stratum each stands for.
label_weight = pl.col(STRATUM_ROWS) / pl.len().over(STRATUM_FIELDS)


def kind_of(by: tuple[str, ...]) -> str:
    """The kind of the strata of placed rows, in a draw with this `--by`."""
    return BY_GROUP + BETWEEN_COLUMNS.join(sorted(by)) if by else BY_LOCALE


def strata_in(lines: pl.DataFrame) -> pl.DataFrame:
    """The two fields of a sheet's lines. Both are null where either cannot be read."""
    name, rows = (as_text(lines[INPUT + field]) for field in STRATUM_FIELDS)
    strata = pl.DataFrame({STRATUM_NAME: name, STRATUM_ROWS: rows.cast(pl.Float64, strict=False)})
    n_rows = pl.col(STRATUM_ROWS)
    is_known = pl.col(STRATUM_NAME).is_not_null() & n_rows.is_finite() & (n_rows >= 1)
    return strata.select(pl.when(is_known).then(pl.all()))
