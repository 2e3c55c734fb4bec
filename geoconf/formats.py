"""The registry of output formats.

`--formats` and its help, the writers, `verify`, `compare`, `scorecard` and the QGIS plugin's form
all read this one list. It imports no library, so `geoconf --help` stays quick.

To add a format, write a module in `geoconf/writing/formats` that defines a `DRIVER`, and append a
line to `LAYER_FORMATS`.
"""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Format:
    """What can be known about a file format for layers without loading its libraries."""

    # The word in `--formats`, which is also the files' extension.
    name: str
    # What messages call it.
    title: str
    # The module of `geoconf.writing.formats` that writes it and reads it back.
    module: str
    # Whether all layers share one file. Otherwise each layer has a file named after it.
    is_single_file: bool = False
    # Whether it stores shapes. `verify` checks only formats that do.
    has_geometry: bool = True
    # Whether it also takes layers without a geometry, such as `invalid`.
    has_tables: bool = True
    # Whether each layer's QGIS style is written beside it, as a .qml file.
    has_qml: bool = False
    # Whether a cluster writes a layer as a folder of parts.
    has_parts: bool = False
    # Of the formats in a folder, `compare` and `scorecard` read the one with the lowest rank.
    read_rank: int = 3
    # pyogrio and pyarrow both load pandas, which two threads must not import at once.
    imports_pandas: bool = True

    def file_name(self, layer: str) -> str:
        """Return the name of the file for a layer. A file of all layers is named as an audit's."""
        return f"{'geoconf' if self.is_single_file else layer}.{self.name}"

    def paths(self, folder: Path, layer: str) -> list[Path]:
        """Return the files that hold a layer in the output folder of an audit or an apply."""
        found = list(folder.glob(self.file_name(layer)))
        if self.has_parts:
            found += folder.glob(f"{layer}/*.{self.name}")
        return sorted(found)


GEOPACKAGE = Format("gpkg", "GeoPackage", "geopackage", is_single_file=True, read_rank=2)
GEOJSON = Format(
    "geojson", "GeoJSON", "geojson", has_tables=False, has_qml=True, imports_pandas=False
)
# Add at the end: saved QGIS models remember a format by its position.
LAYER_FORMATS = (
    GEOPACKAGE,
    GEOJSON,
    Format("parquet", "GeoParquet", "geoparquet", has_parts=True, read_rank=1),
    Format("csv", "CSV", "spreadsheet", has_geometry=False, read_rank=4, imports_pandas=False),
)
# The web page is asked for like a format, but it holds no layer that could be read back.
PAGE = "html"

DEFAULT_FORMATS = (GEOPACKAGE.name, GEOJSON.name, PAGE)
FORMAT_NAMES = tuple(dict.fromkeys([*DEFAULT_FORMATS, *(each.name for each in LAYER_FORMATS)]))
