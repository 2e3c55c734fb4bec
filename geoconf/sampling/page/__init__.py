"""to-label.html: a page that goes through the drawn rows one at a time, and saves them as a sheet.

It is made from the sheet and the user's options alone, so it cannot hold anything of a pin.
"""

import base64
import hashlib
from dataclasses import asdict
from pathlib import Path

import polars as pl

from geoconf.options import Labelling
from geoconf.writing import styles
from geoconf.writing.web import rendering
from geoconf.writing.web.map import libraries

FOLDER = Path(__file__).parent
# The modules of the audit's map that this page needs, besides those that all pages share.
MAP_MODULES = (
    "geo/mercator.js",
    "geo/sphere.js",
    "paint/canvas-overlay.js",
    "paint/land.js",
    "scene/frame.js",
    "streets/tiles.js",
    "streets/vectors.js",
)


def write(stem: str, sheet: pl.DataFrame, options: Labelling, path: Path) -> None:
    """Write the page for a sheet. Its Save button gives `stem`.csv."""
    data = {
        "stem": stem,
        # The browser keeps the work under this name, so that two draws never share it.
        "digest": hashlib.sha256(sheet.write_csv().encode()).hexdigest(),
        "lines": sheet.cast(pl.String).fill_null("").to_dicts(),
        "columns": sheet.columns,
        "land": _base64(styles.LAND.read_bytes()),
        **asdict(options),
    }
    page = rendering.rendered(
        "page.html",
        FOLDER,
        data=data,
        leaflet=libraries.leaflet(),
        styles=rendering.stylesheet() + (FOLDER / "labelling.css").read_text("utf-8"),
        imports=_imports(),
    )
    path.write_text(page, "utf-8")


def _imports() -> dict[str, str]:
    """An import map with each module as a `data:` URL, since a page opened from a file cannot import files."""
    web = rendering.FOLDER
    shared = [*web.glob("*.js"), *(web / "map/js" / name for name in MAP_MODULES)]
    modules = {path.relative_to(web).as_posix(): path for path in shared}
    modules |= {f"labelling/{path.name}": path for path in FOLDER.glob("*.js")}
    return {
        f"geoconf/{name}": f"data:text/javascript;base64,{_base64(path.read_bytes())}"
        for name, path in modules.items()
    }


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
