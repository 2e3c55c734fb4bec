"""The rows that findings may count."""

import polars as pl

from geoconf.calibration.copies import with_copies_marked
from geoconf.table.fields import TRUE, Split
from geoconf.table.schema import is_abstained, is_readable


def without_copies(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows that can be read, without the copies of any."""
    # The split has marked only the copies that have an error, so labelled abstentions take a turn with one.
    is_labelled_abstention = is_abstained & pl.col(TRUE.lat).is_not_null()
    stand_in = pl.when(is_labelled_abstention).then(0.0)
    marked = with_copies_marked(rows.with_columns(error_m=stand_in))
    is_original = pl.col("split").ne_missing(Split.COPY)
    is_kept = marked.select(is_readable & is_original).to_series()
    if is_kept.all():
        return rows
    return rows.filter(is_kept)
