"""What summary.md and the map give away, read from the files themselves."""

import base64
import gzip
import json
import re
from itertools import combinations
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import shapely
from samples import ANSWER, EXAMPLES, GLOBE, sample, with_errors

import geoconf
from geoconf import limits
from geoconf.sharing.threshold import common_names, distinct_points, merged

TYPES = {"degrees": "<i4", "i4": "<i4", "f4": "<f4", "u1": "u1"}


class Page:
    def __init__(self, path="out/map.html"):
        self.html = Path(path).read_text("utf-8")
        self.panel = re.search("<aside.*</aside>", self.html, re.DOTALL)[0]
        self.text, self.data = self.html, {}
        for name, (kind, packed) in json.loads(
            re.search('id="geoconf-data">(.*?)</script>', self.html)[1]
        ).items():
            raw = gzip.decompress(base64.b64decode(packed))
            if kind in TYPES:
                self.data[name] = np.frombuffer(raw, TYPES[kind])
            else:
                self.data[name] = json.loads(raw) if kind == "json" else raw.decode().split("\0")
                self.text += raw.decode()

    @property
    def n_left_out(self):
        """Zero where the banner gives no number, as for under five."""
        stated = re.search(r"(?<!Under )\b(\d+) rows are not drawn", self.panel)
        return int(stated[1]) if stated else 0

    @property
    def points(self):
        return self.data["centerLat"] / 1e7, self.data["centerLon"] / 1e7


def markdown():
    return Path("out/summary.md").read_text("utf-8").replace("\\", "")


def shared(rows, method=None, **options):
    geoconf.audit(rows, **(method or {})).export("out", formats="html", **options)
    return Page()


def with_a_failing_value(column, value, other="Ordinary"):
    rows = sample(600, locales=["FR"])
    rows[column] = np.where(np.arange(600) % 4, other, value)
    rows.loc[rows[column] == value, ANSWER] = None
    return rows


def homes(n=200, lat=40.0, spread=0.3):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "id": [f"REC-{number:04}" for number in range(n)],
            "address": [f"{number} Elm St" for number in range(n)],
            "place_name": [f"{number // 8} Elm Street, Springfield" for number in range(n)],
            "resolved_lat": (lat + rng.uniform(0, spread, n)).round(6),
            "resolved_lon": rng.uniform(0, spread, n).round(6) - 79,
        }
    )
    return with_errors(rows, rng.lognormal(2, 1, n))


@pytest.mark.parametrize(
    ("column", "value", "named"),
    [
        ("state", "Alaska", True),
        ("County Name", "Lakes", True),
        ("postcode_area", "SW19", True),
        ("tier", "interpolated", True),
        ("customer", "Hush-hush", False),
        ("email", "ada@example.org", False),
        ("email_state", "Hush-hush", False),
        ("account_region_owner", "Hush-hush", False),
        ("admin", "Hush-hush", False),
    ],
)
def test_only_places_and_the_geocoders_values_are_named(column, value, named):
    result = geoconf.audit(with_a_failing_value(column, value))
    result.export("out", formats="html")
    assert value in repr(result)
    assert (value in markdown()) == named
    assert (value in Page().text) == named
    assert (f"--map-columns {column}" in " ".join(result.disclosure())) != named


def test_map_columns_names_a_value_in_both_files():
    page = shared(with_a_failing_value("email", "ada@example.org"), map_columns="email")
    assert "email = ada@example.org" in page.panel
    assert "email = ada@example.org" in markdown()


@pytest.mark.parametrize(("n_homes", "named"), [(4, False), (5, True)])
def test_a_name_takes_five_distinct_points_however_many_rows_it_has(n_homes, named):
    rows = sample(300, locales=["FR"], abstain=0).assign(state="Large")
    few = rows[:n_homes].assign(state="Blefuscu", locale="Lilliput")
    rows = pd.concat([rows[n_homes:], *[few] * 20]).drop(columns="id")
    result = geoconf.audit(rows, by="state")
    calibration = geoconf.audit(rows[rows.locale == "FR"], by="state").calibration
    for each in (calibration.apply(rows), result):
        each.export("out", formats="html", overwrite=True)
        assert "| FR | Large |" in markdown()
        assert ("Lilliput" in markdown()) == ("Blefuscu" in markdown()) == named
    assert ("| Lilliput | Blefuscu |" in markdown()) == named
    assert ("under 5 distinct points" in " ".join(result.disclosure())) != named


def test_points_are_counted_across_batches():
    def batch(lats):
        rows = geoconf.read(homes(len(lats)).assign(true_lat=lats, true_lon=-79.0)).whole.rows
        return distinct_points(rows.with_columns(group_name=pl.lit("night shift")))

    first = batch([40.1, 40.2, 40.3])
    assert not common_names(merged([first, batch([40.2, 40.3, 40.4])]), "group_name")
    assert common_names(merged([first, batch([40.4, 40.5])]), "group_name") == {"night shift"}


