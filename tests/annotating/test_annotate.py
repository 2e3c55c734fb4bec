"""The user's own table comes back whole, with the right radius on each row."""

import pickle
import sqlite3
from contextlib import closing

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from samples import sample

import geoconf
from geoconf import GeoconfError
from geoconf.reading.containers import table

ADDED = ["geoconf_status", "geoconf_radius_m", "geoconf_radius_95_m"]
STATUSES = ["unchecked", "abstained", "unchecked", "invalid", "unbounded"]
BIG = 2**60 + 1


def labelled(errors_km):
    frames = []
    for locale, km in errors_km.items():
        lon = 2 + np.arange(100) / 50
        true_lat = 45 + km * np.arange(1, 101) / 100 / 111.195
        pins = {"resolved_lat": 45.0, "resolved_lon": lon, "true_lat": true_lat, "true_lon": lon}
        frames.append(pd.DataFrame({"locale": locale, **pins}))
    return pd.concat(frames, ignore_index=True)


@pytest.fixture(scope="module")
def calibration():
    return geoconf.audit(labelled({"FR": 1, "DE": 5})).calibration


@pytest.fixture
def new():
    return pd.DataFrame(
        {
            "key": BIG + np.arange(5),
            "locale": pd.Categorical(["DE", "FR", "FR", "FR", "NL"]),
            "resolved_lat": [45.1, None, 45.2, 95.0, 45.3],
            "resolved_lon": [2.1, None, 2.2, 2.0, 2.3],
            "status": ["=1+1", "b", "c", "d", "e"],
            "seen": pd.date_range("2020-01-01", periods=5),
            "metres": pd.array([None, None, 7, None, None], "Int32"),
        }
    )


def check_added(frame):
    assert frame["geoconf_status"].tolist() == STATUSES
    radii = frame["geoconf_radius_m"].astype(float)
    np.testing.assert_allclose(radii, [4550, np.nan, 910, np.nan, np.nan], rtol=1e-4)


def test_a_frame_keeps_its_index_and_types_even_when_pickled(calibration, new):
    new.index = [9, 9, 3, 2, 1]
    before = new.copy()
    result = calibration.apply(new)
    new["key"] = 0
    for each in result, pickle.loads(pickle.dumps(result)):
        pd.testing.assert_frame_equal(each.annotated.drop(columns=ADDED), before)
        check_added(each.annotated)


@pytest.mark.parametrize("target", ["csv", "parquet", "gpkg"])
@pytest.mark.parametrize("source", ["csv", "parquet", "frame"])
def test_each_format_to_each(calibration, new, tmp_path, source, target):
    new["tags"] = [[1, 2], None, [], [3], [4]]
    given = new
    if source != "frame":
        given = tmp_path / f"in.{source}"
        getattr(new, f"to_{source}")(given, index=False)
    path = tmp_path / "out" / f"back.{target}"
    result = calibration.apply(given)
    for _ in range(2):
        result.export(tmp_path / "out", formats=[], annotate=path, radius_column="metres")
    back = {"csv": pd.read_csv, "parquet": pd.read_parquet, "gpkg": gpd.read_file}[target](path)
    check_added(back)
    assert list(back.columns.drop("geometry", errors="ignore")) == [*new, *ADDED]
    is_text = source == "csv" and target != "csv"
    assert back["key"].tolist() == new["key"].astype(str if is_text else int).tolist()
    metres = pd.to_numeric(back["metres"]).fillna(-1).tolist()
    assert metres == [np.ceil(back["geoconf_radius_m"][0]), -1, 7, -1, -1]
    is_guarded = target == "csv" and source != "csv"
    assert back["status"][0] == ("'=1+1" if is_guarded else "=1+1")


def test_csv_cells_stay_as_typed(calibration, tmp_path):
    lines = ["zip,locale,resolved_lat,resolved_lon,note", "007,fr,45.10,2.0, +41 x", "1e3,FR,,,NA"]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    result = calibration.apply(tmp_path / "in.csv")
    result.export(tmp_path / "out", formats=[], annotate=tmp_path / "back.csv")
    back = (tmp_path / "back.csv").read_text().splitlines()
    assert [line.rsplit(",", 3)[0] for line in back] == lines


def test_streamed_parquet_keeps_its_schema_and_order(calibration, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "BATCH_CELLS", 1)
    locales = np.random.default_rng(0).choice(["FR", "DE"], 3500)
    lon = np.linspace(2, 3, 3500)
    own = pa.table({"locale": locales, "resolved_lat": np.full(3500, 45.0), "resolved_lon": lon})
    own = own.append_column("n", pa.array(np.arange(3500), pa.int16()))
    pq.write_table(own, tmp_path / "in.parquet", row_group_size=1300)
    result = calibration.apply(tmp_path / "in.parquet")
    result.export(tmp_path / "out", formats=[], annotate=tmp_path / "back.parquet")
    back = pq.read_table(tmp_path / "back.parquet")
    assert back.drop_columns(ADDED).equals(own)
    assert ((back["geoconf_radius_m"].to_numpy() > 1000) == (locales == "DE")).all()

    stored = pickle.dumps(result)
    pq.write_table(own.sort_by("locale"), tmp_path / "in.parquet")
    with pytest.raises(GeoconfError, match="has changed"):
        result.annotate()
    assert pickle.loads(stored).annotated["n"].tolist() == list(range(3500))


