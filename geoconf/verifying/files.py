"""Reading an output folder's layers in batches, so that `verify` can check them.

Any registered format that stores geometry is read through its driver. GeoPackage and GeoJSON have
stricter readers here, which also check the file's structure and compare a sample with fiona's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import polars as pl
import pyogrio
import shapely

from geoconf import gdal, progress
from geoconf.formats import GEOJSON, GEOPACKAGE, LAYER_FORMATS, Format
from geoconf.verifying import geojson, second_reader, spatial_index
from geoconf.verifying.features import Features, Types
from geoconf.writing.formats import BATCH_ROWS, columns_for_gdal, driver_of

ROW_NUMBER: Types = {"row_no": pl.Int64}


@dataclass(frozen=True)
class LayerFiles:
    """The layers of an output folder in one format."""

    has_second_reader: ClassVar[bool] = False
    folder: Path
    format: Format

    @property
    def name(self) -> str:
        """The format's name in messages, such as "GeoPackage"."""
        return self.format.title

    def exists(self) -> bool:
        """Return whether the folder has layers in this format."""
        return any(self.format.paths(self.folder, layer) for layer in ("circles", "placed"))

    def batches(self, layer: str, types: Types, kind: str | None = None) -> Iterator[Features]:
        """Yield these fields of a layer in batches. Even an empty layer yields one batch.

        Shapes are read only if `kind` names the geometry type to expect, such as "Point".
        """
        progress.report(f"Verifying {layer} in {self.name}")
        paths = self.format.paths(self.folder, layer)
        if not paths:
            raise FileNotFoundError(f"there is no {self.format.file_name(layer)}")
        yield Features.none(types)
        for path in paths:
            for batch in self._read(path, layer, types, kind):
                progress.checkpoint()
                yield batch

    def table(self, layer: str, types: Types) -> pl.DataFrame:
        """Return these fields of a whole layer."""
        return pl.concat(batch.fields for batch in self.batches(layer, types))

    def invalid_rows(self) -> pl.DataFrame:
        """Return the `row_no` of each input row that geoconf could not read.

        Such rows have no geometry, so a format that takes no plain tables leaves them to invalid.csv.
        """
        if self.format.has_tables:
            return self.table("invalid", ROW_NUMBER)
        path = self.folder / "invalid.csv"
        if not path.exists():
            return pl.DataFrame(schema=ROW_NUMBER)
        return pl.read_csv(path, columns=list(ROW_NUMBER), schema_overrides=ROW_NUMBER, glob=False)

    def index_faults(self) -> list[str]:
        """Describe each faulty spatial index. Only a GeoPackage's indexes are checked."""
        return []

    def _read(self, path: Path, layer: str, types: Types, kind: str | None) -> Iterator[Features]:
        for fields, wkb in driver_of(self.format).read(path, layer, list(types), bool(kind)):
            yield _features(fields, types, wkb)


class _GeoPackage(LayerFiles):
    """Also checks the spatial indexes, and has fiona count each layer and fetch a sample of it."""

    has_second_reader = True

    def index_faults(self) -> list[str]:
        with gdal.readable(self.folder / self.format.file_name("placed")) as path:
            return list(spatial_index.find(path))

    def _read(self, path: Path, layer: str, types: Types, kind: str | None) -> Iterator[Features]:
        wanted = {"read_geometry": bool(kind), "return_fids": True}
        options = {"layer": layer, "batch_size": BATCH_ROWS, "use_pyarrow": True, **wanted}
        n_features = 0
        with (
            gdal.readable(path) as plain,
            pyogrio.open_arrow(
                plain, columns=columns_for_gdal(plain, layer, list(types)), **options
            ) as (about, reader),
        ):
            for batch in reader:
                wkb = batch[about["geometry_name"]].to_pylist() if kind else []
                features = _features(pl.DataFrame(batch.select(list(types))), types, wkb)
                fids = batch[about["fid_column"]].to_numpy()
                second_reader.check_geopackage(plain, layer, fids, features)
                n_features += len(batch)
                yield features
            second_reader.check_layer(plain, layer, types, n_features)


class _GeoJson(LayerFiles):
    """Parses the files as strict JSON, because GDAL is slow and accepts what other programs refuse."""

    has_second_reader = True

    def _read(self, path: Path, layer: str, types: Types, kind: str | None) -> Iterator[Features]:
        return geojson.batches(path, types, kind)


_STRICTER: dict[Format, type[LayerFiles]] = {GEOPACKAGE: _GeoPackage, GEOJSON: _GeoJson}


def readers_of(folder: Path) -> list[LayerFiles]:
    """Return a reader for each registered format that stores geometry, present in the folder or not."""
    spatial = [each for each in LAYER_FORMATS if each.has_geometry]
    return [_STRICTER.get(each, LayerFiles)(folder, each) for each in spatial]


def _features(fields: pl.DataFrame, types: Types, wkb: Sequence[bytes | None]) -> Features:
    """Cast the fields and parse the shapes. Raises `KeyError` if a field is missing."""
    for name in types:
        if name not in fields:
            raise KeyError(name)
    shapes = shapely.from_wkb(np.array(wkb, object), on_invalid="ignore")
    return Features(fields.cast(pl.Schema(types)), shapes)
