"""What counts as evidence for trust: of which rows, how often, at what limit and on what layer."""

import numpy as np
import pandas as pd
import pytest
import shapely
from zoned import grid, layer_of, rows_at, scattered, unlabelled

import geoconf

ZONES = grid()


def trusted(result):
    return result.placed.zone_status == "trusted"


def tiered():
    """One row in 25 is of a tier that is always in the wrong zone."""
    rows = scattered(1500, error_m=100).assign(tier="roof")
    is_city = rows.index % 25 == 0
    rows.loc[is_city, "tier"] = "city"
    rows.loc[is_city, "true_lon"] += 0.3
    return rows


@pytest.mark.parametrize(
    ("column", "options"), [("tier", {}), ("tier", {"flat": True}), ("feed", {"by": "feed"})]
)
def test_a_bad_tier_or_group_does_not_hide_among_good_ones(column, options, tmp_path):
    rows = tiered().rename(columns={"tier": column})
    audit = geoconf.audit(rows, zones=ZONES, **options)
    out = audit.export(tmp_path / "out", formats="parquet")
    new = unlabelled(rows).assign(**{column: rows[column].str.upper()})
    applied = geoconf.Calibration.load(out).apply(new, zones=ZONES)
    for result in (audit, applied):
        shares = trusted(result).groupby(rows[column]).mean()
        assert shares["city"] == 0
        assert shares["roof"] > 0.9
    assert geoconf.verify(out).failures == []


def test_the_summary_withholds_the_names_of_groups(tmp_path):
    rows = tiered().rename(columns={"tier": "feed"})
    out = geoconf.audit(rows, zones=ZONES, by="feed").export(tmp_path / "out", formats=[])
    assert "roof" not in (out / "summary.md").read_text()


def test_new_rows_without_the_audits_tier_are_doubtful():
    calibration = geoconf.audit(tiered(), zones=ZONES, flat=True).calibration
    result = calibration.apply(unlabelled(tiered()), zones=ZONES)
    assert not trusted(result).any()
    assert any("these rows have no tier" in notice for notice in result.notices)


def test_a_pool_of_groups_earns_no_trust():
    rows = scattered(400, error_m=50).assign(feed=np.arange(400) % 100)
    result = geoconf.audit(rows, zones=ZONES, by="feed", pool_small=True)
    assert not trusted(result).any()
    assert "pooled" in result.details()


def with_ids(*parts):
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(id=rows.index)


def test_one_pair_of_points_under_many_ids_is_one_label():
    result = geoconf.audit(with_ids(*[scattered(25, error_m=1)] * 40), zones=ZONES)
    assert not trusted(result).any()
    assert result.summary["zones"]["classes"][0]["labels_needed"] == 29 - 25


def test_a_wrong_pair_weighs_as_often_as_it_occurs():
    pins = np.random.default_rng(0).uniform(1.12, 1.13, (100, 2))
    right = rows_at(pins, pins + 0.001)
    wrong = rows_at([[1.125, 1.125]], [[1.6, 1.6]])
    assert trusted(geoconf.audit(with_ids(right, wrong), zones=ZONES))[:100].all()
    assert not trusted(geoconf.audit(with_ids(right, *[wrong] * 50), zones=ZONES)).any()


@pytest.mark.parametrize("limit", ["1%", "30%"])
def test_apply_at_another_limit_trusts_what_an_audit_at_it_would(limit, tmp_path):
    rows = scattered(2000, error_m=2500)
    audit = geoconf.audit(rows, zones=ZONES)
    result = audit.calibration.apply(rows, zones=ZONES, zone_error=limit)
    expected = trusted(geoconf.audit(rows, zones=ZONES, zone_error=limit))
    assert trusted(result).equals(expected)
    assert not trusted(audit).equals(expected)
    assert geoconf.verify(result.export(tmp_path / "out", formats="parquet")).failures == []


def moved(rows, degrees):
    return rows.assign(resolved_lon=rows.resolved_lon + degrees, true_lon=rows.true_lon + degrees)


@pytest.mark.parametrize("kind", ["zones", "boundaries"])
def test_a_layer_far_from_every_row_is_refused(kind):
    with pytest.raises(geoconf.GeoconfError, match=f"--{kind} .* nowhere near .* UTM zone"):
        geoconf.audit(moved(scattered(100), 6), **{kind: ZONES})


def test_a_stray_row_does_not_excuse_swapped_axes():
    swapped = layer_of([shapely.box(1, 31, 2, 32)])
    rows = pd.concat([moved(scattered(100), 30), rows_at([[1.5, 31.5]], [[1.5, 31.6]])])
    with pytest.raises(geoconf.GeoconfError, match="swapped"):
        geoconf.audit(rows, zones=swapped)


def test_a_layer_beside_the_rows_or_near_only_a_few_is_taken():
    across_the_antimeridian = layer_of([shapely.box(-180, 1, -179, 2)])
    beside = geoconf.audit(moved(scattered(100), 177.8), zones=across_the_antimeridian)
    assert beside.placed.zone.isna().all()
    few = geoconf.audit(pd.concat([moved(scattered(500), 30), scattered(1)]), zones=ZONES)
    assert few.placed.zone.count() == 1


@pytest.mark.parametrize("original", [2056, 4326])
@pytest.mark.parametrize("copy_is_audited", [False, True])
def test_a_copy_on_another_datum_is_the_same_layer(original, copy_is_audited):
    discs = shapely.buffer(shapely.points([7.3, 7.7], 47), 0.2, quad_segs=1000)
    layer = layer_of(discs).to_crs(original)
    copy = layer.to_crs(4326 if original == 2056 else 2056)
    audited, given = (copy, layer) if copy_is_audited else (layer, copy)
    pins = np.random.default_rng(0).uniform([7.2, 46.9], [7.8, 47.1], (60, 2))
    rows = rows_at(pins, pins + 0.001)
    audit = geoconf.audit(rows, zones=audited)
    assert audit.calibration.apply(rows, zones=given).zones.equals(audit.zones)
    with pytest.raises(geoconf.GeoconfError, match="another layer"):
        audit.calibration.apply(rows, zones=given.set_geometry(given.scale(1.001)))


def test_verify_reads_regions_with_holes_of_unlike_sizes(tmp_path):
    square = shapely.box(1.011, 1.0004, 1.012, 1.0008)
    disc = shapely.Point(0.988, 1.0006).buffer(0.0002)
    town = shapely.box(0.97, 0.999, 1.03, 1.001) - square - disc
    truths = np.random.default_rng(0).uniform([0.98, 0.9995], [1.02, 1], (600, 2))
    result = geoconf.audit(rows_at(np.ones((600, 2)), truths), boundaries=layer_of([town]))
    assert result.circles.explode().count_interior_rings().max() == 2
    assert geoconf.verify(result.export(tmp_path / "out", formats="gpkg")).failures == []
