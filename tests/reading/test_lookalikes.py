"""Cells and columns that look like a point, or like the geocoder's own, and are not."""

import pandas as pd
import pytest

import geoconf
from geoconf import GeoconfError


def read(cells, **options):
    return geoconf.read(pd.DataFrame(cells), **options).whole.rows


@pytest.mark.parametrize("mark", ["n/a", "#N/A", "not found", "-999,-999", "9999.0, 9999.0"])
def test_a_failure_mark_in_one_cell_abstains(mark):
    rows = read({"resolved_point": ["48.5,2.5", "48.6,2.6", "48.7,2.7", mark]})
    assert rows["reason"].to_list() == [None, None, None, "failure_value"]


def test_a_no_data_mark_is_not_projected():
    rows = read({"x": [2_600_000, -9999], "y": [1_200_000, -9999]}, crs=2056)
    assert rows["reason"].to_list() == [None, "failure_value"]


def test_a_tolerance_after_the_point_is_left_out():
    rows = read({"resolved_point": ["48.5,-2.25,300", "48.5, -2.25, 0.5", "48.5,-2.25"]})
    assert rows.select("resolved_lat", "resolved_lon").rows() == [(48.5, -2.25)] * 3


def test_qgis_renames_its_own_fields_where_the_user_has_them():
    own = {"place_id": ["a", "b"], "country": ["DE", "AT"], "class": "shop"}
    returned = {
        "place_id_2": [7, None],
        "country_2": ["Italia", None],
        "class_2": ["amenity", None],
    }
    rows = read(own | returned | {"osm_type": "way", "geometry_lat": 47.0, "geometry_lon": 11.0})
    assert rows["locale"].to_list() == ["DE", "AT"]
    assert rows["reason"].to_list() == [None, "no_match"]


def test_tidygeocoders_ties_stay_apart_from_no_match():
    point = {"geo_lat": [40.0, None, None], "geo_lon": [-80.0, None, None]}
    rows = read(point | {"match_indicator": ["Match", "Tie", "No_Match"], "match_type": "Exact"})
    assert rows["reason"].to_list() == [None, "tie", "no_match"]


def test_tidygeocoders_renamed_point_is_not_exchanged_with_the_users():
    own = {"lat": [40.0], "lon": -80.0}
    returned = {"place_id": 1, "osm_type": "way"}
    rows = read(own | {"geocoded_lat": 40.5, "geocoded_lon": -80.0} | returned)
    assert rows.select("true_lat", "resolved_lat").row(0) == (40.0, 40.5)
    with pytest.raises(GeoconfError, match="resolved_lat=latitude"):
        read(own | {"latitude": 40.5, "longitude": -80.0} | returned)


@pytest.mark.parametrize(
    "names",
    [
        ("bbox.lat1", "bbox.lon1"),
        ("viewport.northeast.lat", "viewport.northeast.lng"),
        ("Ymin", "Xmin"),
        ("north", "east", "south", "west"),
    ],
)
def test_a_boxs_corner_is_never_the_point(names):
    with pytest.raises(GeoconfError, match="no columns that look like a resolved point"):
        read({name: [40.5] for name in names})


def test_a_list_of_choices_says_when_it_is_cut_short():
    cells = {f"{axis}_{tool}": [40.5] for tool in "abcdf" for axis in ("lat", "lon")}
    with pytest.raises(GeoconfError, match="and 8 more"):
        read(cells)


def test_values_are_not_offered_as_column_names():
    with pytest.raises(GeoconfError, match="no header") as refusal:
        read({"1 High Street": ["2 Low Road"], "51.501": [51.6], "-0.142": [-0.2]})
    assert "High Street" not in str(refusal.value)
