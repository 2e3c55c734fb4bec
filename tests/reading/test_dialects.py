"""Each geocoder, read from its sample."""

import json
from pathlib import Path

import pytest
from samples import EXAMPLES

import geoconf
from geoconf.reading.dialects import DIALECTS

SAMPLES = EXAMPLES / "geocoders"
# The file, its geocoder, the reasons of its two failed rows, and its tiers.
GEOCODERS = [
    ("census.csv", "US Census batch", ["no_match", "tie"], {"Exact", "Non_Exact"}),
    ("ban.csv", "BAN (addok)", ["no_match"], {"housenumber", "street"}),
    ("geocodio.csv", "Geocodio", ["zero_point"] * 2, {"rooftop", "street_center"}),
    ("arcgis.csv", "ArcGIS", ["no_match"] * 2, {"PointAddress", "StreetName"}),
    ("arcgis.json", "ArcGIS", ["no_match"] * 2, {"PointAddress", "StreetName"}),
    ("nominatim.jsonl", "Nominatim", ["no_match"] * 2, {"building", "road"}),
    ("pelias.jsonl", "Pelias", ["no_match"] * 2, {"address", "street"}),
    ("photon.jsonl", "Photon", ["no_match"] * 2, {"house", "street"}),
    ("google.jsonl", "Google", ["no_match"], {"ROOFTOP", "APPROXIMATE"}),
    ("opencage.jsonl", "OpenCage", ["no_match"], {"building", "road"}),
    ("here.jsonl", "HERE", ["no_match"], {"houseNumber", "street"}),
    ("tomtom.jsonl", "TomTom or Azure Maps", ["no_match"], {"Point Address", "Street"}),
    ("azure.jsonl", "Azure Maps GeoJSON", ["no_match"], {"Address", "RoadBlock"}),
    ("bing.jsonl", "Bing", ["no_match"], {"Address", "RoadBlock"}),
    ("mapbox-v5.jsonl", "Mapbox v5", ["no_match"], {"address", "place"}),
    ("mapbox-v6.jsonl", "Mapbox v6", ["no_match"], {"address", "street"}),
    ("geoapify.jsonl", "Geoapify", ["no_match"], {"building", "street"}),
    ("amazon.jsonl", "Amazon Location", ["no_match"], {"PointAddress", "Street"}),
    ("google-v4.jsonl", "Google v4", ["no_match"], {"ROOFTOP", "APPROXIMATE"}),
    ("geocodio-json.jsonl", "Geocodio JSON", ["no_match"], {"rooftop", "street_center"}),
    ("census-json.jsonl", "US Census JSON", ["no_match"], None),
    ("geocodejson.jsonl", "Nominatim geocodejson", ["no_match"], {"house", "street"}),
    ("ban-geojson.jsonl", "BAN GeoJSON", ["no_match"], {"housenumber", "street"}),
    ("qgis.geojson", "QGIS batch Nominatim", ["no_match"] * 2, {"building", "highway"}),
    ("geopandas.geojson", "geopandas.tools.geocode", ["blank_point"] * 2, None),
    ("tidygeocoder.csv", "tidygeocoder", ["failure_value"] * 2, None),
    (
        "tidygeocoder-census.csv",
        "tidygeocoder (US Census)",
        ["no_match", "tie"],
        {"Exact", "Non_Exact"},
    ),
    (
        "tidygeocoder-geoapify.csv",
        "tidygeocoder (Geoapify)",
        ["failure_value"] * 2,
        {"building", "street"},
    ),
]


@pytest.mark.parametrize(("name", "geocoder", "reasons", "tiers"), GEOCODERS)
def test_each_geocoder_is_recognised(name, geocoder, reasons, tiers):
    rows = geoconf.read(SAMPLES / name, truth=SAMPLES / "truth.csv")
    result = geoconf.audit(rows)
    assert f"{geocoder} output" in rows.descriptions[0]
    assert result.placed.error_m.tolist() == pytest.approx(range(10, 401, 10), abs=0.01)
    assert result.abstained.reason.tolist() == reasons
    assert set(result.radii.locale) == {"all"}
    assert len(result.invalid) == 2 - len(reasons)
    assert all(reason.startswith("service_error: ") for reason in result.invalid.reason)
    if tiers:
        assert set(geoconf.audit(rows, by="tier").placed.group_name) == tiers


def test_every_geocoder_has_a_sample():
    assert {dialect.name for dialect in DIALECTS} == {
        "resolver dump",
        *(geocoder for _, geocoder, *_ in GEOCODERS),
    }


def test_census_output_that_starts_with_a_failure_or_was_padded():
    lines = (SAMPLES / "census.csv").read_text().splitlines()[::-1]
    Path("short.csv").write_text("\n".join(lines))
    Path("padded.csv").write_text(
        "\n".join(line + "," * 5 * (line.count(",") == 2) for line in lines)
    )
    Path("odd.csv").write_text("\n".join([lines[0].replace("Tie", "Tie."), *lines[1:]]))
    for name in ("short.csv", "padded.csv", "odd.csv"):
        assert geoconf.inspect(name).summary["outcomes"] == {"placed": 40, "abstained": 2}


def test_one_response_is_one_row_and_its_results_are_candidates():
    for name in ("pelias", "nominatim", "opencage"):
        first = json.loads((SAMPLES / f"{name}.jsonl").read_text().splitlines()[0])
        Path("one.json").write_text(json.dumps(first["response"], indent=1))
        assert geoconf.inspect("one.json").summary["outcomes"] == {"placed": 1}
    rows = geoconf.read(SAMPLES / "pelias.jsonl", truth=SAMPLES / "truth.csv")
    assert set(geoconf.audit(rows, candidates=2).placed.n_candidates) == {2}
