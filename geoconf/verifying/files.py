"""An output folder's layers, read in batches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import shapely

from geoconf import gdal, progress
from geoconf.verifying import geojson, second_reader, spatial_index
from geoconf.verifying.features import Features, Types
from geoconf.writing.reopen import GEOPACKAGE

BATCH = 20_000
ROW_NUMBER: Types = {"row_no": pl.Int64}


@dataclass(frozen=True)
class LayerFiles(ABC):
    """The layers in one format."""

    name: ClassVar[str]
    has_second_reader: ClassVar[bool] = True
    folder: Path

    @abstractmethod
    def exists(self) -> bool:
        """Whether the folder has this format."""

    @abstractmethod
    def _read(self, layer: str, types: Types, kind: str | None) -> Iterator[Features]:
        """The layer's batches, if it has any."""

    def batches(self, layer: str, types: Types, kind: str | None = None) -> Iterator[Features]:
        """At least one, even of an empty layer. Given the `kind` of geometry to expect, they have shapes."""
        progress.report(f"Verifying {layer} in {self.name}")
        yield Features.none(types)
        for batch in self._read(layer, types, kind):
            progress.checkpoint()
            yield batch

    def index_faults(self) -> list[str]:
        """A clause for each spatial index that is at fault, if the format has any."""
        return []

    def invalid_rows(self) -> pl.DataFrame:
        """The `row_no` of each row that could not be read."""
        return self.table("invalid", ROW_NUMBER)

    def table(self, layer: str, types: Types) -> pl.DataFrame:
        """These fields of a whole layer."""
        return pl.concat(batch.fields for batch in self.batches(layer, types))


class GeoPackage(LayerFiles):
    """All layers in one file."""

    name = "GeoPackage"

    def exists(self) -> bool:
        return self._path.exists()

    def index_faults(self) -> list[str]:
        with gdal.readable(self._path) as path:
            return list(spatial_index.find(path))

    def _read(self, layer: str, types: Types, kind: str | None) -> Iterator[Features]:
        wanted = {"columns": list(types), "read_geometry": bool(kind), "return_fids": True}
        options = {"layer": layer, "batch_size": BATCH, "use_pyarrow": True, **wanted}
        n_features = 0
        with (
            gdal.readable(self._path) as path,
            pyogrio.open_arrow(path, **options) as (about, reader),
        ):
            for batch in reader:
                features = _features(batch, types, about["geometry_name"] if kind else None)
                fids = batch[about["fid_column"]].to_numpy()
                second_reader.check_geopackage(path, layer, fids, features)
                n_features += len(batch)
                yield features
            second_reader.check_layer(path, layer, types, n_features)

    @property
    def _path(self) -> Path:
        return self.folder / GEOPACKAGE


class GeoJson(LayerFiles):
    """A file for each spatial layer, beside invalid.csv."""

    name = "GeoJSON"

    def exists(self) -> bool:
        return self._path("circles").exists() or self._path("placed").exists()

    def invalid_rows(self) -> pl.DataFrame:
        path = self.folder / "invalid.csv"
        if not path.exists():
            return pl.DataFrame(schema=ROW_NUMBER)
        return pl.read_csv(path, columns=list(ROW_NUMBER), schema_overrides=ROW_NUMBER, glob=False)

    def _read(self, layer: str, types: Types, kind: str | None) -> Iterator[Features]:
        return geojson.batches(self._path(layer), types, kind)

    def _path(self, layer: str) -> Path:
        return self.folder / f"{layer}.geojson"


class GeoParquet(LayerFiles):
    """For each layer a file or, from a cluster, a folder of parts."""

    name = "GeoParquet"
    has_second_reader = False

    def exists(self) -> bool:
        return bool(self._paths("circles") or self._paths("placed"))

    def _read(self, layer: str, types: Types, kind: str | None) -> Iterator[Features]:
        paths = self._paths(layer)
        if not paths:
            raise FileNotFoundError(f"no {layer}.parquet, nor a folder of its parts")
        for path in paths:
            yield from _parquet_batches(path, types, with_geometry=bool(kind))

    def _paths(self, layer: str) -> list[Path]:
        whole = self.folder.glob(f"{layer}.parquet")
        return sorted([*whole, *self.folder.glob(f"{layer}/*.parquet")])


def _parquet_batches(path: Path, types: Types, with_geometry: bool) -> Iterator[Features]:
    names = [*types, "geometry"] if with_geometry else list(types)
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(BATCH, columns=names):
            yield _features(batch, types, "geometry" if with_geometry else None)


def _features(batch: pa.RecordBatch, types: Types, geometry: str | None) -> Features:
    fields = pl.DataFrame(batch.select(list(types))).cast(pl.Schema(types))
    wkb = batch[geometry].to_pylist() if geometry is not None else []
    return Features(fields, shapely.from_wkb(np.array(wkb, object), on_invalid="ignore"))
