"""Gross errors: so far beyond the usual that the resolver must have chosen another place."""

import polars as pl

TIMES_THE_MEDIAN = 20
AT_LEAST_M = 1000.0


def gross_limit(median: pl.Expr) -> pl.Expr:
    """The distance in metres above which an error is gross, among rows with this median error.

    >>> pl.DataFrame({"m": [3.0, 400.0, None]}).select(gross_limit(pl.col("m")))["m"].to_list()
    [1000.0, 8000.0, None]
    """
    return (median * TIMES_THE_MEDIAN).clip(lower_bound=AT_LEAST_M)
