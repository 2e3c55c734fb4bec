"""A column of any type is carried through, from every container to every format."""

import datetime as dt
import json
from decimal import Decimal
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pytest
from samples import sample

import geoconf
from geoconf.options import Reading
from geoconf.reading.containers.opening import open_table

EPOCH = "1970-01-01 00:00:00.000000"
# A value, its type, and the cell that it becomes.
STORABLE = {
    "offset": (0, pa.timestamp("us", "+05:30"), f"{EPOCH}+00:00"),
    "no_such_zone": (0, pa.timestamp("us", "Mars/Olympus"), f"{EPOCH}+00:00"),
    "zoned": (0, pa.timestamp("us", "Asia/Tokyo"), "1970-01-01 09:00:00.000000+09:00"),
    "forever": (2**63 - 1, pa.timestamp("us"), str(2**63 - 1)),
    "last_day": (2**31 - 1, pa.date32(), str(2**31 - 1)),
    "day": (1, pa.date32(), "1970-01-02"),
    "time": (dt.time(1, 2), pa.time32("ms"), "01:02:00"),
    "duration": (90, pa.duration("s"), "PT1M30S"),
    "bytes": (b"\xff\0", pa.binary(), "ff00"),
    "fixed_bytes": (b"\xff\0", pa.binary(2), "ff00"),
    "decimal": (Decimal("1.50"), pa.decimal128(5, 2), "1.50"),
    "wide_decimal": (Decimal(10**50), pa.decimal256(60, 0), str(10**50)),
    "half": (np.float16(1.5), pa.float16(), 1.5),
    "unsigned": (2**64 - 1, pa.uint64(), str(2**64 - 1)),
    "category": ("a", pa.dictionary(pa.int8(), pa.string()), "a"),
    "nothing": (None, pa.null(), None),
    "list": ([b"\xff", None], pa.list_(pa.binary()), '["ff",null]'),
    "map": ([(1, b"a")], pa.map_(pa.int8(), pa.binary()), '[{"key":1,"value":"61"}]'),
}
IN_MEMORY = STORABLE | {
    "date64": (86_400_000, pa.date64(), "1970-01-02 00:00:00.000"),
    "text_view": ("a", pa.string_view(), "a"),
    "bytes_view": (b"a", pa.binary_view(), "61"),
    "pair": ([1, 2], pa.list_(pa.int8(), 2), "[1,2]"),
    "list_view": ([1, 2], pa.list_view(pa.int8()), "[1,2]"),
    "no_fields": ({}, pa.struct([]), "{}"),
    "interval": (
        (1, 2, 3),
        pa.month_day_nano_interval(),
        "MonthDayNano(months=1, days=2, nanoseconds=3)",
    ),
}
UUID = pa.uuid() if hasattr(pa, "uuid") else pa.binary(16)  # new in pyarrow 18
if hasattr(pa, "decimal32"):  # new in pyarrow 19
    IN_MEMORY["small_decimal"] = (Decimal("1.5"), pa.decimal32(3, 1), "1.5")
PANDAS = {
    "period": (pd.PeriodIndex(["2024-03", None], freq="M"), "2024-03"),
    "interval": (pd.arrays.IntervalArray.from_tuples([(0, 1), None]), "(0.0, 1.0]"),
    "binned": (pd.cut([1, 9], [0, 2]), "(0, 2]"),
    "sparse": (pd.arrays.SparseArray([1.5, np.nan]), 1.5),
    "mixed_categories": (pd.Categorical([1, None], [1, "a"]), "1"),
    "no_categories": (pd.Categorical([None, None]), None),
    "complex": (np.array([1j, np.nan]), "1j"),
    "long_double": (np.array([1.5, np.nan], np.longdouble), "1.5"),
    "big_endian": (np.array([1.5, np.nan], ">f8"), 1.5),
    "offset": (
        pd.to_datetime(["1970-01-01T05:30:00.000000+05:30", None]).as_unit("us"),
        f"{EPOCH}+00:00",
    ),
    "array": ([np.array([1, 2]), None], "[1, 2]"),
    "bytes": ([b"\xff", None], "ff"),
    "tuple_keys": ([{(1, 2): 3}, None], "{(1, 2): 3}"),
    "inner_tuple_keys": ([{"lat": 1, "a": {(1,): 3}}, None], "{'lat': 1, 'a': {(1,): 3}}"),
    "set": ([{1}, pd.NA], "{1}"),
    "huge": ([10**30, None], str(10**30)),
}


def cells_of(given):
    return open_table(given, Reading()).first.to_dict(as_series=False)


def arrow_table(kinds):
    return pa.table(
        {name: pa.array([value, None], kind) for name, (value, kind, _) in kinds.items()}
    )


@pytest.mark.parametrize("name", IN_MEMORY)
def test_arrow_types_alone_and_nested(name):
    value, kind, expected = IN_MEMORY[name]
    values = pa.array([None, value, None], kind)
    lists = pa.ListArray.from_arrays([0, 1, 2, 3], values)
    structs = pa.StructArray.from_arrays([values], ["field"])
    whole = pa.table({"alone": values, "list": lists, "struct": structs})
    cells = cells_of(whole.slice(1))
    assert cells["in:alone"] == [expected, None]
    assert cells["in:struct.field"] == [expected, None]
    assert len(json.loads(cells["in:list"][0])) == 1
    assert list(cells_of(whole.schema.empty_table())) == list(cells)


