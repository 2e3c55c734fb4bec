"""The rows that findings may count."""

import polars as pl

from geoconf.calibration.copies import copy_positions
from geoconf.table.fields import TRUE, Split
from geoconf.table.schema import is_abstained, is_readable


def without_copies(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows that can be read, without the copies of any."""
    is_original = pl.col("split").ne_missing(Split.COPY)
    is_kept = rows.select(is_readable & is_original).to_series()
    # The split marks only the copies that have an error.
    is_labelled_abstention = is_abstained & pl.col(TRUE.lat).is_not_null()
    is_kept = is_kept.scatter(copy_positions(rows, is_labelled_abstention), False)
    if is_kept.all():
        return rows
    return rows.filter(is_kept)
