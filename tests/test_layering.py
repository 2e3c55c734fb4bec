"""The tree shows the design: imports go one way, through doors, and never in a circle."""

import ast
import sys
from graphlib import TopologicalSorter

import pytest
from samples import ROOT

LAYERS = [
    "cli",
    "plugin",
    "comparing",
    "sampling",
    "sweeping",
    "verifying",
    "auditing",
    "annotating",
    "sharing",
    "findings",
    "calibration",
    "zones",
    "postgres",
    "writing",
    "regions",
    "second_opinion",
    "reading",
    "model",
    "stats",
    "geodesy",
]


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


PLUGIN = sorted((ROOT / "geoconf" / "plugin" / "in_qgis").glob("*.py"))
MODULES = {name_of(path): path for path in (ROOT / "geoconf").rglob("*.py") if path not in PLUGIN}


def imports_in(source):
    """The project's modules that this source imports, in any form and at any depth."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            for alias in node.names:
                member = f"{node.module}.{alias.name}"
                found.add(member if member in MODULES else node.module)
    return found & MODULES.keys()


IMPORTS = {name: imports_in(path.read_bytes()) for name, path in MODULES.items()}


def room_of(module):
    return [*module.split("."), ""][1]


def height_of(module):
    """The package itself lies between the CLI and the jobs; its small shared modules lie below every room."""
    if module == "geoconf.__main__":
        return -1
    if module == "geoconf":
        return 0.5
    return LAYERS.index(room_of(module)) if room_of(module) in LAYERS else len(LAYERS)


@pytest.mark.parametrize(
    "source",
    [
        "import geoconf.options",
        "from geoconf import options",
        "def late():\n    from geoconf.options import Method",
    ],
)
def test_every_form_of_import_is_seen(source):
    assert imports_in(source) == {"geoconf.options"}


def test_every_room_has_its_layer():
    rooms = {path.parent.name for path in (ROOT / "geoconf").glob("*/__init__.py")}
    assert rooms == set(LAYERS)


def test_imports_go_down():
    upwards = [
        (name, used)
        for name in IMPORTS
        for used in IMPORTS[name]
        if height_of(used) < height_of(name)
    ]
    assert upwards == []


def test_no_import_goes_in_a_circle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(MODULES)


def test_inputs_have_one_door():
    outside = (name for name in IMPORTS if room_of(name) != "reading")
    used = {module for name in outside for module in IMPORTS[name] if room_of(module) == "reading"}
    assert used == {"geoconf.reading.read", "geoconf.reading.inspect"}


@pytest.mark.parametrize("room", ["stats", "geodesy"])
def test_the_core_knows_no_tables(room):
    for path in (ROOT / "geoconf" / room).glob("*.py"):
        assert "polars" not in path.read_text("utf-8")


@pytest.mark.parametrize("path", PLUGIN, ids=lambda path: path.name)
def test_the_plugin_needs_only_qgis_and_its_python(path):
    used = set()
    for node in ast.walk(ast.parse(path.read_bytes(), feature_version=(3, 7))):
        if isinstance(node, ast.Import):
            used.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level != 1:
            used.add(node.module)
    packages = {name.partition(".")[0] for name in used}
    assert packages - sys.stdlib_module_names <= {"qgis", "processing"}
