"""A scorecard of sampled labels speaks for all the rows, on synthetic geocoders."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from contests import contest

import geoconf

TRUE = ["true_lat", "true_lon"]


def rivals(errors, **columns):
    """Each geocoder's rows without their true points, and those points by id."""
    rows = contest(errors, **columns)
    truth = rows.drop_duplicates("id").set_index("id")[TRUE]
    parts = rows.drop(columns=TRUE).groupby("geocoder", sort=False)
    return {name: own.drop(columns="geocoder") for name, own in parts}, truth


def labelled(rows, truth, n_rows, **options):
    sheet = geoconf.sample(rows, n_rows, **options).to_label
    sheet[TRUE] = truth.loc[sheet.id.astype(int)].to_numpy()
    return sheet


def overall(card):
    return card.table.query("locale == 'all'").set_index("geocoder")


def shy_and_bold(bold_misses=0.06):
    luck = np.random.default_rng(0).random(5000)
    shy = np.where(luck < 0.2, np.nan, 10)
    bold = np.where(luck > 1 - bold_misses, 900, 10)
    return rivals({"shy": shy, "bold": bold}, locale=np.repeat(["AA", "BB"], 2500))


@pytest.mark.parametrize("audited", [False, True])
def test_labels_of_one_geocoders_answers_cannot_make_it_the_best(audited):
    inputs, truth = shy_and_bold()
    labels = labelled(inputs["shy"], truth, 600)
    if audited:
        for name, rows in inputs.items():
            geoconf.audit(geoconf.read(rows, truth=labels)).export(name, formats="parquet")
        card = geoconf.scorecard(*inputs, within=100)
    else:
        card = geoconf.scorecard(inputs, truth=labels, within=100)
    assert card.verdict.startswith("The labels cannot tell")
    assert card.best == []
    assert overall(card).abstention["shy"] == pytest.approx(
        inputs["shy"].resolved_lat.isna().mean()
    )
    folder = card.export("card", formats="html")
    assert "sample --unanswered" in (folder / "scorecard.html").read_text("utf-8")
    assert "sample --unanswered" in (folder / "scorecard.md").read_text("utf-8")


def test_a_lead_that_no_unlabelled_row_could_undo_is_a_verdict():
    inputs, truth = shy_and_bold(bold_misses=0.6)
    labels = labelled(inputs["shy"], truth, 600)
    assert geoconf.scorecard(inputs, truth=labels, within=100).best == ["shy"]


def test_drawing_unanswered_rows_too_finds_the_best():
    inputs, truth = shy_and_bold()
    labels = labelled(inputs["shy"], truth, 600, unanswered=True)
    card = geoconf.scorecard(inputs, truth=labels, within=100)
    assert len(labels) == 600
    assert card.best == ["bold"]
    assert overall(card).within_100.tolist() == pytest.approx([0.94, 0.8], abs=0.02)


def test_a_top_up_makes_up_for_missing_unanswered_rows():
    inputs, truth = shy_and_bold()
    first = labelled(inputs["shy"], truth, 600)
    second = labelled(geoconf.read(inputs["shy"], truth=first), truth, 100, unanswered=True)
    assert inputs["shy"].resolved_lat[second.id.astype(int)].isna().sum() == 100
    assert geoconf.scorecard(inputs, truth=[first, second], within=100).best == ["bold"]


def big_and_small():
    locale = np.repeat(["AA", *"BCDEFGH"], [9000, *[150] * 7])
    luck = np.random.default_rng(1).random((2, len(locale)))
    hit_rates = np.where(locale == "AA", [[0.95], [0.6]], [[0.3], [0.97]])
    errors = np.where(luck < hit_rates, 10, 2000)
    return *rivals({"x": errors[0], "y": errors[1]}, locale=locale), errors


