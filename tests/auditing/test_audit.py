"""The main job, from rows to layers."""

import json
import math
import sqlite3
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pyproj
import pytest
import shapely
from samples import errors_of, sample, with_errors

import geoconf

SPATIAL = ["circles", "placed", "truth", "misses", "abstained"]


def test_radii_are_the_exact_order_statistics():
    result = geoconf.audit(sample(900), coverage="90%,0.56")
    placed = result.placed
    assert placed.error_m.to_numpy() == pytest.approx(errors_of(placed), abs=1e-6)
    for line in result.radii.itertuples():
        own = placed[placed.locale == line.locale]
        scores, test = (np.sort(own.error_m[own.split == part]) for part in ("calibration", "test"))
        assert line.n_calibration == len(own) // 2
        assert line.n_test == len(own) - len(own) // 2
        rank = math.ceil(Fraction(str(line.coverage)) * (len(scores) + 1))
        assert line.radius_m == scores[rank - 1]
        assert line.realized == np.mean(test <= line.radius_m)
        assert line.realized_low < line.realized < line.realized_high
        assert line.end_to_end == pytest.approx(line.realized * len(own) / line.n_rows)
    assert (placed.status == np.where(placed.error_m <= placed.radius_m, "covered", "missed")).all()


def test_a_known_answer_with_the_users_split():
    rows = with_errors(
        sample(23, locales=["FR"], abstain=0), [*range(100, 2000, 100), 50, 1750, 1850, 9000]
    )
    rows["part"] = ["Calibration"] * 19 + ["test"] * 4
    radii = geoconf.audit(geoconf.read(rows, columns={"split": "part"})).radii
    assert radii.radius_m.tolist() == pytest.approx([1800, 1900], abs=0.02)
    assert radii.realized.tolist() == [0.5, 0.75]


@pytest.mark.parametrize("ids", ["own", "none"])
def test_the_split_depends_on_no_order_pin_or_other_locale(ids):
    rows = sample(900, abstain=0)
    if ids == "none":
        rows = rows.drop(columns="id")
    other = rows.sample(frac=1, random_state=1).query("locale != 'US'")
    other = other.assign(resolved_lat=other.resolved_lat + other.index * 1e-5)

    def sides(table, **options):
        return geoconf.audit(table, **options).placed.set_index("address").split

    assert sides(rows)[other.address].tolist() == sides(other).tolist()
    assert not sides(rows, seed=1).equals(sides(rows))
    assert (sides(rows)[rows.address[:-1]] != sides(rows[:-1])).sum() <= 1


@pytest.mark.parametrize(
    ("n", "fraction", "n_calibration", "needed"),
    [
        (17, 0.5, 8, [1, 21]),
        (18, 0.5, 9, [0, 20]),
        (37, 0.5, 18, [0, 1]),
        (8, None, 8, [1, 11]),
        (18, None, 18, [0, 1]),
        (37, None, 37, [0, 0]),
        (150, None, 100, [0, 0]),
        (203, None, 101, [0, 0]),
        (8, "100%", 8, [1, 11]),
        (90, "100%", 90, [0, 0]),
    ],
)
def test_a_starved_locale_is_unbounded_and_says_what_it_lacks(n, fraction, n_calibration, needed):
    result = geoconf.audit(sample(n, locales=["FR"], abstain=0), calibration_fraction=fraction)
    assert set(result.radii.n_calibration) == {n_calibration}
    assert result.radii.rows_needed.tolist() == needed
    assert result.radii.radius_m.isna().tolist() == [lack > 0 for lack in needed]
    assert set(result.circles.coverage) == {
        level for level, lack in zip((0.9, 0.95), needed, strict=True) if not lack
    }
    assert (result.placed.status == "unbounded").all() == bool(needed[0])
    assert (f"needs {needed[1]} more" in result.details()) == bool(needed[1])


def test_the_ellipsoid_serves_the_scores():
    placed = geoconf.audit(sample(), earth="wgs84").placed
    ends = (placed[name] for name in ("resolved_lon", "resolved_lat", "true_lon", "true_lat"))
    assert placed.error_m.to_numpy() == pytest.approx(pyproj.Geod(ellps="WGS84").inv(*ends)[2])


