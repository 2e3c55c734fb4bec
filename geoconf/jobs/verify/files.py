"""An output folder's layers, as fiona and pyarrow read them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import fiona
import numpy as np
import polars as pl
import pyarrow.parquet as pq
import shapely

from geoconf import progress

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
    """A format that fiona reads."""

    @abstractmethod
    def _open(self, layer: str, types: Types, with_geometry: bool) -> Any: ...

    def batches(self, layer: str, types: Types, with_geometry: bool) -> Iterator[Features]:
        with self._open(layer, types, with_geometry) as collection:
            progress.report(f"Verifying {layer} in {Path(collection.path).name}")
            features = iter(collection)
            while True:
                progress.checkpoint()
                batch = list(islice(features, BATCH))
                shapes = [_multipolygon(each.geometry) for each in batch if with_geometry]
                yield Features(_fields(batch, types), np.array(shapes, object))
                if len(batch) < BATCH:
                    return


class GeoPackage(GdalFiles):
    """All layers in one file."""

    name = "GeoPackage"

    def exists(self) -> bool:
        return self._path.exists()

    def _open(self, layer: str, types: Types, with_geometry: bool) -> Any:
        return fiona.open(
            self._path, layer=layer, include_fields=list(types), ignore_geometry=not with_geometry
        )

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

    def _open(self, layer: str, types: Types, with_geometry: bool) -> Any:
        return fiona.open(self._path(layer))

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
            fields = pl.DataFrame(batch.select(list(types))).cast(pl.Schema(types))
            wkb = batch["geometry"].to_pylist() if with_geometry else []
            yield Features(fields, shapely.from_wkb(np.array(wkb, object), on_invalid="ignore"))


def _fields(features: list[Any], types: Types) -> pl.DataFrame:
    properties = [feature.properties for feature in features]
    columns = {}
    for name in types:
        columns[name] = [each[name] for each in properties]
    return pl.DataFrame(columns, types)


def _multipolygon(geometry: Any) -> Any:
    # Whole rings as arrays, because `shapely.geometry.shape` loops over each point.
    if geometry is None:
        return None
    parts = [geometry.coordinates] if geometry.type == "Polygon" else geometry.coordinates
    polygons = [_polygon(rings) for rings in parts if rings]
    return shapely.multipolygons(polygons) if polygons else None


def _polygon(rings: list[Any]) -> Any:
    shell, *holes = map(np.array, rings)
    return shapely.Polygon(shell, holes)
