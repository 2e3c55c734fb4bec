"""Cross-checking a sample of features with fiona, which has its own copy of GDAL and wrote none of
the files.

Each check raises `OSError` if fiona cannot read the features, or reads other values. Where fiona is
not installed, the checks do nothing.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import polars.selectors as cs
import pyarrow as pa
import shapely

from geoconf.verifying.features import Features, Types, fields_of

# How many features of each batch fiona reads.
SAMPLE = 10


def is_installed() -> bool:
    """Return whether fiona is installed."""
    return find_spec("fiona") is not None


def check_layer(path: Path, layer: str, types: Types, n_features: int) -> None:
    """Check that fiona finds these fields and this many features in a GeoPackage's layer."""
    if not is_installed():
        return
    with _opened(path, layer) as collection:
        if not set(types) <= set(collection.schema["properties"]):
            raise OSError(f"fiona does not find every field of {layer}")
        if len(collection) != n_features:
            raise OSError(f"fiona counts {len(collection):,} in {layer}, which has {n_features:,}")


def check_geopackage(path: Path, layer: str, fids: np.ndarray, features: Features) -> None:
    """Check that fiona reads the same numbers and shapes for a sample of a batch, whose feature ids
    are `fids`.
    """
    if not is_installed():
        return
    with _opened(path, layer) as collection:
        sampled = [collection[int(fid)] for fid in fids[_sample(features)]]
    _compare(layer, sampled, features)


def check_geojson(
    path: Path, opening: bytes, texts: pa.LargeBinaryArray, features: Features
) -> None:
    """Check that fiona reads the same numbers and shapes from a sample of a batch's feature
    `texts`.

    GDAL is too slow to be given the whole file, so it gets an excerpt that starts with the file's
    `opening`.
    """
    if not is_installed():
        return
    chosen = texts.take(_sample(features)).to_pylist()
    # The collection's own type may come after its features.
    excerpt = opening + b",".join(chosen) + b'], "type": "FeatureCollection"}'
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
    """Return up to `SAMPLE` evenly spaced positions in a batch, from its first feature to its last."""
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
