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


def in_turn():
    """Each query's first candidate, and then its second."""
    return ranked().sort_values(["id", "rank"]).reset_index(drop=True)


def blank_below_the_first(lines):
    query_columns = [name for name in lines if not name.startswith(("resolved", "rank"))]
    return lines.assign(**{name: lines[name].where(lines["rank"] == 1) for name in query_columns})


@pytest.mark.parametrize("columns", [None, {"rank": "rank"}])
@pytest.mark.parametrize(
    "lines",
    [
        lambda: in_turn().drop(columns=["id", "address"]),
        lambda: in_turn().assign(id=range(110), address=range(110)),
        lambda: ranked().rename(columns={"id": "case"}).drop(columns="address"),
        lambda: blank_below_the_first(in_turn()),
    ],
)
def test_ranked_lines_that_share_no_id_are_one_row(lines, columns):
    result = geoconf.audit(geoconf.read(lines(), columns=columns))
    assert sorted(result.placed.error_m) == sorted(geoconf.audit(answers()).placed.error_m)


def test_ranked_lines_that_cannot_be_told_apart_are_refused():
    lines = ranked().drop(columns=["id", "address"])
    with pytest.raises(geoconf.GeoconfError, match="which lines answer one query"):
        geoconf.read(pd.concat([lines, moved(lines)]))


def test_a_rank_among_separate_places_folds_nothing():
    places = answers().assign(rank=[1, 2, 3, 4] * 20)
    assert len(geoconf.read(places).whole.rows) == 80
    assert len(geoconf.read(places.drop(columns=TRUE)).whole.rows) == 80


def test_a_shared_code_corrects_a_counter_that_is_partly_out_of_step():
    rows = answers().assign(id=range(80), site=[f"S{n}" for n in range(80)])
    truth = rows[["id", "site", *TRUE]].assign(id=[*range(74), *range(79, 73, -1)])
    result = geoconf.audit(geoconf.read(rows.drop(columns=TRUE), truth=truth))
    assert result.placed.error_m.tolist() == geoconf.audit(rows).placed.error_m.tolist()


def test_a_code_that_the_geocoder_returned_does_not_hide_its_mistakes():
    rows = answers().assign(id=range(80), site=[f"S{n}" for n in range(80)])
    truth = rows[["id", "site", *TRUE]].copy()
    returned = ["site", "resolved_lat", "resolved_lon"]
    rows.loc[:5, returned] = rows.loc[10:15, returned].to_numpy()
    result = geoconf.audit(geoconf.read(rows.drop(columns=TRUE), truth=truth))
    assert result.placed.error_m.tolist() == geoconf.audit(rows).placed.error_m.tolist()
