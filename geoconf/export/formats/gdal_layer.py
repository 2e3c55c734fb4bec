"""Arrow batches into one GeoPackage layer. As a script, it does that for a file of batches.

It imports nothing of geoconf's, so that a second process starts quickly.
"""

import json
import sys
from typing import Any

import pyarrow as pa
import pyogrio

GEOMETRY = "geom"
OPTIONS = {
    # The file is new and is moved into place only when whole, so it needs no journal.
    "OGR_SQLITE_JOURNAL": "OFF",
    "OGR_SQLITE_SYNCHRONOUS": "OFF",
    "OGR_SQLITE_CACHE": "32",
    "OGR_SQLITE_PRAGMA": "page_size=16384",
}


def write(batches: Any, path: str, name: str, kind: str | None, metadata: dict[str, str]) -> None:
    """Add a layer to the file, best under `OPTIONS`. `kind` is its type of geometry, if it has one."""
    spatial = {}
    if kind:
        spatial = {"geometry_name": GEOMETRY, "geometry_type": kind, "crs": "EPSG:4326"}
    pyogrio.write_arrow(
        batches,
        path,
        layer=name,
        driver="GPKG",
        dataset_options={"VERSION": "1.2"},  # later versions make QGIS 3.22 warn
        layer_metadata=metadata or None,
        **spatial,
    )


if __name__ == "__main__":
    pyogrio.set_gdal_config_options(OPTIONS)
    source, *arguments = json.loads(sys.argv[1])
    stream = pa.ipc.open_stream(pa.OSFile(source))
    write(stream, *arguments)
