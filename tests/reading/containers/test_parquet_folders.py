"""Which files of a folder are its table."""

from pathlib import Path

import pandas as pd
import pytest

from geoconf import GeoconfError
from geoconf.options import Reading
from geoconf.reading.containers.opening import open_table


def write_parts(*names):
    for number, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame({"n": [number]}).to_parquet(name)


@pytest.mark.parametrize("hidden", ["_temporary", ".spark-staging-1", "_delta_log"])
def test_unfinished_parts_are_passed_over_and_named(hidden):
    write_parts("_job/_day=1/x.parquet/a.parquet", f"_job/_day=1/{hidden}/0/a.parquet")
    table = open_table("_job", Reading())
    assert table.first.to_dicts() == [{"in:n": 0, "in:_day": "1"}]
    assert hidden in table.form


def test_a_job_that_finished_no_part_is_refused():
    write_parts("job/_temporary/0/a.parquet")
    with pytest.raises(GeoconfError, match=r"unfinished.*_temporary"):
        open_table("job", Reading())


def test_a_delta_table_with_replaced_files_is_refused():
    write_parts("job/old.parquet", "job/new.parquet")
    Path("job/_delta_log").mkdir()
    Path("job/_delta_log/1.json").write_text('{"remove":{"path":"old.parquet"}}\n')
    with pytest.raises(GeoconfError, match="Delta"):
        open_table("job", Reading())
