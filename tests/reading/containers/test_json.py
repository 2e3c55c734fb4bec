"""JSON records, and the replies of geocoders among them."""

import json
from pathlib import Path

import pytest

from geoconf.options import Reading
from geoconf.reading.containers.opening import open_table
from geoconf.reading.dialects import recognise

POINT = {"type": "Point", "coordinates": [2.5, 48.5]}
NOMINATIM = {"place_id": 1, "osm_type": "way", "lat": "48.5", "lon": "2.5"}


def feature(**properties):
    return {"type": "Feature", "geometry": POINT, "properties": properties}


def table_of(document):
    Path("rows.json").write_text(json.dumps(document))
    return open_table("rows.json", Reading())


@pytest.mark.parametrize(
    ("result", "geocoder"),
    [
        (NOMINATIM, "Nominatim"),
        (feature(layer="street", gid="a", id="b"), "Pelias"),
        (feature(osm_id=1, type="street"), "Photon"),
    ],
)
def test_a_bare_reply_is_one_query_of_a_known_geocoder(result, geocoder):
    table = table_of([result, result])
    assert table.first["query_no"].to_list() == [0, 0]
    assert recognise(table.columns).name == geocoder


@pytest.mark.parametrize(
    "row",
    [
        NOMINATIM | {"id": 7},
        NOMINATIM | {"true_lat": 48.0},
        feature(place_id=1, osm_type="way", **{"class": "highway"}),
        feature(name="a"),
    ],
)
def test_rows_that_look_like_a_reply_stay_rows(row):
    table = table_of([row, row])
    assert "query_no" not in table.first.columns
    assert len(table.first) == 2


def test_a_field_of_mixed_kinds_loses_nothing():
    table = table_of([{"a": {"b": 1}}, {"a": "text"}, {"a": [1]}, 7])
    assert table.first.to_dict(as_series=False) == {
        "in:a.b": [1, None, None, None],
        "in:a": [None, "text", "[1]", None],
        "problem": [None, None, None, "not a JSON object: 7"],
    }


@pytest.mark.parametrize(
    "point",
    [
        {"type": "Point", "coordinates": ["2,5", "48,5"]},
        {"x": " 2.5", "y": "48.5 "},
    ],
)
def test_a_point_typed_as_text_is_no_abstention(point):
    cells = table_of([{"pin": point}] * 2).first
    assert cells.select("in:pin_lat", "in:pin_lon").row(0) == (48.5, 2.5)


@pytest.mark.parametrize("kind", ["rooftop", ["shop", "cafe"]])
def test_a_type_beside_coordinates_need_not_be_geojson(kind):
    pin = {"type": kind, "coordinates": {"lat": 48.5, "lon": 2.5}}
    cells = table_of([{"id": 1, "pin": pin}] * 2).first
    assert cells["in:pin.coordinates.lat"].to_list() == [48.5, 48.5]
    assert "in:pin.type" in cells.columns
