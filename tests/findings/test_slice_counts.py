"""Counts by slice, against a plain group-by."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from geoconf.findings.slice_counts import SliceCounter

VALUES = [
    pl.Series([-(2**31), 2**31 - 1, 0, None], dtype=pl.Int32),
    pl.Series([-(2**63), 2**63 - 1, None]),
    pl.Series([0.5, 1e300, None]),
    pl.Series([True, False, None]),
    pl.Series(["", "a", "A", None]),
]


@pytest.mark.parametrize("choices", VALUES, ids=lambda choices: str(choices.dtype))
def test_counts_are_those_of_a_group_by(choices):
    rng = np.random.default_rng(0)

    def drawn(some):
        return pl.Series(some).gather(rng.integers(len(some), size=500))

    states = [True, False, None]
    hits = pl.DataFrame({"locale": drawn(["NL", "DE"]), "a": drawn(states), "b": drawn(states)})
    values = drawn(choices)
    nouns = pl.col("a", "b")
    by_slice = hits.group_by("locale", value=values)
    expected = by_slice.agg(nouns.sum(), nouns.count().name.suffix("_size"))
    counts = SliceCounter(hits).counts(values).cast(expected.schema).select(expected.columns)
    assert_frame_equal(counts, expected, check_row_order=False)
