"""QGIS layer styles (QML) adapted to a run's fields and levels, and the palette that the web map
shares.
"""

import json
import xml.etree.ElementTree as ET
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from geoconf.model.cells import quoted
from geoconf.model.fields import ALIASES, GAP, SECOND, ZONE_FIELDS

_PACKAGE = Path(__file__).parent.parent
_IN_A_WHEEL = _PACKAGE / "styles"
_IN_A_CHECKOUT = _PACKAGE.parent / "styles"
FOLDER = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else _IN_A_CHECKOUT
LAND = FOLDER / "land.geojson.gz"

# Names that are geoconf's in one layer alone. In any other, such a column is the user's.
LAYER_ALIASES = {
    "findings": {"sentence": "What is wrong", "advice": "What to do"},
    "unmatched_towns": {"town": "Town"},
    "abstention_rates": {
        "n_rows": "Rows with a true point",
        "rate": "Share that abstain",
        "cell_degrees": "Width of the area (°)",
    },
}
# What Identify and forms call a feature. `concat` skips a null, and with it what `||` joins to it.
TITLES = {
    "circles": (
        "concat(place || ': ', ceil(radius_m), ' m at ', round(100 * coverage, 6), '%', "
        "if(guarantee LIKE 'withdrawn%', ', no guarantee', ''))"
    ),
    "radii": "concat(locale, ', ' || nullif(group_name, 'all'), ': ', round(100 * coverage, 6), '%')",
    "findings": "sentence",
    "unmatched_towns": "town",
    "suggested_centroids": "coalesce(place, place_id, locale)",
    "zones": "zone",
    "locales": "locale",
    "abstention_rates": "concat(n_abstained, ' of ', n_rows, ' rows abstain')",
}
TIP_FIELDS = (
    "finding_id",
    "sentence",
    "advice",
    "town",
    "id",
    "place",
    "locale",
    "group_name",
    "status",
    "zone",
    "zone_status",
    "possible_zones",
    "n_pins",
    "n_trusted",
    "n_possible",
    "change",
    "reason",
    "coverage",
    "radius_m",
    "area_km2",
    GAP,
    "error_m",
    "old_error_m",
    "new_error_m",
    "offset_m",
    "distance_m",
    "geocoders",
    "n_rows",
    "n_abstained",
    "guarantee",
    "model_version",
)


@cache
def palette() -> dict[str, Any]:
    """Return styles/palette.json: the colours, and the symbol for each status."""
    path = FOLDER / "palette.json"
    return dict(json.loads(path.read_bytes()))


def style(
    name: str, fields: Sequence[str] = (), levels: Sequence[str] = (), label: str | None = None
) -> ET.Element:
    """Load a layer's QML from `styles/` and adapt it to a run.

    The coverage `levels` are named in the legend, and the `fields` get their aliases, a map tip and
    a feature title. `label` is the column of queries, which heads the tip and the title.
    """
    root = ET.parse(FOLDER / f"{name}.qml").getroot()
    for rules in root.iter("rules"):
        _name_levels(rules, levels)
    if "inner_radius_m" in fields:
        _call_circles_regions(root)
    known = _aliases_of(name, fields)
    _add_aliases(root, fields, known)
    tip = ET.SubElement(root, "mapTip")
    tip.text = _tip(fields, known, label)
    title = ET.SubElement(root, "previewExpression")
    title.text = TITLES.get(name) or _row_title(fields, label)
    root.attrib["styleCategories"] += "|LayerConfiguration"
    return root


def text_of(element: ET.Element) -> str:
    """Serialise a style or a project as the XML text that QGIS stores."""
    xml = ET.tostring(element, encoding="unicode")
    return f"<!DOCTYPE qgis>\n{xml}\n"


def _name_levels(rules: ET.Element, levels: Sequence[str]) -> None:
    """Put the coverage levels in place of the legend's placeholders, and drop the rules that no
    level uses.
    """
    slots = {"{primary}": levels[:1], "{second}": levels[1:2], "{further}": levels[2:]}
    for rule in list(rules):
        slot, _, rest = rule.attrib["label"].partition(" ")
        if slot not in slots:
            continue
        names = ", ".join(slots[slot])
        if names:
            rule.set("label", f"{names} {rest}")
        else:
            rules.remove(rule)


def _call_circles_regions(root: ET.Element) -> None:
    for rule in root.iter("rule"):
        label = rule.attrib["label"]
        rule.set("label", label.replace("circle", "region").replace("Circle", "Region"))


def _aliases_of(name: str, fields: Sequence[str]) -> dict[str, str]:
    """Return the display names of geoconf's own fields. In a run without zones, a column called
    `zone` is the user's, and so is `gap_m` in one without a second opinion.
    """
    known = set(fields) & set(ALIASES)
    has_zones = name == "zones" or known.issuperset(ZONE_FIELDS)
    if not has_zones:
        known -= set(ZONE_FIELDS)
    if not known.issuperset(SECOND):
        known -= {GAP, *SECOND}
    aliases = {field: ALIASES[field] for field in known}
    return aliases | LAYER_ALIASES.get(name, {})


def _add_aliases(root: ET.Element, fields: Sequence[str], known: dict[str, str]) -> None:
    aliases = ET.SubElement(root, "aliases")
    for index, field in enumerate(fields):
        if field in known:
            ET.SubElement(aliases, "alias", field=field, index=str(index), name=known[field])


def _tip(fields: Sequence[str], known: dict[str, str], label: str | None) -> str:
    lines = []
    if label and label in fields and _fits_an_expression(label):
        lines.append(f"<b>[% {_tip_expression(label)} %]</b>")
    for field in TIP_FIELDS:
        if field in known:
            lines.append(f"{known[field]}: [% {_tip_expression(field)} %]")
    return "<br>".join(lines)


def _row_title(fields: Sequence[str], label: str | None) -> str:
    """Return a QGIS expression for a feature's title: the row's number, with its query or else its
    id.
    """
    number = "'Row ' || row_no" if "row_no" in fields else "NULL"
    names = []
    for field in (label, "id"):
        if field and field in fields and _fits_an_expression(field):
            names.append(quoted(field))
    name = f"to_string(coalesce({', '.join([*names, 'NULL'])}))"
    return f"coalesce({number} || ': ' || {name}, {number}, {name}, $id)"


def _fits_an_expression(field: str) -> bool:
    """Return whether a field's name is safe in a map tip. XML holds no control characters, and `%`
    could end the expression.
    """
    return field.isprintable() and "%" not in field


def _tip_expression(field: str) -> str:
    """A QGIS expression for a field's value. Map tips are HTML, so text is escaped."""
    value = quoted(field)
    if field in TIP_FIELDS and field.endswith("_m"):
        missing = "∞" if field == "radius_m" else "–"
        return f"CASE WHEN {value} IS NULL THEN '{missing}' ELSE format_number({value}, 1) END"
    if field == "area_km2":
        return f"format_number({value}, 3)"
    return f"replace(replace(coalesce(to_string({value}), '–'), '&', '&amp;'), '<', '&lt;')"