@pytest.mark.parametrize("source", ["gpkg", "parquet", "frame"])
def test_shapes_keep_their_crs(calibration, tmp_path, source):
    shapes = gpd.points_from_xy([600_000, 650_000], [6_500_000, 6_600_000], crs=2154)
    given = own = gpd.GeoDataFrame({"key": [BIG, 2], "locale": "FR"}, geometry=shapes)
    if source != "frame":
        given = tmp_path / f"in.{source}"
        (own.to_file if source == "gpkg" else own.to_parquet)(given)
    result = calibration.apply(given)
    backs = [result.annotated]
    for name, read in ("b.gpkg", gpd.read_file), ("b.parquet", gpd.read_parquet):
        result.export(tmp_path / "out", formats=[], annotate=tmp_path / name)
        backs.append(read(tmp_path / name))
    for back in backs:
        assert back.crs.to_epsg() == 2154
        assert back.geometry.x.tolist() == [600_000, 650_000]
        assert back["key"].tolist() == [BIG, 2]
    assert result._annotated(None).layer().fields()[-5:] == ["key", "locale", *ADDED]


def test_a_geopackage_keeps_its_feature_ids(calibration, tmp_path):
    shapes = gpd.points_from_xy([2.1, 2.2], [45.1, 45.2], crs=4326)
    gpd.GeoDataFrame({"fid": [7, BIG], "locale": "FR"}, geometry=shapes).to_file(
        tmp_path / "a.gpkg"
    )
    result = calibration.apply(tmp_path / "a.gpkg")
    result.export(tmp_path / "out", formats=[], annotate=tmp_path / "b.gpkg")
    with closing(sqlite3.connect(tmp_path / "b.gpkg")) as database:
        assert database.execute("SELECT rowid FROM annotated").fetchall() == [(7,), (BIG,)]


def test_a_withdrawn_guarantee_has_no_radius(calibration):
    back = calibration.apply(labelled({"FR": 20, "DE": 5})).annotated.set_index("locale")
    assert set(back.loc["FR", "geoconf_status"]) == {"withdrawn"}
    assert back.loc["FR", ADDED[1:]].isna().all(axis=None)
    assert back.loc["DE", ADDED[1:]].notna().all(axis=None)


def test_later_candidates_get_no_radius(calibration):
    lines = pd.DataFrame(
        {"id": [2, 1, 1, 2], "rank": [2, 1, 2, 1], "locale": ["DE", "FR", "FR", "DE"]}
    )
    lines = lines.assign(resolved_lat=[45.1, 45.2, 45.3, 45.4], resolved_lon=2.5)
    back = calibration.apply(lines).annotated
    assert back["geoconf_status"].tolist() == ["candidate", "unchecked", "candidate", "unchecked"]
    np.testing.assert_allclose(back["geoconf_radius_m"], [np.nan, 910, np.nan, 4550], rtol=1e-4)


def test_several_inputs_share_one_table(calibration, new, tmp_path):
    new.head(2).to_csv(tmp_path / "a.csv", index=False)
    new.tail(3).assign(extra=1).to_parquet(tmp_path / "b.parquet")
    back = calibration.apply(geoconf.read(tmp_path / "a.csv", tmp_path / "b.parquet")).annotated
    check_added(back)
    assert back["extra"].isna().tolist() == [True, True, False, False, False]


def test_annotating_again_replaces_the_added_columns(calibration, new):
    once = calibration.apply(new).annotated
    twice = calibration.apply(once.assign(geoconf_radius_99_m=1.0)).annotated
    pd.testing.assert_frame_equal(twice, once)


@pytest.mark.parametrize(("dtype", "expected"), [("Int32", 1), (float, 1), ("string", "1")])
def test_the_radius_column_is_never_zero(new, dtype, expected):
    tiny = geoconf.audit(labelled({"DE": 0.0002})).calibration
    new["metres"] = new["metres"].astype(dtype)
    filled = tiny.apply(new).annotate(radius_column="metres")["metres"]
    assert filled.dtype == new["metres"].dtype
    assert filled[0] == expected
    pd.testing.assert_series_equal(filled[1:], new["metres"][1:])


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("in.csv", {"overwrite": True}, "would change the input"),
        ("other.csv", {}, "something other than"),
        ("out/radii.csv", {}, "file of the output folder"),
        ("back.xlsx", {}, "ends in .csv"),
        ("back.csv", {"radius_column": "nope"}, "needs one column"),
        ("back.csv", {"schema": "s"}, "--database"),
    ],
)
def test_a_bad_request_writes_nothing(calibration, new, tmp_path, name, keywords, message):
    new.to_csv(tmp_path / "in.csv")
    (tmp_path / "other.csv").write_text("mine")
    result = calibration.apply(tmp_path / "in.csv")
    with pytest.raises(GeoconfError, match=message):
        result.export(tmp_path / "out", annotate=tmp_path / name, **keywords)
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", "other.csv"}


