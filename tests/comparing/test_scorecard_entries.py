"""Every form of a scorecard's input gives the same rows, and doubtful labels are listed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import EXAMPLES, GLOBE, ROOT, sample

import geoconf
from geoconf import GeoconfError
from geoconf.comparing.pairing import pair
from geoconf.comparing.runs import read_runs
from geoconf.options import Reading
from geoconf.reading.read import AnswerReader

N = 60
PIN = ["resolved_lat", "resolved_lon"]
TRUE = ["true_lat", "true_lon"]
TRUTH = sample(N, locales=["FR", "US"])[["id", "address", "locale", *TRUE]]


def answers(metres, seed=0, truth=TRUTH):
    """Pins this far from the true points."""
    bearings = np.random.default_rng(seed).uniform(0, 360, len(truth))
    metres = np.broadcast_to(metres, len(truth)).astype(float)
    lon, lat, _ = GLOBE.fwd(truth.true_lon.to_numpy(), truth.true_lat.to_numpy(), bearings, metres)
    return truth.assign(resolved_lat=lat, resolved_lon=lon)


NEAR = answers(20)
FAR = answers(300)
FAR.loc[:4, PIN] = 0.0


def wide(lat="{}.lat", lon="{}.lon"):
    table = TRUTH.copy()
    for name, rows in (("Near", NEAR), ("Far", FAR)):
        table[[lat.format(name), lon.format(name)]] = rows[PIN]
    return table


def long():
    return pd.concat([NEAR.assign(provider="Near"), FAR[::-1].assign(provider="Far")])


def without_truth(rows):
    return rows.drop(columns=[*TRUE, "locale"])


def without_ids(rows):
    return rows.drop(columns="id")


def files():
    NEAR.to_csv("Near.csv", index=False)
    FAR[::-1].to_parquet("other.parquet")
    return ["Near.csv", "Far=other.parquet"]


def audits(far=FAR):
    near = geoconf.audit(NEAR, model_version="1").export("Near", formats="csv")
    return [near, geoconf.audit(far, model_version="2").export("Far", formats="parquet")]


def gather(inputs, truth=None):
    reader = AnswerReader.open(Reading(), None, truth, None)
    return pair(read_runs(inputs, reader, False), "sphere", None, reader.truth_rows())


def lines(entries, name):
    """One geocoder's answers, in the order of `TRUTH`."""
    rows = entries.rows.hstack(entries.answers[entries.names.index(name)])
    order = dict(zip(TRUTH.true_lat, range(N), strict=True))
    return rows.sort(rows["true_lat"].replace_strict(order, default=N))


