"""A damaged adaptive model is refused before LightGBM can crash on it."""

import json
import re
from pathlib import Path

import pytest
from samples import sample

import geoconf

pytest.importorskip("lightgbm")

DAMAGE = {
    "cut": lambda text: text[: len(text) // 2],
    "cut near the end": lambda text: text[:-200],
    "emptied": lambda text: "",
    "a line lost": lambda text: re.sub(r"leaf_value=.*\n", "", text, count=1),
    "no such feature": lambda text: re.sub(r"split_feature=\d", "split_feature=9", text, count=1),
    "a loop": lambda text: re.sub(r"left_child=\d", "left_child=0", text, count=1),
    "no such categories": lambda text: text.replace("cat_boundaries=0 1", "cat_boundaries=0 9"),
    "not a number": lambda text: re.sub(r"leaf_value=.", "leaf_value=x", text, count=1),
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("adaptive") / "calibration.json"
    geoconf.audit(sample(1500, growth=0.5), adaptive="population,place").calibration.save(path)
    return path.read_text(encoding="utf-8")


def load(saved, damage, version):
    document = json.loads(saved)
    document["format_version"] = version
    if version == 1:
        del document["scale_crc32"]
    document["scale"]["lightgbm"] = damage(document["scale"]["lightgbm"])
    Path("calibration.json").write_text(json.dumps(document))
    return geoconf.Calibration.load("calibration.json")


@pytest.mark.parametrize("version", [1, 2])
def test_a_whole_model_is_applied(saved, version):
    result = load(saved, str, version).apply(sample(20, abstain=0))
    assert result.summary["counts"]["placed"] == 20


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_refused_even_without_a_checksum(saved, name):
    with pytest.raises(geoconf.GeoconfError, match=r"damaged.*adaptive model"):
        load(saved, DAMAGE[name], version=1)


def test_the_checksum_finds_a_changed_digit(saved):
    def change(text):
        return re.sub(r"(leaf_value=-?)0", r"\g<1>1", text, count=1)

    with pytest.raises(geoconf.GeoconfError, match="checksum"):
        load(saved, change, version=2)