def test_every_row_is_in_exactly_one_layer_with_its_reason(cli):
    rows = sample(abstain=0).astype(str)
    resolved, true = ["resolved_lat", "resolved_lon"], ["true_lat", "true_lon"]
    for at, cells in enumerate(
        [("", ""), ("0", "0"), ("-1", "-1"), ("NA", "NA"), ("#N/A", ""), ("not found",) * 2]
    ):
        rows.loc[at, resolved] = cells
    rows.loc[6, resolved], rows.loc[7, "resolved_lon"], rows.loc[8, "true_lat"] = (
        ("north", "2"),
        "",
        "95",
    )
    rows.loc[[9, 0], true] = ""
    rows.to_csv("rows.csv", index=False)
    run = cli("audit", "rows.csv", "--out", "out", "--details")
    assert "291 placed (1 of them with no true point), 6 abstained, 3 invalid" in run.said
    placed, abstained, invalid = (
        gpd.read_file("out/geoconf.gpkg", layer=n) for n in ("placed", "abstained", "invalid")
    )
    assert sorted([*placed.row_no, *abstained.row_no, *invalid.row_no]) == list(range(1, 301))
    assert abstained.reason.tolist() == ["blank_point", "zero_point", *["failure_value"] * 4]
    assert abstained.geometry.isna().tolist() == [True] + [False] * 5
    assert abstained.resolved_lat.tolist()[1:] == ["0", "-1", "NA", "#N/A", "not found"]
    assert [reason.split()[0] for reason in invalid.reason] == [
        "resolved_lat",
        "resolved_lon",
        "true_lat",
    ]
    assert invalid.true_lat.tolist() == rows.true_lat[6:9].tolist()
    assert placed.status[0] == "unchecked"
    assert placed.radius_m[0] > 0
    assert len(pd.read_csv("out/invalid.csv")) == 3


def test_text_keeps_every_character_and_clashing_columns_are_renamed(cli):
    clashing = {
        "fid": "a",
        "GEOM": "b",
        "Status": "c",
        "input_Status": "d",
        "city": "e",
        "City": "f",
        "^i.*$": "g",
        "*": "h",
    }
    sample(abstain=0).assign(big="12345678901234567890123", **clashing).to_csv(
        "rows.csv", index=False
    )
    run = cli("audit", "rows.csv", "--out", "out", "--formats", "gpkg,geojson,parquet,csv")
    assert "fid is input_fid" in run.said
    for placed in (
        gpd.read_file("out/geoconf.gpkg", layer="placed"),
        pd.DataFrame(
            f["properties"] for f in json.loads(Path("out/placed.geojson").read_bytes())["features"]
        ),
        gpd.read_parquet("out/placed.parquet"),
        pd.read_csv("out/placed.csv", dtype=str, keep_default_na=False),
    ):
        assert placed.id[7] == "00007"
        assert placed.big[7] == "12345678901234567890123"
        assert set(placed.locale) == {"FR", "NA", "US"}
        assert placed.iloc[0].loc["input_fid":"input_*"].tolist() == list("abcdefgh")


def test_all_formats_hold_the_same_features():
    result = geoconf.audit(sample(locales=["FJ", "FR"]), model_version="4.1")
    result.export("out", formats="gpkg,geojson,parquet")
    for name in SPATIAL:
        expected = result.layer(name)
        text = json.loads(Path(f"out/{name}.geojson").read_bytes(), parse_constant=pytest.fail)
        assert "crs" not in text
        assert text["model_version"] == "4.1"
        for found in (
            gpd.read_file("out/geoconf.gpkg", layer=name),
            gpd.read_file(f"out/{name}.geojson"),
            gpd.read_parquet(f"out/{name}.parquet"),
        ):
            assert found.crs.equals("EPSG:4326", ignore_axis_order=True)
            assert list(found.columns) == list(expected.columns)
            assert shapely.equals_exact(found.geometry, expected.geometry).all()
    assert (
        len(gpd.read_parquet("out/circles.parquet", bbox=(0, 45, 4, 49)))
        == (result.circles.locale == "FR").sum()
    )
    assert result.circles.query("coverage == 0.9").n_rows.sum() == len(result.placed)


def test_empty_layers_are_written_with_their_geometry_type():
    geoconf.audit(sample(9, abstain=0)).export("out")
    assert (
        dict(pyogrio.list_layers("out/geoconf.gpkg").tolist()).items()
        >= {
            "circles": "MultiPolygon",
            "misses": "MultiLineString",
            "abstained": "Point",
            "invalid": None,
            "radii": None,
        }.items()
    )
    assert json.loads(Path("out/circles.geojson").read_bytes())["features"] == []


