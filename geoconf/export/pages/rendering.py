"""HTML pages from the templates, styles and scripts that lie beside this module."""

import re
from pathlib import Path
from typing import Any

import jinja2

from geoconf.export.styles import palette

FOLDER = Path(__file__).parent


def rendered(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template(template).render(**values)


def stylesheet(*names: str) -> str:
    colours = {name: value for name, value in palette().items() if isinstance(value, str)}
    colours |= {name: mark["colour"] for name, mark in palette()["marks"].items()}
    variables = "".join(f"--{name}:{colour};" for name, colour in colours.items())
    return f":root{{{variables}}}\n" + "".join((FOLDER / name).read_text("utf-8") for name in ("page.css", *names))


def script(entry: str) -> str:
    """A JavaScript module and those it imports, as the body of one function: file:// pages cannot import."""
    ordered: dict[Path, str] = {}

    def add(path: Path) -> None:
        if path not in ordered:
            source = path.read_text("utf-8")
            imports = re.compile(r'^import [^;]*? from "(.+?)";\n', re.MULTILINE)
            for name in imports.findall(source):
                add((path.parent / name).resolve())
            ordered[path] = re.sub(r"^export ", "", imports.sub("", source), flags=re.MULTILINE)

    add((FOLDER / entry).resolve())
    return '"use strict";\n' + "".join(ordered.values())
