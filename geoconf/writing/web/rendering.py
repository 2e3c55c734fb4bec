"""HTML pages from the templates, styles and scripts that lie beside this module."""

import base64
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2

from geoconf.writing.styles import palette

FOLDER = Path(__file__).parent


def rendered(template: str, folder: Path = FOLDER, **values: Any) -> str:
    """A template of `folder`, with its values escaped. It may import the templates of this one."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, FOLDER]),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template(template).render(**values)


def stylesheet(*names: str) -> str:
    """The palette's colours as variables, the styles that all pages share, and the named files of a page's own."""
    variables = "".join(f"--{key}:{colour};" for key, colour in _colours().items())
    sheets = [(FOLDER / name).read_text("utf-8") for name in ("page.css", *names)]
    return f":root{{{variables}}}\n" + "".join(sheets)


def script(entry: str) -> str:
    """The tags that run a JavaScript module, which may import the shared modules and those under its folder."""
    own = (FOLDER / entry).parent.rglob("*.js")
    import_map = json.dumps({"imports": imports(by_name(own))}, sort_keys=True)
    return f'<script type="importmap">{import_map}</script><script type="module">import "geoconf/{entry}";</script>'


def imports(modules: Mapping[str, Path]) -> dict[str, str]:
    """An import map's entries for these modules and the shared ones, each under `geoconf/` + its name.

    A page opened from a file cannot import files, so each module is carried as a `data:` URL.
    """
    modules = {**by_name(FOLDER.glob("*.js")), **modules}
    paths = {f"geoconf/{name}": path for name, path in modules.items()}
    return {specifier: _data_url(specifier, path) for specifier, path in paths.items()}


def by_name(modules: Iterable[Path]) -> dict[str, Path]:
    """Modules of this folder, by their paths in it."""
    return {module.relative_to(FOLDER).as_posix(): module for module in modules}


def _colours() -> dict[str, str]:
    entries = palette()
    colours = {name: value for name, value in entries.items() if isinstance(value, str)}
    for name, mark in entries["marks"].items():
        colours[name] = mark["colour"]
    return colours


def _data_url(specifier: str, module: Path) -> str:
    source = module.read_text("utf-8")
    # The last line names the module in stack traces.
    named = f"{source}//# sourceURL={specifier}"
    encoded = base64.b64encode(named.encode()).decode()
    return f"data:text/javascript;base64,{encoded}"
