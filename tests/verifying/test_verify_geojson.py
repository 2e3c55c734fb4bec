"""GeoJSON verifies however it is laid out, and only if it is valid."""

import json
import shutil

import pytest
from samples import sample

import geoconf
from geoconf.verifying import geojson

AWKWARD = 'é}},\n{"features": [{\\'


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    rows = sample(60, locales=["FJ"]).assign(note=AWKWARD)
    return geoconf.audit(rows).export(tmp_path_factory.mktemp("sound") / "out", formats="geojson")


@pytest.fixture
def out(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "out")


def rewrite(path, change):
    path.write_bytes(change(json.loads(path.read_bytes())).encode())


def with_other_members(layer):
    before = {"notes": [{"features": [{}]}, {"a": AWKWARD}], "bbox": [-180, -90, 180, 90]}
    return json.dumps({**before, **layer, "after": [{"type": "Feature"}]})


def with_plain_polygons(layer):
    for feature in layer["features"]:
        geometry = feature["geometry"]
        if geometry["type"] == "MultiPolygon" and len(geometry["coordinates"]) == 1:
            geometry.update(type="Polygon", coordinates=geometry["coordinates"][0])
    return json.dumps(layer)


def with_a_large_feature(layer):
    layer["features"][0]["properties"]["essay"] = "x" * 1_100_000
    return json.dumps(layer)


def with_heights(layer):
    for feature in layer["features"]:
        if feature["geometry"]["type"] == "Point":
            feature["geometry"]["coordinates"].append(12)
    return json.dumps(layer)


LAYOUTS = {
    "one line": json.dumps,
    "indented and sorted": lambda layer: json.dumps(layer, indent=1, sort_keys=True),
    "for Windows": lambda layer: "\ufeff" + json.dumps(layer, indent="\t").replace("\n", "\r\n"),
    "other members": with_other_members,
    "plain polygons": with_plain_polygons,
    "a large feature": with_a_large_feature,
    "heights": with_heights,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_verifies(out, layout):
    for name in ("placed", "truth", "circles"):
        rewrite(out / f"{name}.geojson", LAYOUTS[layout])
    assert geoconf.verify(out).failures == []


@pytest.mark.parametrize("block", [1, 7, 100, 10_000])
@pytest.mark.parametrize("indent", [None, 2])
def test_features_are_cut_as_a_parser_finds_them(tmp_path, monkeypatch, block, indent):
    monkeypatch.setattr(geojson, "BLOCK_BYTES", block)
    features = [{"text": AWKWARD[:length], "in": {}} for length in range(len(AWKWARD) + 1)]
    layer = {"a": [{}, {}], "features": features, "z": [{}], "type": "FeatureCollection"}
    path = tmp_path / "layer.geojson"
    path.write_text(json.dumps(layer, indent=indent))
    texts = [text for batch in geojson.split_features(path) for text in batch.texts.to_pylist()]
    assert list(map(json.loads, texts)) == features


def test_small_batches_give_the_same_verdict(out, monkeypatch):
    monkeypatch.setattr(geojson, "BLOCK_BYTES", 5000)
    assert geoconf.verify(out).failures == []


def in_the_last(old, new):
    return lambda text: new.join(text.rsplit(old, 1))


DAMAGE = {
    "cut short": lambda text: text[:-3],
    "text after the end": lambda text: text + b"{}",
    "no comma": in_the_last(b"},\n", b"}\n"),
    "two commas": in_the_last(b"},\n", b"},,\n"),
    "a last comma": in_the_last(b"\n]}", b",\n]}"),
    "a number among the features": in_the_last(b"\n]}", b",1]}"),
    "no closing brace": in_the_last(b"},\n", b",\n"),
    "no collection": in_the_last(b"FeatureCollection", b"Collection"),
    "no features": in_the_last(b'"features": [\n', b'"things": [\n'),
    "a broken member": in_the_last(b"\n]}", b'], "more": {"a" 1}}'),
    "no feature": in_the_last(b'"Feature"', b'"Thing"'),
    "NaN in a field that is not read": in_the_last(b'"locale":"FJ"', b'"locale":NaN'),
    "not UTF-8": in_the_last(b'"locale":"FJ"', b'"locale":"\xff"'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_invalid_file_fails(out, damage):
    path = out / "placed.geojson"
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    (failure,) = geoconf.verify(out).failures
    assert "cannot be read" in failure


def test_a_feature_without_end_is_not_read_whole(out, monkeypatch):
    monkeypatch.setattr(geojson, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(geojson, "LARGEST_FEATURE_MB", 0.005)
    path = out / "placed.geojson"
    path.write_bytes(path.read_bytes().replace(b"},\n", b",\n", 1))
    assert "no feature's end" in geoconf.verify(out).failures[0]


def test_an_open_ring_is_no_valid_polygon(out):
    def opened(layer):
        layer["features"][1]["geometry"]["coordinates"][0][0].pop()
        return json.dumps(layer)

    rewrite(out / "circles.geojson", opened)
    assert "not valid polygons" in geoconf.verify(out).failures[0]


def test_a_point_without_geometry_is_misplaced(out):
    def blanked(layer):
        layer["features"][0]["geometry"] = None
        return json.dumps(layer)

    rewrite(out / "truth.geojson", blanked)
    assert "truth does not draw" in geoconf.verify(out).failures[0]