FORMS = {
    "files": lambda: gather(files()),
    "audits": lambda: gather(audits()),
    "frames": lambda: gather([{"Near": NEAR, "Far": FAR}]),
    "no ids": lambda: gather([{"Near": without_ids(NEAR), "Far": without_ids(FAR[::-1])}]),
    "one truth": lambda: gather([{"Near": NEAR, "Far": FAR}], truth=TRUTH),
    "long": lambda: gather([long()]),
    "long, other points": lambda: gather([long().assign(depot_lat=4.5, depot_lon=3.5)]),
    "long, no ids": lambda: gather([without_ids(long())]),
    "long, truth": lambda: gather([without_truth(long())], truth=TRUTH),
    "wide": lambda: gather([wide()]),
    "wide, no ids": lambda: gather([without_ids(wide("lat_{}", "lng_{}"))]),
    "wide, truth": lambda: gather([without_truth(wide("{}_y", "{}_x"))], truth=TRUTH),
    "wide, plain truth": lambda: gather(
        [wide().rename(columns={"true_lat": "lat", "true_lon": "lon"})]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(form):
    entries = FORMS[form]()
    near, far = lines(entries, "Near"), lines(entries, "Far")
    assert entries.names == ["Near", "Far"]
    assert entries.notices == []
    assert far["locale"].to_list() == TRUTH.locale.tolist()
    assert near["error_m"].to_list() == pytest.approx([20] * N, abs=0.05)
    assert far["outcome"][:5].to_list() == ["abstained"] * 5
    assert far["error_m"][5:].to_list() == pytest.approx([300] * (N - 5), abs=0.05)


def test_each_file_is_read_in_its_own_dialect():
    folder = EXAMPLES / "geocoders"
    paths = [folder / name for name in ("census.csv", "google.jsonl", "qgis.geojson")]
    entries = gather(paths, truth=folder / "truth.csv")
    assert entries.names == ["census", "google", "qgis"]
    assert lines(entries, "google")["outcome"].to_list().count("invalid") == 1
    assert lines(entries, "qgis")["error_m"].count() == 40


def test_a_name_before_a_table_of_several_is_its_locale():
    assert set(gather([{"NL": wide()}]).rows["locale"]) == {"NL"}


def test_a_wide_table_may_keep_a_geocoders_own_columns():
    table = wide("{} Latitude", "{} Longitude")
    table.columns = table.columns.str.replace("Near", "Geocodio")
    table[["Geocodio Accuracy Type", "Geocodio Accuracy Score"]] = ["rooftop", 1]
    assert gather([table]).names == ["Geocodio", "Far"]


def test_a_stored_audit_opens():
    folder = ROOT / "tests/stored/v1/folder"
    assert len(gather([{"a": folder, "b": folder}]).rows) == 45


@pytest.mark.parametrize("prepared", [pd.DataFrame.copy, without_ids])
def test_a_missing_line_counts_as_unanswered(prepared):
    entries = gather([{"short": prepared(NEAR[10:]), "whole": prepared(NEAR)}])
    assert lines(entries, "short")["outcome"].null_count() == 10
    assert list(map(str, entries.notices)) == [
        "Counted as unanswered, since short has no line for them: 10 rows."
    ]


@pytest.mark.parametrize("is_audited", [False, True])
def test_an_invalid_answer_keeps_its_query(is_audited):
    broken = FAR.copy()
    broken.loc[7, "resolved_lat"] = 123.0
    entries = gather(audits(broken) if is_audited else [{"Far": broken, "Near": NEAR}])
    line = lines(entries, "Far").row(7, named=True)
    assert line["outcome"] == "invalid"
    assert line["true_lat"] == TRUTH.true_lat[7]
    assert "row 8: resolved_lat" in str(entries.notices[0])


def test_a_copy_in_one_file_is_not_held_against_another():
    twice = pd.concat([NEAR, NEAR[:8]])
    entries = gather([{"a": without_ids(twice), "b": without_ids(NEAR)}])
    assert lines(entries, "b")["outcome"].to_list() == ["placed"] * N


def test_ids_that_start_again_in_each_locale_are_told_apart():
    ids = TRUTH.groupby("locale").cumcount()
    entries = gather([NEAR.assign(id=ids), FAR.assign(id=ids)[::-1]])
    assert entries.names == ["geocoder 1", "geocoder 2"]
    assert len(entries.rows) == N


def test_files_of_one_name_go_by_their_folders():
    for folder in ("a", "b"):
        Path(folder).mkdir()
        NEAR.to_csv(f"{folder}/out.csv", index=False)
    assert gather(["a/out.csv", "b/out.csv"]).names == ["a/out", "b/out"]


def test_the_truth_files_locale_outranks_a_geocoders():
    entries = gather([NEAR.assign(locale="DE"), FAR], truth=TRUTH)
    assert lines(entries, "geocoder 1")["locale"].to_list() == TRUTH.locale.tolist()


@pytest.mark.parametrize(
    "inputs",
    [[NEAR, FAR.assign(locale="FR")], [NEAR[10:], FAR.drop(columns="locale")]],
    ids=["disputed", "missing"],
)
def test_no_geocoder_decides_a_locale(inputs):
    entries = gather(inputs)
    assert set(entries.rows["locale"]) == {"all"}
    assert "not split by locale" in str(entries.notices[0])


def swapped(rows):
    return rows.assign(resolved_lat=rows.resolved_lon, resolved_lon=rows.resolved_lat)


FRENCH = NEAR.query("locale == 'FR'")


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ([NEAR], "two geocoders or more"),
        ([NEAR, FAR.assign(true_lat=FAR.true_lat + (FAR.index == 9) / 1000)], "ids 00009"),
        ([NEAR, FAR.assign(id="x" + FAR.id)], "did not answer the same queries"),
        ([{"a": NEAR}, {"a": FAR}], "Several geocoders are called a"),
        ([wide("{}.lon", "{}.lat").query("locale == 'FR'")], r"\(Near\).* swapped"),
        (
            [pd.concat([FRENCH.assign(vendor="a"), swapped(FRENCH).assign(vendor="b")])],
            r"\(b\).* swapped",
        ),
    ],
)
def test_what_would_mislead_is_refused(inputs, cause):
    with pytest.raises(GeoconfError, match=cause):
        gather(inputs)


