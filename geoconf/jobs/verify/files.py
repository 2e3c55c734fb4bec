"""An output folder's layers, as fiona, pyogrio and pyarrow read them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import shapely

from geoconf import gdal, progress
from geoconf.jobs.verify import second_reader

BATCH = 20_000
Types = dict[str, Any]
ROW_NUMBER: Types = {"row_no": pl.Int64}


class Features(NamedTuple):
    """Some features of a layer."""

    fields: pl.DataFrame
    # A shapely shape for each, or None. Empty unless they were asked for.
    polygons: np.ndarray


@dataclass(frozen=True)
class LayerFiles(ABC):
    """The layers in one format."""

    name: ClassVar[str]
    folder: Path

    @abstractmethod
    def exists(self) -> bool:
        """Whether the folder has this format."""

    @abstractmethod
    def batches(self, layer: str, types: Types, with_geometry: bool) -> Iterator[Features]:
        """At least one, even of an empty layer."""

    def invalid_rows(self) -> pl.DataFrame:
        """The `row_no` of each row that could not be read."""
        return self.table("invalid", ROW_NUMBER)

    def table(self, layer: str, types: Types) -> pl.DataFrame:
        """These fields of a whole layer."""
        return pl.concat(batch.fields for batch in self.batches(layer, types, with_geometry=False))


class GdalFiles(LayerFiles):
    """A format that fiona reads or, without it, pyogrio."""

    @abstractmethod
    def _place(self, layer: str) -> tuple[Path, str | None]:
        """The layer's file, and its name there if the file has many."""

    def batches(self, layer: str, types: Types, with_geometry: bool) -> Iterator[Features]:
        path, name = self._place(layer)
        read = second_reader.batches if second_reader.is_installed() else _pyogrio_batches
        progress.report(f"Verifying {layer} in {path.name}")
        yield Features(pl.DataFrame(schema=types), np.empty(0, object))
        for fields, polygons in read(path, name, types, with_geometry, BATCH):
            progress.checkpoint()
            yield Features(fields, polygons)


class GeoPackage(GdalFiles):
    """All layers in one file."""

    name = "GeoPackage"

    def exists(self) -> bool:
        return self._path.exists()

    def _place(self, layer: str) -> tuple[Path, str | None]:
        return self._path, layer

    @property
    def _path(self) -> Path:
        return self.folder / "geoconf.gpkg"


class GeoJson(GdalFiles):
    """A file for each spatial layer, beside invalid.csv."""

    name = "GeoJSON"

    def exists(self) -> bool:
        return self._path("circles").exists() or self._path("placed").exists()

    def invalid_rows(self) -> pl.DataFrame:
        path = self.folder / "invalid.csv"
        if not path.exists():
            return pl.DataFrame(schema=ROW_NUMBER)
        return pl.read_csv(path, columns=list(ROW_NUMBER), schema_overrides=ROW_NUMBER, glob=False)

    def _place(self, layer: str) -> tuple[Path, str | None]:
        return self._path(layer), None

    def _path(self, layer: str) -> Path:
        return self.folder / f"{layer}.geojson"


class GeoParquet(LayerFiles):
    """For each layer a file or, from a cluster, a folder of parts."""

    name = "GeoParquet"

    def exists(self) -> bool:
        return bool(self._paths("circles") or self._paths("placed"))

    def batches(self, layer: str, types: Types, with_geometry: bool) -> Iterator[Features]:
        paths = self._paths(layer)
        if not paths:
            raise FileNotFoundError(f"no {layer}.parquet, nor a folder of its parts")
        progress.report(f"Verifying {layer} in {self.name}")
        yield Features(pl.DataFrame(schema=types), np.empty(0, object))
        for path in paths:
            yield from _parquet_batches(path, types, with_geometry)

    def _paths(self, layer: str) -> list[Path]:
        whole = self.folder.glob(f"{layer}.parquet")
        return sorted([*whole, *self.folder.glob(f"{layer}/*.parquet")])


def _parquet_batches(path: Path, types: Types, with_geometry: bool) -> Iterator[Features]:
    names = [*types, "geometry"] if with_geometry else list(types)
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(BATCH, columns=names):
            progress.checkpoint()
            yield _features(batch, types, "geometry" if with_geometry else None)


def _pyogrio_batches(
    path: Path, layer: str | None, types: Types, with_geometry: bool, size: int
) -> Iterator[Features]:
    wanted = {"layer": layer, "columns": list(types), "read_geometry": with_geometry}
    with (
        gdal.readable(path) as plain,
        pyogrio.open_arrow(plain, batch_size=size, use_pyarrow=True, **wanted) as (about, reader),
    ):
        geometry = about["geometry_name"] or "wkb_geometry"
        for batch in reader:
            yield _features(batch, types, geometry if with_geometry else None)


def _features(batch: pa.RecordBatch, types: Types, geometry: str | None) -> Features:
    fields = pl.DataFrame(batch.select(list(types))).cast(pl.Schema(types))
    wkb = batch[geometry].to_pylist() if geometry else []
    return Features(fields, shapely.from_wkb(np.array(wkb, object), on_invalid="ignore"))
