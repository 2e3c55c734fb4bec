"""An output folder, read back from whichever format it has."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.paths import user_path
from geoconf.writing.formats.spreadsheet import unguarded

SUMMARY = "summary.json"
GEOPACKAGE = "geoconf.gpkg"


@dataclass(frozen=True)
class Exported:
    """What `audit` or `apply` wrote."""

    path: Path
    summary: dict[str, Any]

    @classmethod
    def open(cls, path: Path) -> Self:
        """Refuses a folder that has no whole summary."""
        path = user_path(path)
        try:
            summary = json.loads((path / SUMMARY).read_bytes())
            if summary["format_version"] != 1:
                raise GeoconfError(f"{path} was written by a later geoconf. Upgrade geoconf.")
            if "rows" not in summary["counts"]:
                raise KeyError("rows")
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise GeoconfError(
                f"{path} has no whole {SUMMARY}. Give the output folder of `geoconf audit` or `geoconf apply`."
            ) from error
        return cls(path, summary)

    def has_layer(self, name: str) -> bool:
        """Whether some format holds it. Outside a GeoPackage, an empty layer may not be written."""
        files = [GEOPACKAGE, f"{name}.parquet", f"{name}.geojson", f"{name}.csv"]
        return any((self.path / file).exists() for file in files)

    def layer(self, name: str, types: dict[str, Any]) -> pl.DataFrame:
        """These fields of a layer; any that it lacks are null.

        So is a cell that is not of its field's type: the layer `invalid` keeps cells as they were typed.
        """
        from pyogrio.errors import DataLayerError, DataSourceError

        try:
            frame = self._read(name, list(types))
        except (DataSourceError, DataLayerError, pl.exceptions.PolarsError) as error:
            raise GeoconfError(
                f"{self.path}: the layer {name} cannot be read ({error}). Audit again."
            ) from error
        missing = pl.repeat(None, len(frame), eager=True)
        columns = {}
        for field, kind in types.items():
            columns[field] = frame.get_column(field, default=missing).cast(kind, strict=False)
        return pl.DataFrame(columns)

    def _read(self, name: str, fields: list[str]) -> pl.DataFrame:
        """From the quickest format that is there."""
        folder = self.path.absolute()
        parquet = folder / f"{name}.parquet"
        if parquet.exists():
            return _read_parquet(parquet, fields)
        package = folder / GEOPACKAGE
        if package.exists():
            return _read_with_gdal(package, name, fields)
        geojson = folder / f"{name}.geojson"
        if geojson.exists():
            return _read_with_gdal(geojson, name, fields, DATE_AS_STRING="YES")
        csv = folder / f"{name}.csv"
        if csv.exists():
            return _read_csv(csv)
        raise GeoconfError(
            f"{self.path} has no layers. Audit again with --formats gpkg, geojson, parquet or csv."
        )


def _read_parquet(path: Path, fields: list[str]) -> pl.DataFrame:
    schema = pl.scan_parquet(path, glob=False).collect_schema()
    present = [field for field in fields if field in schema]
    return pl.read_parquet(path, glob=False, columns=present)


def _read_with_gdal(path: Path, layer: str, fields: list[str], **options: str) -> pl.DataFrame:
    import pyogrio

    from geoconf import gdal

    with gdal.readable(path) as plain:
        _, table = pyogrio.read_arrow(
            plain, layer=layer, columns=fields, read_geometry=False, **options
        )
    return pl.DataFrame(table)


def _read_csv(path: Path) -> pl.DataFrame:
    texts = pl.read_csv(path, glob=False, infer_schema=False)
    return texts.select(unguarded(pl.all()))