def test_locales_weigh_as_much_as_their_rows():
    inputs, truth, errors = big_and_small()
    card = geoconf.scorecard(inputs, truth=labelled(inputs["x"], truth, 500), within=100)
    assert card.best == ["x"]
    assert overall(card).within_100.tolist() == pytest.approx((errors < 100).mean(1), abs=0.06)
    assert overall(card).gross_share["x"] == pytest.approx((errors[0] > 100).mean(), abs=0.05)


def test_a_large_locale_with_no_label_leaves_the_verdict_open():
    inputs, truth, _ = big_and_small()
    labels = labelled(inputs["x"], truth, 500).query("locale != 'AA'")
    assert geoconf.scorecard(inputs, truth=labels).verdict.startswith("The labels cannot tell")


def test_geocoders_that_are_equal_over_all_rows_are_seldom_told_apart():
    rng = np.random.default_rng(2)
    locale = np.repeat(["AA", *"BCDE"], [1600, *[100] * 4])
    hit_rates = np.where(locale == "AA", [[0.8], [0.7]], [[0.5], [0.9]])
    drawn = np.r_[:120, 1600:2000:2]
    n_told_apart = 0
    for _ in range(25):
        errors = np.where(rng.random((2, 2000)) < hit_rates, 10, 2000)
        inputs, truth = rivals({"x": errors[0], "y": errors[1]}, locale=locale)
        card = geoconf.scorecard(inputs, truth=truth.loc[drawn].reset_index(), within=100)
        n_told_apart += len(card.best) < 2
    assert n_told_apart <= 1


def common_and_rare():
    """x is the better on the common kind of row and so overall, and y on the six rare kinds."""
    kind = np.repeat(["common", *"abcdef"], [5400, *[100] * 6])
    luck = np.random.default_rng(1).random((2, len(kind)))
    hit_rates = np.where(kind == "common", [[0.95], [0.6]], [[0.2], [0.97]])
    errors = np.where(luck < hit_rates, 10.0, 2000)
    errors[:, 5400::2] = [[2000], [np.nan]]
    return *rivals({"x": errors[0], "y": errors[1]}, kind=kind), errors


@pytest.mark.parametrize("given", ["whole", "labelled rows", "audits", "csv", "gpkg", "top-up"])
def test_groups_weigh_as_much_as_their_rows(given):
    inputs, truth, errors = common_and_rare()
    labels = labelled(inputs["x"], truth, 600, by="kind")
    if given == "labelled rows":
        inputs = {name: own[own.id.isin(labels.id.astype(int))] for name, own in inputs.items()}
    elif given == "top-up":
        more = labelled(geoconf.read(inputs["x"], truth=labels), truth, 100, by="kind")
        labels = [labels, more]
    elif given == "csv":
        labels.to_csv("labels.csv", index=False)
        labels = "labels.csv"
    elif given == "gpkg":
        points = gpd.points_from_xy(labels.true_lon, labels.true_lat, crs=4326)
        gpd.GeoDataFrame(labels, geometry=points).to_file("labels.gpkg")
        labels = "labels.gpkg"

    if given == "audits":
        for name, rows in inputs.items():
            audit = geoconf.audit(geoconf.read(rows, truth=labels), by="kind")
            audit.export(name, formats="parquet")
        card = geoconf.scorecard("y", "x", within=100)
    else:
        card = geoconf.scorecard(inputs, truth=labels, within=100)
    assert card.best == ["x"]
    assert overall(card).within_100.tolist() == pytest.approx((errors < 100).mean(1), abs=0.06)
    assert overall(card).abstention["y"] == pytest.approx(0.05, abs=0.01)
    assert "all 6,000 rows" in repr(card)


def test_a_sheet_needs_no_id_column_to_give_its_groups():
    inputs, truth, _ = common_and_rare()
    labels = labelled(inputs["x"], truth, 600, by="kind").drop(columns="id")
    card = geoconf.scorecard(inputs, truth=labels, within=100)
    assert card.best == ["x"]


