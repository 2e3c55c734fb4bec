"""Which rows to label: the plan, the draw, and the way back in."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import EXAMPLES, errors_of, sample, with_errors
from scipy import stats

import geoconf
from geoconf.reading import digests

TRUE = ["true_lat", "true_lon"]
QGIS_PYTHON = os.environ.get("GEOCONF_QGIS_PYTHON", "/usr/bin/python3")
PLACE_A_POINT = """
import sys
from qgis import core
application = core.QgsApplication([], False)
application.initQgis()
layer = core.QgsVectorLayer(sys.argv[1], "to_label", "ogr")
feature = next(layer.getFeatures())
assert not feature.hasGeometry()
layer.startEditing()
layer.selectByIds([feature.id()])
assert layer.addPart([core.QgsPointXY(2.5, 47.25)]) == 0
assert layer.commitChanges()
print(feature["id"])
del layer
application.exitQgis()
"""


def world(seed=0, **sizes):
    """Synthetic rows whose errors depend on the tier, the town and how far north it is."""
    rng = np.random.default_rng(seed)
    n = sum(sizes.values())
    town = rng.integers(40, size=n)
    tier = rng.choice(["roof", "town"], n, p=[0.85, 0.15])
    rows = pd.DataFrame({"id": [f"{number:05}" for number in range(n)], "tier": tier})
    rows["address"] = rows.id + " High Street"
    rows["locale"] = np.repeat(list(sizes), list(sizes.values()))
    rows["resolved_lat"] = 45 + town / 10
    rows["resolved_lon"] = 2 + town % 7 / 3
    scale = rng.lognormal(0, 0.4, 40)[town] * (1 + town / 20) * np.where(tier == "roof", 1, 10)
    return with_errors(rows, rng.lognormal(4, 0.7, n) * scale, seed)


def unlabelled(rows):
    return rows.drop(columns=TRUE)


def filled(sheet, rows):
    points = rows.drop_duplicates("address").set_index("address").loc[sheet.label, TRUE]
    return sheet.assign(true_lat=points.true_lat.to_numpy(), true_lon=points.true_lon.to_numpy())


def opened(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def labelled_audit(rows, drawn):
    truth = filled(drawn.to_label, rows)
    return geoconf.audit(geoconf.read(unlabelled(rows), truth=truth), **drawn.audit_options)


@pytest.mark.parametrize(
    ("n_rows", "expected"),
    [
        (19, [19, 0, 0, 0]),
        (50, [22, 19, 9, 0]),
        (150, [105, 36, 9, 0]),
        (200, [142, 49, 9, 0]),
        (900, [500, 100, 12, 3]),
    ],
)
def test_the_budget_bounds_locales_first_and_small_ones_give_the_rest_back(n_rows, expected):
    rows = unlabelled(world(AA=500, BB=100, CC=12, DD=3))
    assert geoconf.sample(rows, n_rows, flat=True).plan.n_drawn.tolist() == expected


@pytest.mark.parametrize("options", [{}, {"confidence": 0.8}, {"calibration_fraction": 0.3}])
def test_the_plan_is_what_the_audit_finds(options):
    rows = world(AA=2000, BB=400, CC=60, DD=12)
    drawn = geoconf.sample(unlabelled(rows), 250, **options)
    groups = labelled_audit(rows, drawn).radii.groupby(["locale", "group_name"])
    bounded = groups.radius_m.count()
    assert groups.n_calibration.first().tolist() == drawn.plan.n_calibration.tolist()
    assert bounded.tolist() == drawn.plan.bounded_levels.map(len).tolist()


def test_a_margin_is_reached_and_not_by_far():
    n = geoconf.sample(unlabelled(world(AA=2000)), margin="3%", flat=True).plan.n_drawn.item() // 2
    rank = int(np.ceil(0.9 * (n + 1)))
    low, high = stats.beta.ppf([0.05, 0.95], rank, n + 1 - rank)
    assert 0.87 <= low < 0.873
    assert high <= 0.93


def test_the_draw_is_uniform_over_placed_rows_and_their_repeats():
    rows = unlabelled(world(AA=44))
    rows.loc[40:, ["resolved_lat", "resolved_lon"]] = None
    read = geoconf.read(pd.concat([rows, *[rows[:5]] * 8]))
    draws = [geoconf.sample(read, 20, flat=True, seed=seed).to_label.id for seed in range(40)]
    counts = pd.concat(draws).value_counts().sort_index()
    assert counts.index.tolist() == rows.id[:40].tolist()
    assert stats.chisquare(counts, [90] * 5 + [10] * 35).pvalue > 0.01


def test_the_draw_is_the_same_in_any_order_and_batching(monkeypatch):
    rows = unlabelled(world(AA=900, BB=100))
    whole = geoconf.sample(rows, 120).to_label
    batches = geoconf.Rows.batches

    def in_pieces(self):
        (batch,) = batches(self)
        return (batch._replace(rows=piece) for piece in batch.rows.iter_slices(170))

    monkeypatch.setattr(geoconf.Rows, "batches", in_pieces)
    assert geoconf.sample(rows[::-1], 120).to_label.equals(whole)


def test_digests_never_change_since_files_in_use_hold_them():
    ids = pl.Series(["FR-00001", "a much longer id, with an é"])
    assert digests.written(digests.of_ids(ids)).to_list() == [
        "g12571865964402080973",
        "g17858107575477929287",
    ]


@pytest.mark.parametrize("ids", ["none", "mangled", "repeated"])
def test_labels_come_back_to_their_own_rows(cli, ids):
    rows = world(AA=200, BB=200)
    rows["id"] = [f"=1e{number % 200 if ids == 'repeated' else number}" for number in range(400)]
    production = unlabelled(rows).drop(columns=["id"] if ids == "none" else [])
    pd.concat([production, production[:50]]).to_csv("rows.csv", index=False)
    advised = cli("sample", "rows.csv", "--rows", 80).out.splitlines()[-1]
    sheet = opened("geoconf-out/to-label.csv")
    assert set(sheet.true_lat) | set(sheet.true_lon) == {""}
    assert not sheet.id.str.startswith("=").any()
    filled(sheet, rows).assign(id="1E+05").to_csv("geoconf-out/to-label.csv", index=False)
    assert cli(*shlex.split(advised)[1:]).code == 0
    placed = geopandas.read_file("geoconf-out/geoconf.gpkg", layer="placed").dropna(subset=TRUE)
    expected = rows.set_index("address").true_lat[placed.address]
    assert set(placed.address) == set(sheet.label)
    assert placed.true_lat.tolist() == expected.tolist()


@pytest.mark.parametrize(
    "path", sorted((EXAMPLES / "geocoders").glob("*.jsonl")), ids=lambda path: path.stem
)
def test_no_label_gives_away_the_pin(path):
    labels = geoconf.sample(path, 5).to_label.label.fillna("")
    assert not labels.str.contains(r"47\.\d").any()


def test_without_a_label_the_other_columns_say_what_to_find():
    row = {
        "street": "1 High St",
        "door": 2,
        "link": "?at=45.1,2.1",
        "resolved_lat": 45.1,
        "resolved_lon": 2.1,
    }
    assert geoconf.sample(pd.DataFrame([row]), 1).to_label.label[0] == "1 High St, 2"


def test_labels_serve_another_release_and_leave_its_locale_alone():
    rows = world(AA=300).drop(columns="locale")
    truth = filled(geoconf.sample(unlabelled(rows), 30).to_label, rows)
    moved = unlabelled(rows).assign(resolved_lat=rows.resolved_lat + 0.001)
    radii = geoconf.audit(geoconf.read(moved, truth=truth), flat=True).radii
    assert radii[["locale", "n_rows", "n_calibration"]].iloc[0].tolist() == ["all", 300, 30]


def test_a_label_never_goes_to_another_row_that_has_the_same_id():
    rows, others = world(AA=100), unlabelled(world(1, BB=100))
    truth = filled(geoconf.sample(unlabelled(rows), 10).to_label, rows)
    with pytest.raises(geoconf.GeoconfError, match="Different rows of the input share an id"):
        geoconf.read(unlabelled(rows), others, truth=truth)


def test_a_top_up_repeats_no_row_and_keeps_earlier_labels(cli):
    rows = world(AA=300)
    unlabelled(rows).to_csv("rows.csv", index=False)
    cli("sample", "rows.csv", "--rows", 30)
    path = Path("geoconf-out/to-label.csv")
    first = filled(opened(path), rows)
    first.loc[:6, TRUE] = None
    first.to_csv(path, index=False)
    saved = path.read_bytes()
    cli("sample", "rows.csv", "--rows", 30, "--overwrite")
    advised = cli("sample", "rows.csv", "--rows", 50, "--truth", path).out.splitlines()[-1]
    second = filled(opened("geoconf-out/to-label-3.csv"), rows)
    second.to_csv("geoconf-out/to-label-3.csv", index=False)
    audit = cli(*shlex.split(advised)[1:], "--overwrite")
    assert len({*first.id, *second.id}) == 80
    assert "7 of the 80 drawn rows that were reached" in audit.said
    assert pd.read_csv("geoconf-out/radii.csv").query("coverage == 0.9").n_calibration.sum() == 80
    assert path.read_bytes() == saved


def test_a_geopackage_comes_back_by_geometry_or_by_fields():
    rows = world(AA=100)
    path = geoconf.sample(unlabelled(rows), 20).export().with_suffix(".gpkg")
    layer = filled(geopandas.read_file(path, layer="to_label"), rows)
    assert layer.geometry.isna().all()
    layer.loc[:9, "geometry"] = geopandas.points_from_xy(layer.true_lon, layer.true_lat)[:10]
    layer.loc[:7, TRUE] = None
    layer.to_file("back.gpkg")
    truth = geoconf.audit(geoconf.read(unlabelled(rows), truth="back.gpkg")).truth
    assert sorted(truth.geometry.y) == sorted(filled(layer, rows).true_lat)
    layer.loc[9, "true_lat"] += 0.01
    with pytest.raises(geoconf.GeoconfError, match="two different true points"):
        geoconf.read(unlabelled(rows), truth=layer)


def test_a_point_added_in_qgis_comes_back():
    if (
        not shutil.which(QGIS_PYTHON)
        or subprocess.run([QGIS_PYTHON, "-c", "import qgis"]).returncode
    ):
        pytest.skip(f"{QGIS_PYTHON} has no QGIS")
    rows = unlabelled(world(AA=100))
    path = geoconf.sample(rows, 20).export().with_suffix(".gpkg")
    offscreen = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    placed = subprocess.check_output(
        [QGIS_PYTHON, "-c", PLACE_A_POINT, path], env=offscreen, text=True
    )
    truth = geoconf.audit(geoconf.read(rows, truth=path)).truth
    assert truth.id.tolist() == [placed.strip()]
    assert truth.geometry[0].coords[0] == (2.5, 47.25)
    assert geoconf.sample(rows, 20).export().name == "to-label-2.csv"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("audit rows.csv", "`geoconf sample"),
        ("audit rows.csv --truth geoconf-out/to-label.gpkg", "Fill in true_lat"),
        ("audit other.csv --truth geoconf-out/to-label.csv", "that the rows were drawn from"),
        ("sample rows.csv --rows 0", "from 1 to"),
        ("sample rows.csv --margin 0.1%", "from 0.5% to 25%"),
    ],
)
def test_refusals_give_the_cure(cli, command, message):
    rows = unlabelled(sample())
    rows.to_csv("rows.csv", index=False)
    rows.drop(columns="id").to_csv("other.csv", index=False)
    cli("sample", "rows.csv", "--rows", 30)
    run = cli(*command.split())
    assert run.code == 2
    assert message in run.said


def test_the_next_command_keeps_flat(cli):
    unlabelled(world(AA=100)).to_csv("rows.csv", index=False)
    assert "audit rows.csv --flat --truth" in cli("sample", "rows.csv", "--rows", 30, "--flat").said


def real_coverage(rows, result):
    placed = result.placed
    is_fresh = placed.true_lat.isna().to_numpy()
    return np.mean((errors_of(rows) <= placed.radius_m.to_numpy())[is_fresh])


@pytest.mark.parametrize("flat", [False, True])
def test_the_loop_covers_and_withdraws_nothing(flat):
    coverages = []
    for seed in range(15):
        rows = world(seed, AA=2000, BB=500)
        result = labelled_audit(rows, geoconf.sample(unlabelled(rows), 160, flat=flat, seed=seed))
        assert result.failures == []
        coverages.append(real_coverage(rows, result))
    assert 0.875 < np.mean(coverages) < 0.94


def test_groups_drawn_at_different_rates_are_not_unlike_labels():
    for seed in range(5):
        rows = world(seed, AA=3000)
        rows["population"] = np.where(rows.tier == "roof", 100, 9000) + rows.index % 50
        rows.loc[rows.index > 500, "tier"] = "roof"
        rows.loc[rows.tier == "roof", "population"] %= 1000
        result = labelled_audit(rows, geoconf.sample(unlabelled(rows), 50, by="tier", seed=seed))
        assert result.failures == []
        assert "differ from" not in " ".join(result.notices)


def test_noisy_labels_widen_the_radius_and_nudged_ones_break_it():
    rng = np.random.default_rng(1)
    pins = pd.DataFrame({"resolved_lat": rng.uniform(45, 46, 4000), "resolved_lon": 2.0})
    rows = with_errors(pins, rng.rayleigh(100, len(pins)))
    degrees = 100 / 111_195
    noisy = rows.assign(
        true_lat=rows.true_lat + rng.normal(0, degrees, len(rows)),
        true_lon=rows.true_lon + rng.normal(0, degrees / 0.7, len(rows)),
    )
    nudged = with_errors(pins, errors_of(rows) / 2)

    def coverage(labels):
        return np.mean(errors_of(rows) <= geoconf.audit(labels).radii.radius_m[0])

    assert coverage(noisy) == pytest.approx(1 - 0.1**2, abs=0.01)
    assert coverage(nudged) == pytest.approx(1 - 0.1**0.25, abs=0.03)


def test_only_the_same_draw_replaces_an_unedited_file():
    known = world(AA=300)
    rows = unlabelled(known)
    first = geoconf.sample(rows, 30)
    assert first.export().name == "to-label.csv"
    assert first.export().name == "to-label.csv"
    done = filled(opened("geoconf-out/to-label.csv"), known)[:20]
    assert geoconf.sample(geoconf.read(rows, truth=done), 30).export().name == "to-label-2.csv"
