"""HTML pages from the templates, styles and scripts that lie beside this module."""

import base64
import json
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
    """The tags that run a JavaScript module, which may import the shared modules and those under its folder.

    A page opened from a file cannot import files, so an import map carries each module as a `data:` URL,
    under the name `geoconf/` + its path in this folder.
    """
    path = FOLDER / entry
    modules = [*FOLDER.glob("*.js"), *path.parent.rglob("*.js")]
    imports = {_specifier(module): _data_url(module) for module in modules}
    import_map = json.dumps({"imports": imports}, sort_keys=True)
    return f'<script type="importmap">{import_map}</script><script type="module">import "{_specifier(path)}";</script>'


def _colours() -> dict[str, str]:
    entries = palette()
    colours = {name: value for name, value in entries.items() if isinstance(value, str)}
    for name, mark in entries["marks"].items():
        colours[name] = mark["colour"]
    return colours


def _specifier(module: Path) -> str:
    return f"geoconf/{module.relative_to(FOLDER).as_posix()}"


def _data_url(module: Path) -> str:
    source = module.read_text("utf-8")
    # The last line names the module in stack traces.
    named = f"{source}//# sourceURL={_specifier(module)}"
    encoded = base64.b64encode(named.encode()).decode()
    return f"data:text/javascript;base64,{encoded}"
