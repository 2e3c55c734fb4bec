"""The QML styles, fitted to a run's layers, and the palette that the web map shares."""

import json
import xml.etree.ElementTree as ET
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from geoconf.table.fields import ALIASES

_PACKAGE = Path(__file__).parent.parent
# Inside the package in a wheel, and beside it in a checkout.
FOLDER = _PACKAGE / "styles" if (_PACKAGE / "styles").is_dir() else _PACKAGE.parent / "styles"
LAND = FOLDER / "land.geojson.gz"

TIP_FIELDS = (
    "id", "place", "locale", "group_name", "status", "change", "reason", "coverage", "radius_m", "error_m",
    "old_error_m", "new_error_m", "offset_m", "n_rows", "guarantee", "model_version",
)  # fmt: skip


@cache
def palette() -> dict[str, Any]:
    return dict(json.loads((FOLDER / "palette.json").read_bytes()))


def style(name: str, fields: Sequence[str] = (), levels: Sequence[str] = (), label: str | None = None) -> ET.Element:
    """A layer's QML with aliases and a map tip for these fields, and the levels named in its legend."""
    root = ET.parse(FOLDER / f"{name}.qml").getroot()
    names = {"{primary}": levels[:1], "{second}": levels[1:2], "{further}": levels[2:]}
    for rules in root.iter("rules"):
        for rule in list(rules):
            slot, _, rest = rule.attrib["label"].partition(" ")
            if names.get(slot):
                rule.set("label", f"{', '.join(names[slot])} {rest}")
            elif slot in names:
                rules.remove(rule)
    aliases = ET.SubElement(root, "aliases")
    for index, field in enumerate(fields):
        if field in ALIASES:
            ET.SubElement(aliases, "alias", field=field, index=str(index), name=ALIASES[field])
    lines = [f"{ALIASES[field]}: [% {_shown(field)} %]" for field in TIP_FIELDS if field in fields]
    if label and label in fields and label.isprintable() and "%" not in label:
        lines.insert(0, f"<b>[% {_shown(label)} %]</b>")
    ET.SubElement(root, "mapTip").text = "<br>".join(lines)
    return root


def text_of(element: ET.Element) -> str:
    return "<!DOCTYPE qgis>\n" + ET.tostring(element, encoding="unicode") + "\n"


def _shown(field: str) -> str:
    """A QGIS expression for a field's value. Map tips are HTML, so text is escaped."""
    quoted = '"' + field.replace('"', '""') + '"'
    if field in TIP_FIELDS and field.endswith("_m"):
        missing = "∞" if field == "radius_m" else "–"
        return f"CASE WHEN {quoted} IS NULL THEN '{missing}' ELSE format_number({quoted}, 1) END"
    return f"replace(replace(coalesce(to_string({quoted}), '–'), '&', '&amp;'), '<', '&lt;')"
