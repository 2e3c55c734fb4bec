"""Holding what was read in bulk against fiona, which has a GDAL of its own and wrote nothing.

Each check raises OSError if fiona cannot read the features, or reads them otherwise. Not every platform has fiona, and
there they do nothing.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import polars.selectors as cs
import shapely

from geoconf.verifying.collection import Batch
from geoconf.verifying.features import Features, Types, fields_of

LEFT_OUT = (
    "fiona is not installed, so {formats} had no second reader. "
    "Every other check ran, on a GeoPackage through pyogrio, which laid out its empty layers."
)
# Of each batch.
SAMPLE = 10


def is_installed() -> bool:
    """Whether there is a second reader."""
    return find_spec("fiona") is not None


def check_layer(path: Path, layer: str, types: Types, n_features: int) -> None:
    """That a GeoPackage's layer has these fields and this many features."""
    if not is_installed():
        return
    with _opened(path, layer) as collection:
        if not set(types) <= set(collection.schema["properties"]):
            raise OSError(f"fiona does not find every field of {layer}")
        if len(collection) != n_features:
            raise OSError(f"fiona counts {len(collection):,} in {layer}, which has {n_features:,}")


def check_geopackage(path: Path, layer: str, fids: np.ndarray, features: Features) -> None:
    """That a sample of the features are those with their `fids`."""
    if not is_installed():
        return
    with _opened(path, layer) as collection:
        sampled = [collection[int(fid)] for fid in fids[_sample(features)]]
    _compare(layer, sampled, features)


def check_geojson(path: Path, batch: Batch, features: Features) -> None:
    """That a sample of the features are what their texts say. GDAL is too slow to be given the whole file."""
    if not is_installed():
        return
    texts = batch.texts.take(_sample(features)).to_pylist()
    # The collection's own type may come after its features.
    excerpt = batch.opening + b",".join(texts) + b'], "type": "FeatureCollection"}'
    with _opened(io.BytesIO(excerpt)) as collection:
        sampled = list(collection)
    _compare(path.stem, sampled, features)


@contextmanager
def _opened(source: Path | io.BytesIO, layer: str | None = None) -> Iterator[Any]:
    import fiona

    try:
        with fiona.open(source, layer=layer) as collection:
            yield collection
    except fiona.errors.FionaError as error:
        raise OSError(error) from error


def _sample(features: Features) -> np.ndarray:
    """Positions spread from the first to the last."""
    count = len(features.fields)
    return np.linspace(0, count - 1, min(SAMPLE, count)).astype(int)


def _compare(layer: str, sampled: list[Any], features: Features) -> None:
    positions = _sample(features)
    # Not text, which GDAL rewrites where it looks like a date.
    numbers = features.fields[positions].select(cs.numeric())
    properties = [each.properties for each in sampled]
    is_same = fields_of(properties, dict(numbers.schema)).equals(numbers)
    if is_same and len(features.shapes):
        is_same = all(map(_has_shape, sampled, features.shapes[positions]))
    if not is_same:
        raise OSError(f"fiona reads other values in {layer}")


def _has_shape(feature: Any, shape: Any) -> bool:
    if shape is None or shape.is_empty:
        # Other checks say whether it may be missing.
        return True
    if feature.geometry is None:
        return False
    return bool(shapely.equals_exact(shapely.geometry.shape(feature.geometry), shape))
