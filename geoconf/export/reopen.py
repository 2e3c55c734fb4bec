"""An output folder, read back from whichever format it has."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.export.formats.spreadsheet import unguarded

SUMMARY = "summary.json"


@dataclass(frozen=True)
class Exported:
    path: Path
    summary: dict[str, Any]

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            summary = json.loads((path / SUMMARY).read_bytes())
            if summary["format_version"] != 1:
                raise GeoconfError(f"{path} was written by a later geoconf. Upgrade geoconf.")
            summary["counts"]["rows"]
        except (OSError, json.JSONDecodeError, KeyError, TypeError) as error:
            raise GeoconfError(
                f"{path} has no whole {SUMMARY}. Give the output folder of `geoconf audit` or `geoconf apply`."
            ) from error
        return cls(path, summary)

    def layer(self, name: str, types: dict[str, Any]) -> pl.DataFrame:
        """These fields of a layer; any that it lacks are null."""
        import pyogrio

        try:
            frame = self._read(name, list(types))
        except (
            pyogrio.errors.DataSourceError,
            pyogrio.errors.DataLayerError,
            pl.exceptions.PolarsError,
        ) as error:
            raise GeoconfError(f"{self.path}: the layer {name} cannot be read ({error}). Audit again.") from error
        missing = pl.repeat(None, len(frame), eager=True)
        return pl.DataFrame(
            frame.get_column(field, default=missing).cast(kind).alias(field) for field, kind in types.items()
        )

    def _read(self, name: str, fields: list[str]) -> pl.DataFrame:
        import pyogrio

        if (path := self.path / f"{name}.parquet").exists():
            present = pl.read_parquet_schema(path)
            return pl.read_parquet(path, glob=False, columns=[field for field in fields if field in present])
        for path in (self.path / "geoconf.gpkg", self.path / f"{name}.geojson"):
            if path.exists():
                options = {"DATE_AS_STRING": "YES"} if path.suffix == ".geojson" else {}
                return pl.DataFrame(
                    pyogrio.read_arrow(path, layer=name, columns=fields, read_geometry=False, **options)[1]
                )
        if (path := self.path / f"{name}.csv").exists():
            return pl.read_csv(path, glob=False, infer_schema=False).select(unguarded(pl.all()))
        raise GeoconfError(f"{self.path} has no layers. Audit again with --formats gpkg, geojson, parquet or csv.")
