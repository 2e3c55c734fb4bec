"""Every cell, path and group name holds a canary, and none may reach an anonymous run's shared files."""

import base64
import gzip
import json
import re
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from samples import ANSWER, sample, with_errors

import geoconf

# The text in every cell and path, and the leading digits of every number.
CANARY = re.compile(r"qzx|987,?6\d\d", re.IGNORECASE)
N = 900


def canary_rows():
    """Synthetic rows with enough wrong in them to raise findings, notes and failures."""
    number = np.arange(N)
    rows = sample(N, locales=["FR", "US"], abstain=0).drop(columns="population")
    rows = with_errors(rows, np.where(number % 7, 100 + number / 9, 90_000))
    rows = rows.assign(
        id=[f"Qzx{n}" for n in number],
        address=[f"{n} Qzx Street, Qzxtown" for n in number],
        place="Qzx " + rows.place,
        state=[f"Qzxstate{n % 7}" for n in number],
        diagnosis=np.where(number < 12, "Qzxrare", np.where(number % 2, "Qzxodd", "Qzxeven")),
        income=987_600 + number % 100,
        tier=np.where(number % 3, "rooftop", "street"),
    )
    rows.loc[rows.state == "Qzxstate3", ANSWER] = None
    rows = rows.astype({"true_lat": object})
    rows.loc[20, "true_lat"] = "ask Qzx"
    return rows


def fixes(n, n_stray):
    """Offsets in degrees of a home's GPS fixes: tens of metres, and a few of about a kilometre."""
    spread = np.where(np.arange(n) < n_stray, 0.01, 0.0001)
    return np.random.default_rng(0).normal(0, spread, (2, n)).T


@pytest.mark.parametrize("n_stray", [0, 6])
def test_a_home_whose_every_visit_has_its_own_gps_fix_is_not_named(n_stray):
    rows = sample(400, locales=["FR"], abstain=0)
    visits = rows.iloc[[0] * 40].assign(id=range(1000, 1040), place="7 Qzx Street", place_id=None)
    visits["resolved_lat"] += 2
    visits[["true_lat", "true_lon"]] += fixes(40, n_stray)
    result = geoconf.audit(pd.concat([rows, visits]))
    assert "Qzx" in " ".join(result.findings.sentence)
    out = result.export("out", formats="html")
    for name in ("report.html", "summary.md"):
        assert not CANARY.search((out / name).read_text("utf-8"))


@pytest.mark.parametrize("n_stray", [0, 6])
def test_a_group_that_is_one_much_visited_home_is_not_named(n_stray):
    rows = sample(400, locales=["FR"], abstain=0).assign(place="Bigtown", place_id=None)
    visits = rows.iloc[[0] * 60].assign(id=range(1000, 1060), place="7 Qzx Street")
    # The fixes straddle the corner of four squares, and the pin of the unlabelled visits is in a fifth.
    visits[["true_lat", "true_lon"]] = np.array([47, 3]) + fixes(60, n_stray)
    visits[["resolved_lat", "resolved_lon"]] = 47.01, 3.01
    visits.iloc[50:, visits.columns.get_indexer(["true_lat", "true_lon"])] = np.nan
    rows = pd.concat([rows, visits])
    result = geoconf.audit(rows, by="place")
    assert "7 Qzx Street" in set(result.radii.group_name)
    audited = result.export("audited", formats="html")
    applied = result.calibration.apply(rows).export("applied", formats="html")
    for path in (audited / "report.html", audited / "summary.md", applied / "summary.md"):
        text = path.read_text("utf-8")
        assert "Bigtown" in text
        assert not CANARY.search(text)


def saved(rows, name):
    path = Path("Qzxclients", name)
    path.parent.mkdir(exist_ok=True)
    rows.to_csv(path, index=False)
    return path


def polygons():
    """A square round each town."""
    pins = canary_rows().dropna(subset="resolved_lat").drop_duplicates("resolved_lat")
    squares = shapely.buffer(
        shapely.points(pins.resolved_lon, pins.resolved_lat), 0.003, cap_style="square"
    )
    names = [f"Qzxzone{n}" for n in range(len(pins))]
    gpd.GeoDataFrame({"name": names}, geometry=squares, crs=4326).to_file("Qzx.gpkg")
    return "Qzx.gpkg"


def text_of(path):
    """A file's text, with a map's packed columns of text unpacked."""
    text = Path(path).read_text("utf-8")
    if packed := re.search('id="geoconf-data">(.*?)</script>', text):
        text = text.replace(packed[1], "")
        for _, column in json.loads(packed[1]).values():
            text += gzip.decompress(base64.b64decode(column)).decode("latin-1")
    # Scripts and images in base64 hold every short run of letters by chance.
    return re.sub(r"[A-Za-z0-9+/]{200,}", "", text)


