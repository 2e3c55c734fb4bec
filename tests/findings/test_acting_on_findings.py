"""A finding leads to its place and its rows, and says what to do. The rows are synthetic."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import sample, with_errors

import geoconf

PIN = ["resolved_lat", "resolved_lon"]
TRUTH = ["true_lat", "true_lon"]
HOUSE = "7 Quince Street, Ashby"


def towns():
    return sample(6000, abstain=0.03, towns=90)


def houses(n=1500):
    """A street-level geocoder, with a pin for each row."""
    rng = np.random.default_rng(3)
    rows = pd.DataFrame({"address": [f"{at} Elm Street" for at in range(n)]})
    rows[PIN] = rng.uniform((45, 5), (46, 6), (n, 2))
    return with_errors(rows, rng.lognormal(3, 0.5, n)).assign(formatted_address=rows.address)


def with_a_default_point(rows, n):
    """The first rows lie in one village, and are all given one house 31 km north of it."""
    rows.loc[: n - 1, TRUTH] = np.random.default_rng(4).normal((45.2, 5.5), 0.01, (n, 2))
    rows.loc[: n - 1, [*PIN, "formatted_address"]] = 45.48, 5.5, HOUSE
    return rows


def with_missing_towns():
    """Three towns that the gazetteer lacks, beside one that it has."""
    rng = np.random.default_rng(5)
    names = np.repeat(["Oberau", "Niederau", "Kleinau", "Altau"], [60, 40, 25, 50])
    rows = pd.DataFrame({"asked": names, "locale": "FR"})
    rows["id"] = [f"new{at}" for at in rows.index]
    rows["true_lat"] = 60.1 + 0.25 * pd.factorize(names)[0] + rng.normal(0, 0.002, len(rows))
    rows["true_lon"] = rng.normal(3.5, 0.004, len(rows))
    rows.loc[names == "Altau", PIN] = 60.85, 3.5
    others = towns().drop(columns="population")
    others["asked"] = others.address.str.extract(r"(Town \d+)")
    # A distant namesake that does get an answer.
    others.loc[others.query("place == 'Town 0'").index[:12], "asked"] = "Kleinau"
    rows = pd.concat([others, rows], ignore_index=True)
    house = (rows.index + 1000).astype(str)
    return rows.assign(address=house + " Mill Road, " + rows.asked + ", Westmark 12345")


def test_a_finding_has_its_place_and_exactly_its_rows_in_every_file():
    rows = towns()
    moved = rows.index[rows.place == "Town 6"][:12]
    rows.loc[moved, "true_lat"] += 3
    rows["place_id"] = rows.place.str.replace("Town ", "T")
    geoconf.audit(rows).export("out", formats="gpkg,csv")
    (found,) = pd.read_csv("out/findings.csv").query("kind == 'namesake'").itertuples()
    assert (found.place_id, found.place) == ("T6", "Town 6")
    assert [found.finding_lat, found.finding_lon] == pytest.approx(list(rows.loc[moved[0], PIN]))
    assert found.advice in Path("out/summary.md").read_text()
    links = pd.read_csv("out/finding_rows.csv")
    assert list(links.row_no[links.finding_id == found.finding_id]) == list(moved + 1)
    query = (
        "SELECT row_no FROM finding_rows JOIN findings USING (finding_id) WHERE kind = 'namesake'"
    )
    with closing(sqlite3.connect("out/geoconf.gpkg")) as package:
        assert sorted(row_no for (row_no,) in package.execute(query)) == list(moved + 1)


@pytest.mark.parametrize("n", [20, 900])
def test_a_default_point_is_called_one_and_is_not_to_be_moved(n):
    result = geoconf.audit(with_a_default_point(houses(), n))
    found = result.findings.iloc[0]
    assert (found.kind, found.n_rows, found.place) == ("fallback", n, HOUSE)
    assert HOUSE in found.sentence
    assert result.layer("suggested_centroids").empty


def test_one_query_asked_many_times_is_no_fallback():
    rows = with_a_default_point(houses(), 20)
    rows.loc[:19, "address"] = "Ashby"
    assert "fallback" not in set(geoconf.audit(rows).findings.kind)


def test_queries_from_many_towns_on_one_centroid_are_a_fallback_unless_they_name_it():
    rows = towns()
    strays = rows.index[rows.place == "Town 6"][:12]
    rows.loc[strays, "true_lat"] += np.arange(3, 15)
    rows.loc[strays, "address"] = [f"{at} High Street, Village {at}" for at in strays]
    assert geoconf.audit(rows).findings.query("place == 'Town 6'").kind.tolist() == ["fallback"]
    rows.loc[strays, "address"] = [f"{at} High Street, Town 6" for at in strays]
    assert geoconf.audit(rows).findings.query("place == 'Town 6'").kind.tolist() == ["namesake"]


def test_the_geocoders_address_is_sent_on_only_when_asked_for():
    result = geoconf.audit(with_a_default_point(houses(), 20))
    result.export("out", formats="html", map_anonymous=True)
    sent = Path("out/summary.md").read_text() + Path("out/map.html").read_text()
    assert "Quince" not in sent
    _, _, distance = result.findings.sentence[0].partition(", about ")
    assert f"20 different queries, fall on one point (not named here), about {distance}" in sent
    assert "45.48" not in Path("out/summary.md").read_text()
    result.export("out", formats="html", map_columns="formatted_address")
    assert HOUSE in Path("out/summary.md").read_text()


@pytest.mark.parametrize("source", ["address", "city"])
def test_unmatched_towns_are_ranked(source):
    rows = with_missing_towns().rename(columns={"asked": "city"})
    if source == "address":
        rows = rows.drop(columns="city")
    result = geoconf.audit(rows)
    ranked = result.layer("unmatched_towns")[["town", "n_rows"]].to_numpy().tolist()
    assert ranked == [["Oberau", 60], ["Niederau", 40], ["Kleinau", 25]]
    assert "Oberau (60 rows), Niederau (40 rows) and Kleinau" in result.findings.sentence[0]
    result.export("out", formats=[])
    assert ("Oberau" in Path("out/summary.md").read_text()) == (source == "city")


def test_many_namesakes_do_not_bury_a_smaller_finding():
    rows = towns()
    for town in range(20):
        rows.loc[rows.index[rows.place == f"Town {town}"][:4], "true_lat"] += 3
    few = sample(3, abstain=0).assign(id=["a", "b", "c"], locale="NZ")
    found = geoconf.audit(pd.concat([rows, few])).findings
    assert list(found.kind[:3]) == ["namesake"] * 3
    assert "starved" in list(found.kind[:6])
    assert list(found.finding_id) == list(range(1, len(found) + 1))
    assert found.finding_lat.notna().all()


def test_a_fallback_counts_the_unlabelled_rows_on_its_pin():
    rows = with_a_default_point(houses(), 50)
    assert "no true point" not in geoconf.audit(rows).findings.sentence[0]
    rows.loc[20:79, TRUTH] = np.nan
    (found,) = geoconf.audit(rows).findings.query("kind == 'fallback'").itertuples()
    assert found.n_rows == 20
    assert found.sentence.endswith("It is also the pin of 30 rows with no true point.")


@pytest.mark.parametrize(("decimal", "blank"), [(".", ""), (",", ""), (".", "NA"), (",", "n/a")])
def test_a_range_that_misses_is_found_however_its_numbers_are_typed(decimal, blank):
    rows = houses()
    rng = np.random.default_rng(6)
    area = rng.uniform(0, 100, len(rows)).round(1)
    rows = with_errors(rows, rng.lognormal(3, 0.3, len(rows)) * np.where(area > 80, 5, 1))
    rows["area"] = [str(each).replace(".", decimal) for each in area]
    rows.loc[::40, "area"] = blank
    rows.to_csv("rows.csv", sep=";", index=False)
    result = geoconf.audit("rows.csv")
    (found,) = result.findings.query("kind == 'misses'").itertuples()
    _, edge, *above = found.value.split()
    assert (found.column, above) == ("area", ["or", "more"])
    assert float(edge) == pytest.approx(80, abs=3)
    result.export("out", formats="")
    assert "of misses have area in its highest range" in Path("out/summary.md").read_text()
