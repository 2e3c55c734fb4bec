"""The drivers that write layers to files and read them back: one module for each format.

`geoconf.formats` lists them. A module is imported only when its format is used.
"""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import polars as pl

from geoconf.formats import Format
from geoconf.model.layer import Layer

BATCH_ROWS = 20_000
# Each writer loads its libraries on its own thread, while other files are being written. Those that
# load pandas hold this lock, because pandas cannot be imported from two threads at once.
IMPORTING = threading.Lock()


class Batch(NamedTuple):
    """Some consecutive rows of a layer, as they were read from a file."""

    fields: pl.DataFrame
    # Each row's shape as Well-Known Binary, or None. The list is empty unless shapes were asked for.
    wkb: Sequence[bytes | None] = ()


class Driver(NamedTuple):
    """The two functions that a format's module provides, under the name `DRIVER`."""

    # write(layer, metadata, path) stores the layer, and raises `OSError` if it cannot.
    write: Callable[[Layer, Mapping[str, str], Path], None]
    # read(path, layer's name, fields, with_geometry) yields the rows in batches. It leaves out any
    # field that the file lacks, and raises `OSError` or `ValueError` if the file is damaged.
    read: Callable[[Path, str, Sequence[str], bool], Iterator[Batch]]


def driver_of(file_format: Format) -> Driver:
    """Import a format's module, with its libraries, and return its driver."""
    with IMPORTING if file_format.imports_pandas else nullcontext():
        module = import_module(f"{__name__}.{file_format.module}")
    driver: Driver = module.DRIVER
    return driver


def columns_for_gdal(path: Path, layer: str, fields: Sequence[str]) -> list[str]:
    """Return the columns to ask GDAL for, in order to read these fields and the shapes.

    Told to skip a user's column called OGR_GEOMETRY, GDAL would skip the shapes.
    """
    import pyogrio

    present = pyogrio.read_info(path, layer=layer)["fields"]
    return [*fields, *(name for name in present if name.upper() == "OGR_GEOMETRY")]


def read_with_gdal(
    path: Path, layer: str, fields: Sequence[str], with_geometry: bool, **open_options: str
) -> Iterator[Batch]:
    """Yield a layer's rows in batches. It serves as `Driver.read` for any format that GDAL opens."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    from geoconf import gdal

    try:
        with (
            gdal.readable(path) as plain,
            pyogrio.open_arrow(
                plain,
                layer=layer,
                columns=columns_for_gdal(plain, layer, fields),
                read_geometry=with_geometry,
                batch_size=BATCH_ROWS,
                use_pyarrow=True,
                **open_options,
            ) as (about, reader),
        ):
            geometry = about["geometry_name"] or "wkb_geometry"
            present = [name for name in fields if name in reader.schema.names]
            for batch in reader:
                wkb = batch[geometry].to_pylist() if with_geometry else []
                yield Batch(pl.DataFrame(batch.select(present)), wkb)
    except (DataSourceError, DataLayerError) as error:
        raise OSError(error) from error