def test_a_layer_is_whole_and_indexed():
    result = geoconf.audit(sample(900))
    result.export("out", formats="gpkg")
    assert gpd.read_file("out/geoconf.gpkg", layer="truth").equals(result.truth)
    assert (
        len(gpd.read_file("out/geoconf.gpkg", layer="truth", bbox=(0, 45, 4, 49)))
        == (result.truth.locale == "FR").sum()
    )
    about = pyogrio.read_info("out/geoconf.gpkg", layer="truth")
    assert about["features"] == len(result.truth)
    assert about["total_bounds"] == pytest.approx(result.truth.total_bounds)
    with closing(sqlite3.connect("out/geoconf.gpkg")) as database:
        assert database.execute("SELECT rtreecheck('rtree_truth_geom')").fetchone() == ("ok",)
        triggers = dict(
            database.execute(
                "SELECT tbl_name, count(*) FROM sqlite_master WHERE type = 'trigger' GROUP BY 1"
            )
        )
    assert triggers["truth"] == triggers["placed"]


def test_the_same_input_gives_the_same_files(cli, rows_csv):
    for out in ("one", "two"):
        cli("audit", rows_csv, "--out", out)
    for path in Path("one").iterdir():
        if path.suffix not in (".gpkg", ".qgz") and not path.name.startswith(
            "."
        ):  # these hold the time of writing
            assert path.read_bytes() == Path("two", path.name).read_bytes(), path.name


def test_formulas_stay_text_in_every_csv():
    rows = sample(locales=["FR"]).assign(locale="=1+1", **{"@note": "-2+3", "offset": "-2.5"})
    geoconf.audit(rows).export("out", formats="csv")
    placed = pd.read_csv("out/placed.csv", dtype=str)
    assert placed.loc[0, ["locale", "'@note", "offset"]].tolist() == ["'=1+1", "'-2+3", "-2.5"]
    assert pd.read_csv("out/radii.csv").locale[0] == "'=1+1"
    assert pd.read_csv("out/findings.csv").sentence[0].startswith("'=1+1")


def test_several_inputs_take_their_locales_from_names_or_stems(cli):
    for name, locale in (("north", "FR"), ("south", "NA")):
        sample(60, locales=[locale]).drop(columns="locale").assign(**{name: 1}).to_csv(
            f"{name}.csv", index=False
        )
    assert set(geoconf.audit("north.csv").radii.locale) == {"all"}
    result = geoconf.audit(geoconf.read("north.csv", "NA=south.csv"))
    assert set(result.radii.locale) == {"north", "NA"}
    assert result.placed.groupby("input_file").south.count().astype(bool).to_dict() == {
        "north.csv": False,
        "south.csv": True,
    }
    assert result.placed.row_no.max() > 60
    assert "given twice" in cli("audit", "north.csv", "./north.csv").said


def test_gates_name_the_locales_and_still_write(cli):
    rows = pd.concat(
        [sample(200, locales=["FR"], abstain=0), sample(10, locales=["NA"], abstain=0.5)]
    )
    rows.to_csv("rows.csv", index=False)
    run = cli(
        "audit",
        "rows.csv",
        "--max-radius",
        "50km",
        "--max-abstention",
        "5%",
        "--json",
        "--out",
        "out",
    )
    summary = json.loads(run.out)
    assert run.code == 1
    assert summary["passed"] is False
    assert len(summary["failures"]) == 2
    for failure in summary["failures"]:
        assert "NA" in failure
        assert "FR" not in failure
    assert "**Failed:** The 90% radius is over 50 km in NA (∞)." in Path(
        "out/summary.md"
    ).read_text("utf-8")
    radius = geoconf.audit(rows[:200]).radii.radius_m[0]
    assert not geoconf.audit(rows[:200], max_radius=math.ceil(radius), max_abstention=0).failures
    assert geoconf.audit(rows[:200], max_radius=math.floor(radius)).failures


def test_editing_a_frame_later_changes_no_result(rows_csv):
    frame = pd.read_csv(rows_csv)
    before = frame.true_lat.tolist()
    rows = geoconf.read(frame)
    frame.loc[1, "true_lat"] = 0.0
    result = geoconf.audit(rows)
    found = pd.concat([result.placed, result.abstained]).sort_values("row_no")
    assert found.true_lat.tolist() == before
