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
        "land": base64.b64encode(styles.LAND.read_bytes()).decode(),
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
    of_the_map = rendering.by_name(rendering.FOLDER / "map/js" / name for name in MAP_MODULES)
    own = {f"labelling/{path.name}": path for path in FOLDER.glob("*.js")}
    return rendering.imports(of_the_map | own)