def test_a_label_is_named_only_where_every_row_shows_it():
    page = shared(with_a_failing_value("address", "Rose Cottage"))
    assert "address = Rose Cottage" in page.panel
    assert "Rose Cottage" not in markdown()


def test_a_gazetteers_columns_are_named():
    rows = sample(900, locales=["FR"], abstain=0)
    places = (
        rows[["place", "resolved_lat", "resolved_lon"]]
        .drop_duplicates()
        .set_axis(["id", "lat", "lon"], axis=1)
    )
    places["terrain"] = ["Marsh"] * 3 + ["Plain"] * 27
    rows = with_errors(
        rows, np.where(rows.place.isin(places.id[:3]), 3000, 300) + np.arange(900) / 10
    )
    rows = rows[["id", "true_lat", "true_lon"]].assign(place_id=rows.place)
    shared(geoconf.read(rows, gazetteer=places), {"by": "terrain"})
    assert "Marsh" in markdown()


def test_the_airports_findings_are_of_use():
    page = shared(EXAMPLES / "airports.csv")
    for text in (page.panel, markdown()):
        assert "Alaska" in text
        assert re.search(r"population (of|from) \d", text)


def test_ids_cells_and_paths_reach_only_the_sender(cli):
    Path("clients").mkdir()
    rows = homes().astype({"resolved_lat": str})
    rows.loc[9, "resolved_lat"] = "ask Hush-hush"
    rows.drop(columns=["true_lat", "true_lon"])[:-2].to_csv("clients/rows.csv", index=False)
    rows[["id", "true_lat", "true_lon"]][2:].to_csv("clients/truth.csv", index=False)
    run = cli(
        "audit",
        "clients/rows.csv",
        "--truth",
        "clients/truth.csv",
        "--formats",
        "html",
        "--out",
        "out",
    )
    for secret in ("REC-0000", "REC-0199", "Hush-hush", "clients/"):
        assert secret in run.said
        assert secret not in markdown()
        assert secret not in Page().panel
    assert "No true point is in the truth file for 2 rows of the input" in markdown()
    assert "map.html holds each row's exact points and its id, address, place_name" in run.said
    assert "Withheld from summary.md or the map: input paths; quoted ids and cells" in run.said


def test_paths_that_serve_as_locales_get_letters():
    for seed, folder in enumerate(("acme", "zenith")):
        Path(folder).mkdir()
        sample(60, seed).drop(columns="locale").to_csv(f"{folder}/rows.csv", index=False)
    page = shared(["acme/rows.csv", "zenith/rows.csv"], {"max_radius": "1m"})
    assert "| locale B |" in markdown()
    assert not re.search("acme/|zenith/", markdown() + page.text)


def test_groups_of_a_withheld_column_get_letters_in_tables_findings_and_notices():
    rows = sample(locales=["FR"]).assign(client=["Acme Ltd", "Zenith (UK)"] * 148 + ["Tiny Co"] * 4)
    page = shared(rows, {"by": "client"})
    assert "| FR | group A | 148 |" in markdown()
    assert "names are withheld" in markdown()
    assert "names are withheld" in page.panel
    assert not re.search("Acme|Zenith|Tiny Co", markdown() + page.text)
    applied = geoconf.audit(rows, by="client").calibration.apply(rows.assign(client="Acme Limited"))
    applied.export("out", formats="html", overwrite=True)
    assert "Acme Limited was never calibrated" in applied.notices[0]
    assert "was never calibrated" in markdown()
    assert not re.search("Acme|Zenith|Tiny Co", markdown() + Page().text)


@pytest.mark.parametrize(
    "method", [{}, {"by": "id"}, {"by": "place_name"}, {"by": "id", "max_radius": "1m"}]
)
def test_an_anonymous_map_of_homes_holds_no_home(method):
    rows = homes()
    page = shared(rows, method, map_anonymous=True)
    assert not re.search("REC-|Elm St", page.text)
    assert not {"id", "label", "error", "rowStep"} & set(page.data)
    assert set(page.data["lat"]) == {-(2**31)}
    assert page.data["weight"].min() >= 5
    assert page.n_left_out < 100
    assert 0 <= 200 - page.data["weight"].sum() - page.n_left_out < 5
    assert {group["thresholds"][0] for group in page.data["about"]["groups"]} == {None}


