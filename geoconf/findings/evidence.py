"""The rows that findings may count."""

import polars as pl

from geoconf.model.fields import GROUP_KEY, TRUE
from geoconf.model.schema import is_readable


def at_distinct_true_points(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows that can be read, with one for each true point, group and outcome.

    An address that was ordered a hundred times is one piece of evidence about the geocoder. Rows
    without a true point cannot be told to be repeats, and all stay.
    """
    is_first = pl.struct(*GROUP_KEY, "outcome", *TRUE).is_first_distinct()
    is_kept = rows.select(is_readable & (is_first | pl.col(TRUE.lat).is_null())).to_series()
    return rows if is_kept.all() else rows.filter(is_kept)
