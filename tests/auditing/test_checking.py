"""What checking the widest gaps buys, on synthetic rows."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import sample, with_errors

import geoconf
from geoconf.auditing.checking import measure_checking
from geoconf.model.fields import TRUE
from geoconf.units import distance_text


def table(gaps, errors, weights=1.0):
    rows = pl.DataFrame({"gap_m": gaps, "error_m": errors}, nan_to_null=True)
    return rows.with_columns(
        (pl.row_index() / 1e5).alias(TRUE.lat),
        pl.lit(0.0).alias(TRUE.lon),
        weight=pl.Series(np.broadcast_to(weights, len(rows)).copy()),
        outcome=pl.lit("placed"),
        locale=pl.lit("FR"),
        group_name=pl.lit("all"),
    )


def two_geocoders(rng, n, shared=0.3):
    """Gaps and errors, where the second geocoder repeats this share of the first one's mistakes."""
    near = rng.normal(0, 8, (2, n, 2))
    far = rng.normal(0, 600, (2, n, 2)) * (rng.random((2, n, 1)) < [[[0.16]], [[0.02]]])
    far[1] = np.where(rng.random((n, 1)) < shared, far[0], far[1])
    first, second = near + far
    return np.hypot(*(first - second).T), np.hypot(*first.T)


def recall(gaps, errors, distance):
    return (gaps[errors > distance] > distance).mean()


@pytest.mark.parametrize("is_stratified", [False, True])
def test_a_hundred_labels_measure_what_new_rows_get(is_stratified):
    rng = np.random.default_rng(1)
    gaps, errors = two_geocoders(rng, 50_000)
    chances = np.where(is_stratified & (gaps > 100), 3.0, 1.0)
    said, true, holds, share_errors = [], [], [], []
    for drawn in rng.choice(len(gaps), (250, 100), p=chances / chances.sum()):
        found = measure_checking(table(gaps[drawn], errors[drawn], 1 / chances[drawn]))
        if found:
            said.append(found.share_caught)
            true.append(recall(gaps, errors, found.distance_m))
            holds.append(found.caught_low <= true[-1] <= found.caught_high)
            share_errors.append(found.share_checked - (gaps > found.distance_m).mean())
    assert len(said) > 225
    assert np.mean(said) == pytest.approx(np.mean(true), abs=0.04)
    assert np.mean(holds) > 0.93
    assert abs(np.mean(share_errors)) < 0.02


def test_a_gap_that_tells_nothing_catches_only_its_share():
    rng = np.random.default_rng(2)
    gaps, errors = two_geocoders(rng, 20_000, shared=0)
    assert measure_checking(table(gaps, errors)).share_caught > 0.95
    blind = measure_checking(table(rng.permutation(gaps), errors))
    assert blind.share_caught == pytest.approx(blind.share_checked, abs=0.03)


def test_no_error_moves_the_share_or_the_distance():
    rng = np.random.default_rng(3)
    gaps, errors = two_geocoders(rng, 300)
    one = measure_checking(table(gaps, errors))
    other = measure_checking(table(gaps, 7 * rng.permutation(errors)))
    assert (one.distance_m, one.share_checked) == (other.distance_m, other.share_checked)


def test_a_row_with_no_second_pin_is_not_caught():
    gaps = [5.0] * 86 + [130.0] * 12 + [np.nan] * 2
    errors = [5.0] * 90 + [400.0] * 10
    assert str(measure_checking(table(np.array(gaps), errors)).notice) == (
        "Checking the 12% of all answers with the widest gap to the second opinion (over 100 m) "
        "would catch about 80% of the errors over 100 m. "
        "That rests on 10 errors of that size in the labels, so it could be 44% to 98%."
    )


def test_a_thinly_labelled_group_counts_for_all_its_rows():
    gaps, errors = two_geocoders(np.random.default_rng(4), 20_000, shared=0)
    gaps[8000:] = np.nan
    rows = table(gaps, errors).with_columns(group_name=pl.col("gap_m").is_null().cast(pl.String))

    def labelled_up_to(last):
        return rows.with_columns(pl.when(pl.row_index() < last).then("error_m"))

    found = measure_checking(labelled_up_to(9000))
    assert found.share_caught == pytest.approx(recall(gaps, errors, found.distance_m), abs=0.05)
    assert not measure_checking(labelled_up_to(8000))


def test_too_few_errors_say_nothing():
    gaps = [5.0] * 80 + [130.0] * 20
    four = table(gaps, [5.0] * 96 + [400.0] * 4)
    ten = table(gaps, [5.0] * 90 + [400.0] * 10)
    assert measure_checking(ten)
    assert not measure_checking(four)
    assert not measure_checking(ten.with_columns(pl.lit(1.0).alias(TRUE.lat)))
    assert not measure_checking(ten.with_columns(weight=pl.Series([1.0] * 99 + [15.0])))
    assert not measure_checking(ten.with_columns(gap_m=0.0))
    assert not measure_checking(ten.with_columns(gap_m=pl.lit(None, pl.Float64)))


def audited():
    """A hundred labels, a fifth of them far off, with a second geocoder that is always near."""
    errors = np.r_[np.linspace(5, 20, 80), np.linspace(340, 480, 20)]
    rows = with_errors(sample(100, locales=["FR"], abstain=0), errors)
    second = rows[["id"]].assign(resolved_lat=rows.true_lat + 3e-5, resolved_lon=rows.true_lon)
    return geoconf.audit(rows, second_opinion=second)


def texts_of(result):
    """What the terminal, summary.md and report.html say."""
    result.export("out", formats="html")
    files = [Path("out", name).read_text("utf-8") for name in ("summary.md", "report.html")]
    return [" ".join(text.split()) for text in (repr(result), *files)]


def test_every_report_says_what_checking_buys_though_no_row_tests():
    result = audited()
    assert "test" not in set(result.placed["split"])
    for text in texts_of(result):
        assert "would catch about" in text
        assert "of the errors over 400 m" in text


def test_the_answer_is_for_the_rows_with_a_second_opinion():
    rows = sample(120, locales=["FR"], abstain=0)
    second = rows[["id"]].assign(resolved_lat=rows.true_lat + 1e-3, resolved_lon=rows.true_lon)
    said = repr(geoconf.audit(rows, second_opinion=second[:100]))
    assert "9 in 10 of the 100 answers with a second opinion are" in said


def test_apply_says_that_the_typical_radius_is_the_audits():
    rows = sample(100, locales=["FR"], abstain=0)[["id", "locale", "resolved_lat", "resolved_lon"]]
    second = rows.assign(resolved_lat=rows.resolved_lat + np.linspace(0.01, 0.02, 100))
    said = " ".join(repr(audited().calibration.apply(rows, second_opinion=second)).split())
    assert "In the audit a row's radius was typically" in said
    assert "typical in audit" in said


def test_every_report_has_the_typical_the_mean_and_the_largest_radius():
    result = audited()
    radii = result.placed["radius_m"]
    typical, mean, largest = map(
        distance_text, [radii.quantile(0.5, "lower"), radii.mean(), radii.max()]
    )
    terminal, markdown, html = texts_of(result)
    for text in (terminal, markdown, html):
        assert f"typically {typical}, but averages {mean} and reaches {largest}." in text
    assert f"{typical} {mean} {largest}" in terminal
    assert f"| {mean} | {largest} |" in markdown
    assert f"<td>{mean}</td><td>{largest}</td>" in html
