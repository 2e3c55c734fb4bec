"""Parse Well-Known Binary safely.

GEOS recurses into nested collections until the process crashes, while GDAL stops at a depth of 32.
So GDAL first tries any cell that is long enough to be a danger. It is imported only then.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray

from geoconf.arrays import Geometries
from geoconf.errors import GeoconfError
from geoconf.threads import parts_of

# Each level takes 9 bytes, and GEOS can go a thousand levels deep.
SAFE_BYTES = 9_000
# The text of a shape is copied several times on its way to GDAL.
CELLS_AT_ONCE = 2_000


def from_wkb(wkb: Any, source: str) -> Geometries:
    """Parse an Arrow array of WKB into shapely geometries, with None for a short one that is damaged."""
    cells = pl.Series(wkb).cast(pl.Binary)
    if _unsafe(cells.filter(cells.bin.size() > SAFE_BYTES).bin.encode("hex"), source).any():
        raise GeoconfError(
            f"{source} holds a geometry that is damaged, or nests collections over 32 deep. "
            "Repair or remove it in a GIS."
        )
    try:
        return np.asarray(shapely.from_wkb(wkb.to_numpy(zero_copy_only=False), on_invalid="fix"))
    except NotImplementedError as error:
        raise GeoconfError(
            f"{source} holds curves. Convert them to straight segments in a GIS, or with "
            "ST_CurveToLine in a view or --query."
        ) from error


def from_hex(cells: pl.Series) -> Geometries:
    """Parse cells of hexadecimal WKB, with None for any that is damaged or nested too deep."""
    long = (cells.str.len_bytes() > 2 * SAFE_BYTES).arg_true()
    safe = cells.clone().scatter(long.filter(_unsafe(cells.gather(long), "The input")), None)
    return np.asarray(shapely.from_wkb(safe.to_numpy(), on_invalid="ignore"))


def parsed_by_gdal(cells: pl.Series, source: str) -> Iterator[NDArray[np.object_]]:
    """Turn WKT or hexadecimal WKB into plain WKB, in parts. What GDAL cannot read becomes None."""
    import pyogrio

    from geoconf import gdal

    for part in parts_of(len(cells), CELLS_AT_ONCE):
        lines = cells[part].to_frame("shape").with_row_index().write_csv(quote_style="always")
        with gdal.as_dataset(lines, "CSV", source) as dataset:
            _, _, wkb, _ = pyogrio.raw.read(dataset, columns=[], GEOM_POSSIBLE_NAMES="shape")
        yield wkb


def _unsafe(hexadecimal: pl.Series, source: str) -> pl.Series:
    """Return whether GDAL refuses each cell."""
    if hexadecimal.is_empty():
        return pl.Series(dtype=pl.Boolean)
    return pl.Series(
        np.concatenate([~wkb.astype(bool) for wkb in parsed_by_gdal(hexadecimal, source)])
    )
