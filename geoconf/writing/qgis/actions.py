"""The project's feature actions, such as "Show row", and its relations between layers."""

import uuid
import xml.etree.ElementTree as ET

from geoconf.writing import styles
from geoconf.writing.qgis import most_doubtful, row_regions
from geoconf.writing.qgis.areas import LOCALES
from geoconf.writing.qgis.elements import MapLayers, child, layer_id

# Each action's title, and its function in styles/actions.py.
ROW_ACTIONS = {"Show row": "geoconf_show_row"}
LOCALE_ACTIONS = {"Only this locale": "geoconf_show_locale", "All": "geoconf_show_all_locales"}
ROW_LAYERS = (
    "placed",
    "truth",
    "misses",
    "abstained",
    "candidates",
    "doubtful",
    "finding_rows",
    most_doubtful.NAME,
    row_regions.NAME,
)
PYTHON_ACTION = "1"
# The name, the parent, the child and the field that they share.
RELATIONS = (
    ("Rows placed here", "circles", "placed", "center_id"),
    ("Rows affected", "findings", "finding_rows", "finding_id"),
)


def add(root: ET.Element, layers: MapLayers) -> None:
    """Add the actions and relations to the project of an audit or an apply."""
    script = (styles.FOLDER / "actions.py").read_text(encoding="utf-8")
    _add_actions(layers[LOCALES], LOCALE_ACTIONS, script)
    _put_buttons_first(layers[LOCALES], len(LOCALE_ACTIONS), "locale")
    for name in ROW_LAYERS:
        if name in layers:
            _add_actions(layers[name], ROW_ACTIONS, script)
            _put_buttons_first(layers[name], len(ROW_ACTIONS), "fid")
    relations = child(root, "relations")
    for title, parent, rows, field in RELATIONS:
        if parent not in layers:
            continue
        ends = {"referencedLayer": layer_id(parent), "referencingLayer": layer_id(rows)}
        relation = child(relations, "relation", id=f"{parent}_rows", name=title, **ends)
        child(relation, "fieldRef", referencedField=field, referencingField=field)
        _use_text_widget(layers[rows], field)


def _add_actions(layer: ET.Element, functions: dict[str, str], script: str) -> None:
    container = child(layer, "attributeactions")
    for title, function in functions.items():
        key = uuid.uuid5(uuid.NAMESPACE_OID, function)
        # QGIS pastes these values into the code, so neither may be a cell of the user's.
        code = f"{script}\n\n{function}('[% @layer_id %]', [% $id %])\n"
        action = child(container, "actionsetting", id=f"{{{key}}}", type=PYTHON_ACTION, action=code)
        action.attrib.update(name=title, shortTitle=title)
        child(action, "actionScope", id="Feature")
        child(action, "actionScope", id="Canvas")
    child(container, "defaultAction", key="Canvas", value=container[0].attrib["id"])


def _put_buttons_first(layer: ET.Element, n_buttons: int, last_field: str) -> None:
    """Make the action buttons the attribute table's first column. QGIS puts unlisted fields before
    `last_field`.
    """
    table = child(layer, "attributetableconfig", actionWidgetStyle="buttonList")
    columns = child(table, "columns")
    child(columns, "column", type="actions", hidden="0", width=str(100 * n_buttons))
    child(columns, "column", type="field", name=last_field, hidden="0", width="-1")


def _use_text_widget(layer: ET.Element, field: str) -> None:
    """Show a relation's key as plain text. Otherwise QGIS would look up the parent feature for
    every cell.
    """
    settings = child(child(layer, "fieldConfiguration"), "field", name=field)
    widget = child(settings, "editWidget", type="TextEdit")
    child(child(widget, "config"), "Option")