def test_compare_weighs_groups_too():
    inputs, truth, errors = common_and_rare()
    inputs["x"].loc[np.isnan(errors[1]), ["resolved_lat", "resolved_lon"]] = np.nan
    labels = labelled(inputs["x"], truth, 600, by="kind")
    for name, rows in inputs.items():
        geoconf.audit(geoconf.read(rows, truth=labels), by="kind").export(name, formats="parquet")
    assert geoconf.compare("y", "x").table.verdict.tolist() == ["better"]
    assert geoconf.compare("x", "y").table.verdict.tolist() == ["worse"]


def test_a_large_group_with_no_label_leaves_the_verdict_open():
    inputs, truth, _ = common_and_rare()
    labels = labelled(inputs["x"], truth, 600, by="kind")
    labels.loc[labels.stratum_rows > 100, TRUE] = np.nan
    card = geoconf.scorecard(inputs, truth=labels, within=100)
    assert card.verdict.startswith("The labels cannot tell")
    assert "No label stands for 90.0% of the rows" in repr(card)


def test_grouped_labels_of_answers_alone_cannot_tell_until_the_unanswered_are_drawn():
    inputs, truth = shy_and_bold()
    shy = inputs["shy"].assign(kind=lambda rows: rows.id % 50 == 0)
    answers = labelled(shy, truth, 600, by="kind")
    of_all = labelled(shy, truth, 600, by="kind", unanswered=True)
    assert geoconf.scorecard(inputs, truth=answers, within=100).best == []
    assert geoconf.scorecard(inputs, truth=of_all, within=100).best == ["bold"]


def test_the_sheet_weighs_locales_where_only_labelled_rows_are_given():
    inputs, truth, _ = big_and_small()
    labels = labelled(inputs["x"], truth, 500)
    asked = {name: own[own.id.isin(labels.id.astype(int))] for name, own in inputs.items()}
    assert geoconf.scorecard(asked, truth=labels, within=100).best == ["x"]


def test_an_audits_invalid_pin_is_no_answer():
    rows = contest({"a": np.full(100, 10.0)}).drop(columns="geocoder")
    geoconf.audit(rows).export("sound", formats="csv")
    rows.loc[:9, "resolved_lat"] = 95
    geoconf.audit(rows).export("broken", formats="csv")
    line = overall(geoconf.scorecard("sound", "broken")).loc["broken"]
    assert line.abstention == pytest.approx(0.1)
    assert line.rmse_m == pytest.approx(10, abs=0.1)


def test_notes_are_sent_on_without_ids_or_paths(tmp_path):
    inputs, truth = shy_and_bold()
    stray = pd.DataFrame({"id": ["secret"], "true_lat": 1, "true_lon": 2})
    pd.concat([truth[:300].reset_index(), stray]).to_csv(tmp_path / "t.csv", index=False)
    geoconf.scorecard(inputs, truth=tmp_path / "t.csv").export("card", formats="html")
    for name in ("scorecard.html", "scorecard.md"):
        text = Path("card", name).read_text("utf-8")
        assert "found no partner" in text
        assert "secret" not in text
        assert tmp_path.name not in text.replace("\\", "")


def test_skipped_rows_are_mentioned():
    inputs, truth = shy_and_bold()
    labels = labelled(inputs["bold"], truth, 300)
    labels.loc[:9, TRUE] = np.nan
    notices = geoconf.scorecard(inputs, truth=labels).summary["notices"]
    assert any("skipped 10 drawn rows, and the shares leave them out" in each for each in notices)


def test_an_audit_with_no_record_of_its_draw_is_weighted_by_its_groups():
    inputs, truth, errors = common_and_rare()
    plain = truth.loc[np.r_[:200, 5400:6000]].reset_index()
    for name, rows in inputs.items():
        geoconf.audit(geoconf.read(rows, truth=plain), by="kind").export(name, formats="parquet")
    card = geoconf.scorecard("x", "y", within=100)
    assert overall(card).within_100.tolist() == pytest.approx((errors < 100).mean(1), abs=0.06)
