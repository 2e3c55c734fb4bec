"""Lines that share an id: ranked candidates, and long tables of several geocoders."""

import pandas as pd
import pytest
from samples import radii_of, sample

import geoconf

TRUE = ["true_lat", "true_lon"]


def answers():
    return sample(80, locales=["FR"], abstain=0)


def moved(rows, degrees=2):
    return rows.assign(resolved_lat=rows.resolved_lat + degrees)


def ranked(name="rank", first=1):
    best = answers()
    return pd.concat([moved(best[:30]).assign(**{name: first + 1}), best.assign(**{name: first})])


def long_table(name="geocoder"):
    near = answers()
    return pd.concat([near.assign(**{name: "near"}), moved(near).assign(**{name: "far"})])


@pytest.mark.parametrize(("name", "first"), [("rank", 1), ("Candidate Rank", 0)])
def test_ranks_are_found_with_no_flag(name, first):
    expected = geoconf.audit(answers())
    result = geoconf.audit(ranked(name, first))
    assert sorted(result.placed.error_m) == sorted(expected.placed.error_m)
    applied = expected.calibration.apply(ranked(name, first).drop(columns=TRUE))
    assert sorted(applied.placed.resolved_lat) == sorted(answers().resolved_lat)


def test_ranks_go_with_the_querys_id_and_not_a_counter_of_lines():
    lines = ranked().rename(columns={"id": "query_id"}).assign(id=range(110))
    assert len(geoconf.audit(lines).placed) == 80


def test_a_rank_that_ranks_no_lines_is_an_ordinary_column():
    assert not geoconf.read(answers().assign(rank=range(80))).source.ranked


@pytest.mark.parametrize("dropped", [["rank"], ["rank", "id"]])
def test_rival_pins_with_no_rank_are_refused(dropped):
    lines = ranked().drop(columns=dropped)
    with pytest.raises(geoconf.GeoconfError, match=r"not independent rows.*--column rank=NAME"):
        geoconf.audit(lines)
    with pytest.raises(geoconf.GeoconfError, match="not independent rows"):
        geoconf.audit(answers()).calibration.apply(lines)


def test_rival_pins_in_two_files_of_one_locale_are_refused():
    with pytest.raises(geoconf.GeoconfError, match="not independent rows"):
        geoconf.read(answers(), moved(answers()))


@pytest.mark.parametrize("name", ["geocoder", "Provider", "engine"])
def test_a_long_table_gives_each_geocoder_its_radius(name):
    rows = geoconf.read(long_table(name).drop(columns=TRUE), truth=answers()[["id", *TRUE]])
    radii = radii_of(geoconf.audit(rows, by="geocoder"))
    assert radii["FR", "near", 0.9] < 5_000
    assert radii["FR", "far", 0.9] == pytest.approx(222_390, rel=0.01)
    with pytest.raises(geoconf.GeoconfError, match=rf"\(far, near\).*--by {name}"):
        geoconf.audit(rows)
    with pytest.raises(geoconf.GeoconfError, match="several geocoders"):
        geoconf.sweep(rows, over="population")


def test_a_long_table_can_be_ranked_too():
    lines = pd.concat([ranked().assign(tool="a"), ranked().assign(tool="b")])
    result = geoconf.audit(geoconf.read(lines, columns={"geocoder": "tool"}), by="tool")
    assert len(result.placed) == 160
    assert result.placed.error_m.max() < 10_000


def test_geocoders_that_share_out_the_queries_get_a_notice(cli):
    answers().assign(service=["a", "b"] * 40).to_csv("cascade.csv", index=False)
    run = cli("audit", "cascade.csv", "--formats", "csv")
    assert run.code == 0
    assert "pass --by service" in run.said
