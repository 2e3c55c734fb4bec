"""Numbers as people type them."""

import polars as pl
import pytest

from geoconf.model.numbers import numbers


@pytest.mark.parametrize(
    ("cells", "expected", "unreadable"),
    [
        (["1,234", "12", "1,234,567"], [1234, 12, 1234567], []),
        (
            ["3.717", "304", "12.500", "1.002"],
            [None, 304, None, None],
            ["3.717", "12.500", "1.002"],
        ),
        (["3.717", "304", "12.5", "1.002"], [3.717, 304, 12.5, 1.002], []),
        (["1,234", "0,5"], [1.234, 0.5], []),
        (["1 234,5", "NA", "inf"], [1234.5, None, None], ["inf"]),
        (["1,234", "2.5", "many"], [None, 2.5, None], ["1,234", "many"]),
    ],
)
def test_numbers_in_other_columns(cells, expected, unreadable):
    values, unread = numbers(pl.Series(cells))
    assert values.to_list() == expected
    assert unread.to_list() == unreadable


@pytest.mark.parametrize(
    ("name", "usual", "expected"),
    [
        ("population", 0, None),
        ("size", 40_000, None),
        ("log_population", 0, 9.415),
        ("size", 8, 9.415),
    ],
)
def test_a_point_may_mark_thousands_in_counts_and_in_large_numbers(name, usual, expected):
    values, _ = numbers(pl.Series(name, ["9.415"]), usual)
    assert values.item() == expected
