"""The one palette."""

import json
import re
from itertools import combinations

import numpy as np
import pytest
from PIL import ImageColor
from samples import ROOT

from geoconf.model.fields import ZONE_FIELDS
from geoconf.writing import styles

PALETTE = json.loads((ROOT / "styles" / "palette.json").read_text())
STATUSES = [PALETTE["marks"][name] for name in ("covered", "missed", "unbounded", "abstained")]
# Linear RGB as seen without one kind of cone (Machado, Oliveira and Fernandes, 2009).
VISIONS = {
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def test_the_qml_files_use_only_the_palette():
    allowed = {
        ImageColor.getrgb(colour) for colour in re.findall("#[0-9a-f]{6}", json.dumps(PALETTE))
    }
    text = "".join(path.read_text() for path in (ROOT / "styles").glob("*.qml"))
    used = {tuple(map(int, colour)) for colour in re.findall(r'"(\d+),(\d+),(\d+),[1-9]\d*"', text)}
    assert len(used) > 8
    assert used <= allowed


@pytest.mark.parametrize("vision", VISIONS)
def test_statuses_differ_in_shape_and_to_colour_blind_eyes(vision):
    assert len({status["shape"] for status in STATUSES}) == 4
    linear = (np.array([ImageColor.getrgb(status["colour"]) for status in STATUSES]) / 255) ** 2.2
    seen = 255 * np.clip(linear @ np.transpose(VISIONS[vision]), 0, 1) ** (1 / 2.2)
    assert min(np.linalg.norm(one - other) for one, other in combinations(seen, 2)) > 65


def test_a_users_own_zone_column_is_not_called_the_pins_zone():
    assert "Pin's zone" not in styles.text_of(styles.style("placed", ["row_no", "zone"]))
    assert "Pin's zone" in styles.text_of(styles.style("placed", ["row_no", *ZONE_FIELDS]))


def test_a_users_own_gap_column_is_not_called_a_second_opinions():
    fields = ["gap_m", "second_lat", "second_lon"]
    assert "second opinion" not in styles.text_of(styles.style("placed", fields[:1]))
    assert "second opinion" in styles.text_of(styles.style("placed", fields))