def test_packed_arrow_types():
    kinds = pa.array([0, 1], pa.int8())
    columns = {
        "union": pa.UnionArray.from_sparse(kinds, [pa.array([1, 2]), pa.array(["a", "b"])]),
        "runs": pa.RunEndEncodedArray.from_arrays([2], ["x"]),
        "uuid": pa.array([bytes(16), None], UUID),
        "twins": pa.StructArray.from_arrays([kinds, kinds], ["a", "a"]),
    }
    cells = list(cells_of(pa.table(columns)).values())
    assert cells == [["1", "b"], ["x", "x"], ["0" * 32, None], [0, 1], [0, 1]]


def test_parquet_types():
    pq.write_table(arrow_table(STORABLE), "types.parquet")
    expected = {f"in:{name}": [cell, None] for name, (*_, cell) in STORABLE.items()}
    assert cells_of("types.parquet") == expected


@pytest.mark.parametrize("name", PANDAS)
def test_pandas_types(name):
    values, expected = PANDAS[name]
    assert cells_of(pd.DataFrame({"x": values})) == {"in:x": [expected, None]}


def test_periods_in_parquet_whether_or_not_pandas_has_registered_them():
    metadata = {
        "ARROW:extension:name": "pandas.period",
        "ARROW:extension:metadata": '{"freq": "M"}',
    }
    schema = pa.schema([pa.field("x", pa.int64(), metadata=metadata)])
    assert cells_of(pa.table({"x": [650, None]}, schema)) == {"in:x": ["2024-03", None]}
    pd.DataFrame({"x": PANDAS["period"][0]}).to_parquet("periods.parquet")
    assert cells_of("periods.parquet") == {"in:x": ["2024-03", None]}


def test_parquet_text_that_is_not_utf8_is_escaped():
    texts = pa.array([b"caf\xe9", "é".encode(), None]).view(pa.string())
    pq.write_table(pa.table({"x": texts}), "text.parquet")
    assert cells_of("text.parquet") == {"in:x": [r"caf\xe9", "é", None]}


def test_a_geoarrow_line_is_carried_as_coordinates():
    lines = gpd.GeoSeries.from_wkt(["LINESTRING (0 1, 2 3)"], crs=4326)
    lines.to_frame("road").to_parquet("road.parquet", geometry_encoding="geoarrow")
    assert cells_of("road.parquet") == {"in:road": ['[{"x":0.0,"y":1.0},{"x":2.0,"y":3.0}]']}


def test_polars_types():
    columns = [
        pl.Series("object", [{1}], pl.Object),
        pl.Series("bytes", [[b"a"]]),
        pl.Series("wide", [[2**100]], pl.List(pl.Int128)),
        pl.Series("enums", [["a"]], pl.List(pl.Enum(["a"]))),
    ]
    cells = list(cells_of(pl.DataFrame(columns)).values())
    assert cells == [["{1}"], ['["61"]'], [f"[{2**100}]"], ['["a"]']]


def test_a_multiindex_of_rows_and_of_columns():
    rows = pd.MultiIndex.from_tuples([("FR", 7)], names=["locale", "id"])
    columns = pd.MultiIndex.from_tuples([("id", ""), ("true", "lat")])
    cells = cells_of(pd.DataFrame([[7, 1.5]], rows, columns))
    assert cells == {"in:locale": ["FR"], "in:id": [7], "in:true.lat": [1.5]}


def test_geopackage_types():
    kinds = {name: STORABLE[name] for name in ("offset", "bytes", "day")}
    pyogrio.write_arrow(arrow_table(kinds), "types.gpkg")
    cells = cells_of("types.gpkg")
    assert cells["in:bytes"] == ["ff00", None]
    assert cells["in:day"] == ["1970-01-02", None]
    assert pd.Timestamp(cells["in:offset"][0]).timestamp() == 0


def test_every_type_reaches_every_format():
    rows = pa.Table.from_pandas(sample(40, abstain=0))
    for name, (value, kind, _) in IN_MEMORY.items():
        rows = rows.append_column(f"x_{name}", pa.array([value] * 40, kind))
    geoconf.audit(rows).export("out", formats="gpkg,geojson,parquet,csv,html", map_columns="x_list")
    expected = {
        f"x_{name}": cell for name, (*_, cell) in IN_MEMORY.items() if isinstance(cell, str)
    }
    features = json.loads(Path("out/placed.geojson").read_bytes())["features"]
    firsts = [
        features[0]["properties"],
        pq.read_table("out/placed.parquet").to_pylist()[0],
        pyogrio.read_arrow("out/geoconf.gpkg", layer="placed")[1].to_pylist()[0],
        pl.read_csv("out/placed.csv", infer_schema=False).row(0, named=True),
    ]
    for first in firsts:
        # Text that is a plain number comes out as that number.
        found = {name: first[name] for name in expected}
        assert list(map(str, found.values())) == list(map(str, expected.values()))