@pytest.mark.parametrize("name", ["back.csv", "back.parquet", "back.gpkg"])
def test_a_failure_in_a_late_batch_leaves_the_last_file(calibration, new, tmp_path, name):
    new["metres"] = new["metres"].astype("Int8")
    result = calibration.apply(geoconf.read(new[2:3], new[:1]))
    result.export(tmp_path / "out", formats=[], annotate=tmp_path / name)
    before = (tmp_path / name).read_bytes()
    with pytest.raises(GeoconfError, match="too small"):
        result.export(
            tmp_path / "out", formats=[], annotate=tmp_path / name, radius_column="metres"
        )
    assert (tmp_path / name).read_bytes() == before
    assert {path.name for path in tmp_path.iterdir()} == {"out", name}


def test_a_polygon_that_gave_the_pin_is_kept_as_text_in_the_layer(calibration):
    parcels = gpd.GeoSeries.from_wkt(["POLYGON ((2 45, 3 45, 3 46, 2 45))"], crs=4326)
    result = calibration.apply(gpd.GeoDataFrame({"locale": ["FR"]}, geometry=parcels))
    assert "geometry_wkt" in result._annotated(None).layer().fields()


def test_a_european_csv_comes_back_as_its_spreadsheet_reads_it(calibration, tmp_path):
    text = "locale;address;resolved_lat;resolved_lon\nFR;Rue d'Été, 1;47,5;2,25\n"
    (tmp_path / "new.csv").write_text(text, "cp1252")
    result = calibration.apply(geoconf.read("new.csv", encoding="cp1252"))
    result.export("out", formats=[], annotate="back.csv")
    back = (tmp_path / "back.csv").read_text("utf-8")
    assert back.startswith("\ufefflocale;address;")
    cells = back.splitlines()[1].split(";")
    assert cells[:5] == ["FR", "Rue d'Été, 1", "47,5", "2,25", "unchecked"]
    assert cells[5] == str(result.placed.radius_m[0]).replace(".", ",")


@pytest.mark.parametrize("layer", ["annotated", "placed"])
def test_an_earlier_runs_status_is_known_to_come_from_the_true_points(layer):
    rows = sample(3000, locales=["FR"], abstain=0)
    rows.loc[800:, ["true_lat", "true_lon"]] = np.nan
    first = geoconf.audit(rows)
    again = pd.DataFrame(getattr(first, layer)).drop(columns="geometry", errors="ignore")
    second = geoconf.audit(again)
    assert not second.failures
    assert second.radii.radius_m.tolist() == first.radii.radius_m.tolist()
    with pytest.raises(GeoconfError, match="derived from the true point"):
        geoconf.audit(again, by="geoconf_status" if layer == "annotated" else "status")


@pytest.mark.parametrize("source", ["in.gpkg", "in.parquet"])
@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Paris"])
def test_a_time_keeps_its_meaning_in_a_geopackage(source, zone):
    rows = sample(60, abstain=0).assign(seen=pd.Timestamp("2026-05-01 12:30", tz=zone))
    rows.loc[1, "seen"] = pd.NaT
    pins = gpd.points_from_xy(rows.pop("resolved_lon"), rows.pop("resolved_lat"))
    layer = gpd.GeoDataFrame(rows, geometry=pins, crs=4326)
    (layer.to_file if source == "in.gpkg" else layer.to_parquet)(source)
    geoconf.audit(source).export("out", formats="csv", annotate="back.gpkg")
    with closing(sqlite3.connect("back.gpkg")) as file:
        (first,), (second,) = file.execute("SELECT seen FROM annotated LIMIT 2")
        kinds = {name: kind for _, name, kind, *_ in file.execute("PRAGMA table_info(annotated)")}
    assert (pd.Timestamp(first), second, kinds["seen"]) == (rows.seen[0], None, "DATETIME")


def test_a_time_at_a_half_hour_offset_reaches_a_csv():
    rows = sample(60).assign(seen=pd.Timestamp("2026-05-01 12:30+05:30"))
    geoconf.audit(rows).export("out", formats="csv", annotate="back.csv")
    assert pd.Timestamp(pd.read_csv("back.csv").seen[0]) == rows.seen[0]
