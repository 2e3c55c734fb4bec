"""A second opinion on exported files: read with fiona and checked with shapely, apart from what wrote them."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import fiona
import numpy as np
import polars as pl
import pyproj
import shapely

from geoconf import progress
from geoconf.calibration import storage
from geoconf.calibration.fitted import Fitted
from geoconf.errors import GeoconfError, listed
from geoconf.export.reopen import Exported
from geoconf.options import PathLike
from geoconf.regions.region import Region
from geoconf.units import counted

EARTHS = {"sphere": pyproj.Geod(a=6_371_008.8, f=0), "wgs84": pyproj.Geod(ellps="WGS84")}
BEARINGS = np.arange(8) * 45.0 + 2.8
BATCH = 20_000
ROW: dict[str, Any] = {"row_no": pl.Int64}
POINT = {"true_lat": pl.Float64, "true_lon": pl.Float64}
PLACED = ROW | POINT | {"status": pl.String, "center_id": pl.Int64, "radius_m": pl.Float64, "error_m": pl.Float64}
CIRCLE = {
    **dict.fromkeys(("center_id", "level_no", "n_rows"), pl.Int64),
    **dict.fromkeys(("radius_m", "resolved_lat", "resolved_lon"), pl.Float64),
}


@dataclass(frozen=True)
class Verification:
    checked: list[str]
    n_rows: int
    failures: list[str]

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "job": "verify",
            "passed": not self.failures,
            "checked": self.checked,
            "failures": self.failures,
        }

    def __str__(self) -> str:
        passed = (
            f"Verified {' and '.join(self.checked)}: {counted(self.n_rows)} accounted for, every polygon valid and "
            "as wide as its radius, and every covered row inside its own."
        )
        return "\n".join([f"FAILED: {failure}" for failure in self.failures] or [passed])


def verify(folder: PathLike) -> Verification:
    """Check the GeoPackage and the GeoJSON in the output folder of `audit` or `apply`."""
    exported = Exported.open(Path(folder))
    present = {
        "GeoPackage": (exported.path / "geoconf.gpkg").exists(),
        "GeoJSON": any((exported.path / f"{name}.geojson").exists() for name in ("circles", "placed")),
    }
    checked = [name for name, exists in present.items() if exists]
    if not checked:
        raise GeoconfError(f"{folder} has no GeoPackage or GeoJSON to verify. Export with --formats gpkg or geojson.")
    failures = []
    for name in checked:
        try:
            with warnings.catch_warnings(action="ignore"):
                failures += [f"{name}: {fault}." for fault in _Files(exported, name == "GeoPackage").faults()]
        except (
            GeoconfError,
            ValueError,
            KeyError,
            TypeError,
            OSError,
            fiona.errors.FionaError,
            pl.exceptions.PolarsError,
        ) as error:
            failures.append(f"{name}: a layer or field is missing or cannot be read ({error}).")
    return Verification(checked, exported.summary["counts"]["rows"], failures)


@dataclass(frozen=True)
class _Files:
    exported: Exported
    in_package: bool

    def faults(self) -> Iterator[str]:
        counts = self.exported.summary["counts"]
        placed, abstained = self._table("placed", PLACED), self._table("abstained", ROW)
        layers = {"placed": placed, "abstained": abstained, "invalid": self._invalid()}
        for name, rows in layers.items():
            if len(rows) != counts[name]:
                yield f"{name} has {counted(len(rows))}, and the summary says {counts[name]:,}"
        numbers = pl.concat(rows["row_no"] for rows in layers.values())
        expected = pl.int_range(1, counts["rows"] + 1, eager=True)
        yield from _named(expected.filter(~expected.is_in(numbers.implode())), "are lost", "row")
        yield from _named(numbers.filter(numbers.is_duplicated()).unique(), "occur more than once", "row")
        subsets = {"truth": pl.col("true_lat").is_not_null(), "misses": pl.col("status") == "missed"}
        for name, subset in subsets.items():
            if not self._table(name, ROW)["row_no"].sort().equals(placed.filter(subset)["row_no"].sort()):
                yield f"{name} does not hold the rows that placed says it should"
        region = storage.load(Fitted, self.exported.path / storage.FILE_NAME).region
        error, radius = pl.col("error_m"), pl.col("radius_m")
        may_be_covered = (pl.col("status") == "covered") & (error <= radius)
        may_be_missed = (pl.col("status") == "missed") & (error > region.inner_radius(radius))
        judged = placed.drop_nulls(["error_m", "radius_m"])
        yield from _named(judged.filter(~(may_be_covered | may_be_missed))["row_no"], "have the wrong status", "row")
        yield from self._circle_faults(placed, region)

    def _circle_faults(self, placed: pl.DataFrame, region: Region) -> Iterator[str]:
        earth = EARTHS[json.loads((self.exported.path / "calibration.json").read_bytes())["options"]["earth"]]
        covered = placed.filter(status="covered")
        invalid, narrow, outside, primaries = [], [], [], []
        for circles, features in self._batches("circles", CIRCLE, with_geometry=True):
            polygons = _polygons(features)
            valid = shapely.is_valid(polygons) & ~shapely.is_empty(polygons)
            invalid.append(circles["center_id"].filter(~valid))
            shapely.prepare(polygons)
            discs = circles.select("resolved_lon", "resolved_lat", region.inner_radius(pl.col("radius_m")))
            lon, lat, radius = (column.to_numpy()[:, None] for column in discs)
            lon, lat, bearing, radius = np.broadcast_arrays(lon, lat, BEARINGS, radius)
            x, y, _ = earth.fwd(lon, lat, bearing, radius)
            narrow.append(
                circles["center_id"].filter(valid & ~shapely.intersects_xy(polygons[:, None], x, y).all(axis=1))
            )
            primaries.append(circles.with_row_index().filter(level_no=1))
            rows = covered.join(primaries[-1], "center_id")
            at, x, y = (rows[name].to_numpy() for name in ("index", "true_lon", "true_lat"))
            holds = shapely.intersects_xy(polygons[at], x, y)
            outside.append(rows["row_no"].filter(~holds))
        yield from _named(pl.concat(invalid), "are not valid polygons", "circle")
        yield from _named(pl.concat(narrow), "are smaller than their radius", "circle")
        yield from _named(pl.concat(outside), "are covered, yet their true point lies outside their polygon", "row")
        wanted = placed.drop_nulls("radius_m").group_by("center_id").agg(n_rows=pl.len().cast(pl.Int64))
        drawn = pl.concat(primaries).group_by("center_id").agg(pl.sum("n_rows"))
        unlike = pl.concat([wanted, drawn]).unique(keep="none")["center_id"].unique()
        yield from _named(unlike, "are missing, or do not count the rows placed at them", "circle")

    def _invalid(self) -> pl.DataFrame:
        if self.in_package:
            return self._table("invalid", ROW)
        path = self.exported.path / "invalid.csv"
        return (
            pl.read_csv(path, columns=list(ROW), schema_overrides=ROW, glob=False)
            if path.exists()
            else pl.DataFrame(schema=ROW)
        )

    def _table(self, layer: str, types: dict[str, Any]) -> pl.DataFrame:
        return pl.concat(table for table, _ in self._batches(layer, types))

    def _batches(
        self, layer: str, types: dict[str, Any], with_geometry: bool = False
    ) -> Iterator[tuple[pl.DataFrame, list[Any]]]:
        path, options = self.exported.path / f"{layer}.geojson", {}
        if self.in_package:
            path = self.exported.path / "geoconf.gpkg"
            options = {"layer": layer, "include_fields": list(types), "ignore_geometry": not with_geometry}
        progress.report(f"Verifying {layer} in {path.name}")
        with fiona.open(path, **options) as collection:
            features = iter(collection)
            while True:
                batch = list(islice(features, BATCH))
                properties = [feature.properties for feature in batch]
                yield (
                    pl.DataFrame({name: [each[name] for each in properties] for name in types}, types),
                    batch,
                )
                if len(batch) < BATCH:
                    return


def _polygons(features: list[Any]) -> np.ndarray:
    def shape(geometry: Any) -> Any:
        parts = (
            [] if geometry is None else [geometry.coordinates] if geometry.type == "Polygon" else geometry.coordinates
        )
        rings = [[np.array(ring) for ring in part] for part in parts if part]
        return (
            shapely.multipolygons([shapely.polygons(shell, holes or None) for shell, *holes in rings])
            if rings
            else None
        )

    return np.fromiter((shape(feature.geometry) for feature in features), object, len(features))


def _named(ids: pl.Series, fault: str, noun: str) -> Iterator[str]:
    if len(ids):
        yield f"{noun}s that {fault}: {listed(ids.sort(), 5)}"
