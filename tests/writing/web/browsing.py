"""Making a map page, and reading it as a person would."""

import base64
import gzip
import io
import json
import re
from pathlib import Path

import pytest
from PIL import Image

import geoconf

expect = pytest.importorskip("playwright.sync_api").expect

LAND = (248, 246, 241)
SEA = (223, 232, 238)


def mapped(rows, method=None, **options):
    result = geoconf.audit(rows, **(method or {}))
    result.export("out", formats="html", **options)
    return result


def compared(old, new, **method):
    """The comparison of two audits, whose page is out/compare.html."""
    geoconf.audit(old, **method).export("old", formats="gpkg")
    geoconf.audit(new, **method).export("new", formats="gpkg")
    comparison = geoconf.compare("old", "new")
    comparison.export("out", formats="html")
    return comparison


def status_counts(result):
    """What the legend should say."""
    return result.placed.status.value_counts().to_dict() | {"abstained": len(result.abstained)}


def legend(page):
    return {
        label.locator("input").get_attribute("name"): int(
            label.locator("output").inner_text().replace(",", "")
        )
        for label in page.locator("#legend label:visible").all()
    }


def pixel_of(page, lat, lon):
    at = page.evaluate("point => map_geoconf.latLngToContainerPoint(point)", [lat, lon])
    box = page.locator("#map_geoconf").bounding_box()
    return box["x"] + at["x"], box["y"] + at["y"]


def colour_at(page, x, y):
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB").getpixel((x, y))


def is_tinted(page, lat, lon):
    return colour_at(page, *pixel_of(page, lat, lon)) not in (LAND, SEA)


def search(page, text):
    page.locator("input[type=search]").fill(text)
    page.keyboard.press("Enter")


def unpacked(path):
    """Everything in the page, packed or not."""
    page = Path(path).read_text("utf-8")
    blocks = json.loads(re.search('id="geoconf-data">(.*?)</script>', page)[1])
    return page.encode() + b"".join(
        gzip.decompress(base64.b64decode(data)) for _, data in blocks.values()
    )