@pytest.mark.parametrize("lat", [0, 58, 80])
def test_anonymous_positions_are_a_kilometre_apart_however_dense_the_rows(lat):
    page = shared(homes(3000, lat, 0.08), map_anonymous=True)
    points = set(zip(*page.points, strict=True))
    assert len(points) > 5
    assert min(GLOBE.inv(a[1], a[0], b[1], b[0])[2] for a, b in combinations(points, 2)) > 1000


def test_moving_homes_within_their_cells_changes_no_position():
    rows = homes()
    middles = (np.floor(rows[["resolved_lat", "resolved_lon"]] * 64) + 0.3) / 64
    errors = np.random.default_rng(0).lognormal(2, 1, 200)
    steady = {"split": ["calibration", "test"] * 100}
    pages = [
        shared(
            geoconf.read(with_errors(each.assign(**steady), errors), columns={"split": "split"}),
            map_anonymous=True,
        ).points
        for each in (rows, rows.assign(**middles))
    ]
    assert len(pages[0][0]) > 10
    assert np.array_equal(*pages)


def test_nothing_on_an_anonymous_map_stands_for_under_five_rows():
    rows = sample(600, abstain=0)
    rows.loc[:2, "locale"] = "Lilliput"
    rows.loc[3:5, ["place", "resolved_lat"]] = "Hamlet", 10.0
    rows.loc[6:7, ANSWER] = None
    rows["state"] = ["Large"] * 596 + ["Blefuscu"] * 4
    page = shared(rows, {"by": "state", "max_radius": "1m"}, map_anonymous=True)
    assert not re.search("Lilliput|Hamlet|Blefuscu", page.text + markdown())
    assert "under 5 abstained" in page.panel
    assert "Failed:" in page.panel
    assert "Town 1" not in page.text
    assert page.data["weight"].min() >= 5
    assert 0 <= 600 - page.data["weight"].sum() - page.n_left_out < 5


def test_an_anonymous_plot_has_no_bar_for_a_few_rows():
    rows = with_errors(sample(100, locales=["FR"], abstain=0), [450] * 96 + [90_000] * 4)
    bars = [
        re.search('class="bars" d="(.*?)"', shared(rows, map_anonymous=each).panel)[1]
        for each in (False, True)
    ]
    assert [each.count("z") for each in bars] == [2, 1]


def test_an_anonymous_map_of_three_rows_is_empty_and_says_so():
    page = shared(homes(3), map_anonymous=True)
    assert len(page.data["weight"]) == 0
    assert "Under 5 rows are not drawn" in page.panel


def test_a_place_that_is_an_address_stays_out_of_findings():
    rows = homes(400, spread=0.05)
    rows.loc[:7, ["resolved_lat", "resolved_lon"]] = 45.123456, -70.123456
    result = geoconf.audit(rows)
    result.export("out", formats="html", map_anonymous=True)
    assert "0 Elm Street" in repr(result)
    assert not re.search(r"Elm St|45\.123", markdown() + Page().text)


def test_an_anonymous_table_gives_no_single_rows_error():
    rows = with_errors(sample(200, locales=["FR", "US"], abstain=0), 777)
    others = rows.index[rows.locale == "US"][1:]
    rows.loc[others, ["true_lat", "true_lon"]] = None
    rows[rows.locale == "FR"] = with_errors(rows[rows.locale == "FR"], 200)
    assert "777 m" not in shared(rows, map_anonymous=True).panel
    assert "777 m" not in markdown()


@pytest.mark.parametrize("anonymous", [False, True])
def test_an_anonymous_table_of_zones_describes_no_single_row(anonymous):
    rows = homes()
    rows.loc[0, "resolved_lat"] = 42.0
    rows.loc[1:9, "locale"] = "Sparse"
    rows.loc[2:9, ["true_lat", "true_lon"]] = None
    rows = rows.fillna({"locale": "Dense"})
    zones = gpd.GeoDataFrame({"name": ["A"]}, geometry=[shapely.box(-80, 39, -78, 41)], crs=4326)
    page = shared(rows, {"zones": zones, "coverage": 0.5}, map_anonymous=anonymous)
    for text in (markdown(), page.panel):
        assert "in a zone" in text
        assert bool(re.search(r"[|>] ?outside ?[|<]", text)) != anonymous
        assert bool(re.search(r"% of 1\b", text)) != anonymous


def test_a_map_of_counts_leads_to_a_finding_without_its_true_point(monkeypatch):
    monkeypatch.setattr(limits, "MAP_ROWS", 100)
    rows = sample(600, locales=["FR"], abstain=0)
    rows.loc[0, ["true_lat", "true_lon"]] = 51.23456, 6.54321
    findings = shared(rows).data["findings"]
    (box,) = [finding["box"] for finding in findings if "namesake" in finding["text"]]
    assert box[2:] == pytest.approx([838 / 128, 6559 / 128], abs=1e-5)