@pytest.mark.parametrize("table", [wide(), long(), wide("{}_result_lat", "{}_result_lon")])
def test_an_audit_of_several_geocoders_points_to_the_scorecard(table):
    with pytest.raises(GeoconfError, match="geoconf scorecard"):
        geoconf.audit(table)


def suspects(geocoders, truth):
    return geoconf.scorecard(geocoders, truth=truth).suspect_labels


def mislabelled(degrees):
    return TRUTH.assign(true_lat=TRUTH.true_lat + degrees * TRUTH.index.isin([3, 40]))


@pytest.mark.parametrize("scale", [1, 100])
def test_wrong_labels_are_listed_at_any_scale(scale):
    geocoders = {name: answers(20 * scale, seed) for seed, name in enumerate("abc")}
    found = suspects(geocoders, mislabelled(0.01 * scale)).sort_values("id")
    assert found.id.tolist() == ["00003", "00040"]
    assert found.distance_m.tolist() == pytest.approx([1112 * scale] * 2, rel=0.03)
    assert found.agreed_lat.tolist() == pytest.approx(TRUTH.true_lat[[3, 40]], abs=2e-4 * scale)
    assert set(found.geocoders) == {"a, b, c"}


def test_one_service_twice_has_one_voice():
    assert suspects({"a": NEAR, "b": NEAR, "c": answers(20, 1)}, mislabelled(0.01)).empty


def test_releases_are_one_witness():
    releases = {str(seed): answers(20, seed) for seed in (1, 2, 3)}
    assert len(suspects(releases, mislabelled(0.01))) == 2
    assert geoconf.scorecard(releases, truth=mislabelled(0.01), releases=True).suspect_labels.empty


def test_a_label_with_as_much_support_is_not_listed():
    truth = mislabelled(0.01)
    against = {f"against {seed}": answers(20, seed) for seed in range(3)}
    backing = {f"for {seed}": answers(20, seed, truth) for seed in range(3, 6)}
    assert suspects(against | backing, truth).empty


def test_a_fallback_to_one_centroid_is_no_agreement():
    geocoders = {name: answers(20, seed) for seed, name in enumerate("abc")}
    for rows in geocoders.values():
        rows.loc[FRENCH.index[:6], PIN] = [47.0, 2.0]
    assert suspects(geocoders, TRUTH).empty


def test_hard_rows_with_right_labels_seldom_raise_a_doubt():
    truth = sample(3000)[["id", *TRUE]]
    rng = np.random.default_rng(99)
    errors = rng.lognormal(4, 1.3, 3000) * rng.lognormal(0, 0.6, (6, 3000))
    geocoders = {str(seed): answers(errors[seed], seed, truth) for seed in range(6)}
    assert len(suspects(geocoders, truth)) <= 3


@pytest.mark.parametrize("prepared", [pd.DataFrame.copy, without_ids])
def test_repeats_keep_their_weight_and_rows_left_out_are_counted(prepared):
    table = pd.concat([wide(), wide()[:8]], ignore_index=True)
    table.loc[20:22, TRUE] = None
    entries = gather([prepared(table)])
    assert entries.rows["is_labelled"].sum() == N + 8 - 3
    assert list(map(str, entries.notices)) == [
        "Not scored, with no true point that can be read: 3 rows."
    ]