def leaks(*paths):
    texts = map(text_of, paths)
    return [
        text[max(0, hit.start() - 80) : hit.end() + 20]
        for text in texts
        for hit in CANARY.finditer(text)
    ]


def assert_anonymous(result, has_large_groups=True):
    result.export("out", formats="html", map_anonymous=True, overwrite=True)
    assert leaks("out/summary.json")
    assert leaks("out/summary.md", "out/map.html") == []
    if result.summary["job"] == "audit":
        assert leaks("out/report.html") == []
        assert "FR" in text_of("out/report.html")
    assert "FR" in text_of("out/summary.md")
    assert ("| FR |" in text_of("out/summary.md")) == has_large_groups


@pytest.mark.parametrize(
    "options",
    [
        dict,
        lambda: {"by": "state"},
        lambda: {"by": "id"},
        lambda: {"bin": "income:3"},
        lambda: {"by": "diagnosis", "boundaries": polygons()},
        lambda: {"by": "diagnosis", "zones": polygons()},
    ],
    ids=["tiers", "by-state", "by-id", "bin", "boundaries", "zones"],
)
def test_no_canary_leaves_an_anonymous_audit_or_apply(options):
    rows = canary_rows()
    gates = {"max_radius": "1m", "max_abstention": "1%"}
    method = options()
    layers = {name: method[name] for name in ("boundaries", "zones") if name in method}
    result = geoconf.audit(saved(rows, "Qzxrows.csv"), **method, **gates)
    # A group of one row gets no line in an anonymous table.
    has_large_groups = method.get("by") != "id"
    assert_anonymous(result, has_large_groups)
    assert "Abstention is over 1% in FR" in text_of("out/summary.md")
    drifted = rows.replace({"Qzxodd": "Qzxnew", "Qzxstate1": "Qzxnew"})
    drifted["resolved_lat"] += 1
    applied = result.calibration.apply(saved(drifted, "Qzxbatch.csv"), **layers, **gates)
    assert_anonymous(applied, has_large_groups)


def test_no_canary_leaves_with_labels_that_are_unlike_the_other_rows():
    rows = canary_rows()
    labelled = rows[(rows.diagnosis != "Qzxodd") & (rows.state != "Qzxstate2")]
    truth = saved(labelled[["id", "true_lat", "true_lon"]], "Qzxtruth.csv")
    answers = saved(rows.drop(columns=["true_lat", "true_lon"])[2:], "Qzxrows.csv")
    assert_anonymous(geoconf.audit(geoconf.read(answers, truth=truth)))


def test_a_private_group_stays_out_of_an_ordinary_run_too():
    result = geoconf.audit(canary_rows(), by="diagnosis", boundaries=polygons(), max_radius="1m")
    result.export("out", formats="html")
    assert "Qzxrare" in text_of("out/summary.json")
    for name in ("out/summary.md", "out/map.html", "out/report.html"):
        assert not re.search("Qzx(odd|even|rare)", text_of(name))
    assert not re.search(r"Qzx\d|Qzx Street", text_of("out/report.html"))


def test_an_anonymous_run_names_tiers_and_the_columns_that_were_asked_for():
    result = geoconf.audit(canary_rows(), by="state")
    result.export("out", formats="html", map_anonymous=True, map_columns="state")
    for name in ("out/summary.md", "out/map.html"):
        text = text_of(name)
        assert "rooftop / Qzxstate1" in text
        assert not CANARY.search(text.replace("Qzxstate", ""))


@pytest.mark.parametrize("over", ["income", "income:quantile"])
def test_no_canary_leaves_a_sweep(over):
    geoconf.sweep(saved(canary_rows(), "rows.csv"), over, max_bins=3).export("out")
    assert leaks("out/sweep.html") == []


def test_every_anonymous_file_says_that_the_truth_copies_the_pins():
    rows = sample(300, locales=["FR"], abstain=0)
    rows.loc[:150, ["true_lat", "true_lon"]] = rows[["resolved_lat", "resolved_lon"]].values[:151]
    out = geoconf.audit(rows).export("out", formats="html", map_anonymous=True)
    for name in ("report.html", "map.html", "summary.md"):
        assert "Do not rely on that" in (out / name).read_text("utf-8")


def test_an_anonymous_summary_describes_no_single_row():
    rows = sample(300, locales=["FR"], abstain=0)
    rows.loc[0, "true_lat"] += 3
    rows.loc[1:2, "locale"] = "LI"
    result = geoconf.audit(rows)
    for anonymous in (False, True):
        out = result.export(f"out{anonymous}", formats=[], map_anonymous=anonymous)
        text = (out / "summary.md").read_text("utf-8")
        assert ("km away" in text, "| locale B" in text) == (not anonymous, not anonymous)
