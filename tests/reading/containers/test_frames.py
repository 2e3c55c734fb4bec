"""DataFrames of each library."""

import polars as pl
import pytest
from saved_rows import ROWS, assert_same, layer

from geoconf.options import Reading
from geoconf.reading.containers.opening import open_table


@pytest.mark.parametrize(
    "make",
    [
        lambda: pl.from_pandas(ROWS),
        layer,
        lambda: ROWS.set_index("id"),
        lambda: ROWS.astype(object),
    ],
)
def test_data_frames(make):
    assert_same(make())


def test_nested_cells_are_kept_as_text():
    frame = pl.DataFrame({"tags": [["a", "}"], None], "at": [{"floor": 1}, {"floor": 2}]})
    cells = open_table(frame, Reading()).first
    assert cells.to_dict(as_series=False) == {"in:tags": ['["a","}"]', None], "in:at.floor": [1, 2]}
