"""What the map shows: its themes, and the one locale that a variable or an atlas page picks."""

import xml.etree.ElementTree as ET
from collections.abc import Collection

from geoconf.export.qgis import row_regions
from geoconf.export.qgis.areas import LOCALES, RATES
from geoconf.export.qgis.elements import MapLayers, child, layer_id

LAND = "Land (Natural Earth)"
STREETS = "OpenStreetMap"
OVERVIEW = "Overview"
OFF_AT_FIRST = (STREETS, LOCALES, row_regions.NAME)
# A theme is offered where the project has its first layer.
THEMES = {
    "Misses": ("misses", "truth", "placed", "circles", LAND),
    "Abstentions": ("abstained", RATES, "unmatched_towns", LAND),
    "Findings": ("findings", "unmatched_towns", "suggested_centroids", "circles", LAND),
}
ONLY_RULES = {("Misses", "truth"): "Missed"}
# Further out than this, rates take the place of single abstentions.
RATES_FROM_SCALE = 4_000_000
VARIABLE = "geoconf_locale"
# The layout sets `geoconf_atlas`, so that an atlas of the user's own is left alone.
CHOSEN = f"coalesce(if(@geoconf_atlas IS NULL, @{VARIABLE}, @atlas_pagename), '')"
IN_LOCALE = f'({CHOSEN} = \'\' OR "locale" IS NULL OR "locale" = {CHOSEN})'
# Rates for all locales together are features of their own.
OF_LOCALE = f"coalesce(\"locale\", '') = {CHOSEN}"


def add(root: ET.Element, layers: MapLayers) -> None:
    """Give a project of rows its themes."""
    presets = child(root, "visibility-presets")
    overview = [name for name in layers if name not in OFF_AT_FIRST]
    _add_theme(presets, OVERVIEW, overview, layers)
    for title, names in THEMES.items():
        if names[0] in layers:
            _add_theme(presets, title, names, layers)
    if RATES in layers:
        _show_between(layers["abstained"], 0, RATES_FROM_SCALE)
        _show_between(layers[RATES], RATES_FROM_SCALE, 0)
        # Labels lie over every layer, and would hide the figures.
        for labels in layers["circles"].iterfind("labeling/settings/rendering"):
            labels.set("scaleMax", str(RATES_FROM_SCALE))


def add_locale_variable(properties: ET.Element) -> None:
    """It starts empty, which shows every locale."""
    variables = child(properties, "Variables")
    child(child(variables, "variableNames", type="QStringList"), "value", VARIABLE)
    child(child(variables, "variableValues", type="QStringList"), "value", "")


def follow_locale(name: str, style: ET.Element) -> None:
    """Make the style of a layer with a `locale` field draw the chosen locale alone."""
    wanted = OF_LOCALE if name == RATES else IN_LOCALE
    for rule in style.iter("rule"):
        own = rule.get("filter", "TRUE")
        rule.set("filter", f"{wanted} AND ({own})")


def _show_between(layer: ET.Element, closest: int, farthest: int) -> None:
    layer.attrib.update(
        hasScaleBasedVisibilityFlag="1", maxScale=str(closest), minScale=str(farthest)
    )


def _add_theme(presets: ET.Element, title: str, names: Collection[str], layers: MapLayers) -> None:
    preset = child(presets, "visibility-preset", name=title)
    for name, layer in layers.items():
        if name not in names:
            continue
        child(preset, "layer", id=layer_id(name), style="default", visible="1")
        checked = child(preset, "checked-legend-nodes", id=layer_id(name))
        only = ONLY_RULES.get((title, name))
        for rule in layer.iter("rule"):
            if rule.get("checkstate") != "0" and only in (None, rule.get("label")):
                child(checked, "checked-legend-node", id=rule.attrib["key"])
