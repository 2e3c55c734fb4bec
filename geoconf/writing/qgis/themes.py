"""The project's map themes, and the filter that draws only the locale that a variable or an atlas
page picks.
"""

import xml.etree.ElementTree as ET
from collections.abc import Collection

from geoconf.writing.qgis import most_doubtful, row_regions
from geoconf.writing.qgis.areas import LOCALES, RATES
from geoconf.writing.qgis.elements import MapLayers, child, layer_id

LAND = "Land (Natural Earth)"
STREETS = "OpenStreetMap"
OVERVIEW = "Overview"
OFF_AT_FIRST = (STREETS, LOCALES, row_regions.NAME)
# A theme is offered where the project has its first layer.
THEMES = {
    "Misses": ("misses", "truth", "placed", "circles", LAND),
    "Abstentions": ("abstained", RATES, "unmatched_towns", LAND),
    "Most doubtful": (most_doubtful.NAME, LAND),
    "Findings": ("findings", "unmatched_towns", "suggested_centroids", "circles", LAND),
}
ONLY_RULES = {("Misses", "truth"): "Real place, outside its circle"}
# Further out than this, rates take the place of single abstentions.
RATES_FROM_SCALE = 4_000_000
VARIABLE = "geoconf_locale"
# The layout sets `geoconf_atlas`, so that an atlas of the user's own is left alone.
CHOSEN = f"coalesce(if(@geoconf_atlas IS NULL, @{VARIABLE}, @atlas_pagename), '')"
IN_LOCALE = f'({CHOSEN} = \'\' OR "locale" IS NULL OR "locale" = {CHOSEN})'
# Rates for all locales together are features of their own. On paper, a disc would hide rows for good.
RATE_IS_DRAWN = f"@geoconf_atlas IS NULL AND coalesce(\"locale\", '') = {CHOSEN}"
ABSTENTION_IS_DRAWN = (
    f"(@geoconf_atlas IS NOT NULL OR coalesce(@map_scale, 0) < {RATES_FROM_SCALE})"
)


def add(root: ET.Element, layers: MapLayers) -> None:
    """Add the map themes to the project of an audit or an apply. Zoomed out, abstention rates
    replace single abstentions.
    """
    presets = child(root, "visibility-presets")
    overview = [name for name in layers if name not in OFF_AT_FIRST]
    _add_theme(presets, OVERVIEW, overview, layers)
    for title, names in THEMES.items():
        if names[0] in layers:
            _add_theme(presets, title, names, layers)
    if RATES in layers:
        _draw_only(layers["abstained"], ABSTENTION_IS_DRAWN)
        _show_beyond(layers[RATES], RATES_FROM_SCALE)
        # Labels lie over every layer, and would hide the figures.
        for labels in layers["circles"].iterfind("labeling/settings/rendering"):
            labels.set("scaleMax", str(RATES_FROM_SCALE))


def add_locale_variable(properties: ET.Element) -> None:
    """Declare the project variable that picks a locale. It starts empty, which shows every locale."""
    variables = child(properties, "Variables")
    child(child(variables, "variableNames", type="QStringList"), "value", VARIABLE)
    child(child(variables, "variableValues", type="QStringList"), "value", "")


def follow_locale(name: str, style: ET.Element) -> None:
    """Make the style of a layer with a `locale` field draw the chosen locale alone."""
    _draw_only(style, RATE_IS_DRAWN if name == RATES else IN_LOCALE)


def _draw_only(style: ET.Element, wanted: str) -> None:
    for rule in style.iter("rule"):
        own = rule.get("filter", "TRUE")
        rule.set("filter", f"{wanted} AND ({own})")


def _show_beyond(layer: ET.Element, scale: int) -> None:
    layer.attrib.update(hasScaleBasedVisibilityFlag="1", maxScale=str(scale), minScale="0")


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
