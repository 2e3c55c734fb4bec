"""A column of geometries. Simple ones are kept in one array, to avoid a shapely object per row."""

from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray

from geoconf.arrays import Bools, Floats, Geometries
from geoconf.buffers import arrow_of, binary_of
from geoconf.geodesy.areas import areas_km2
from geoconf.geodesy.earth import Earth
from geoconf.geodesy.rings import Rings

Kind = Literal["Point", "MultiLineString", "MultiPolygon"]

# Codes of the Well-Known Binary format.
LITTLE_ENDIAN = b"\x01"
POINT = 1
LINE_STRING = 2
POLYGON = 3
MULTI_LINE_STRING = 5
MULTI_POLYGON = 6


@dataclass(frozen=True)
class Shapes:
    """`plain` holds (rows, vertices, lon/lat) for the rows marked `is_plain`, each of one part.

    `others` holds shapely geometries, or None, for the remaining rows.
    """

    kind: Kind
    is_plain: Bools
    plain: Floats
    others: Geometries = field(default_factory=lambda: np.empty(0, object))
    _areas: dict[Earth, Floats] = field(default_factory=dict, init=False)

    @classmethod
    def of_polygons(cls, multipolygons: Geometries) -> Self:
        """Return a column that holds these shapely MultiPolygons."""
        is_plain = np.zeros(len(multipolygons), bool)
        return cls("MultiPolygon", is_plain, np.empty((0, 1, 2)), multipolygons)

    def wkb(self) -> pa.Array:
        """Return each shape as Well-Known Binary, or null for a row without one."""
        plain = _plain_wkb(self.kind, self.plain)
        if not len(self.others):
            return plain
        others = shapely.to_wkb(self.others, byte_order=1)
        return self._interleaved(plain, pa.array(others, plain.type))

    def coordinates(self) -> pa.Array:
        """Return each shape's coordinates as nested lists, as GeoJSON has them."""
        plain = _nested(self.plain, self._plain_offsets())
        if not len(self.others):
            return plain
        if self.kind == "Point":
            others = pa.nulls(len(self.others), plain.type)
        elif self.kind == "MultiPolygon":
            rings = Rings.of(self.others)
            others = _nested(rings.positions, rings.offsets())
        else:
            _, positions, offsets = shapely.to_ragged_array(self.others)
            others = _nested(positions, list(offsets))
        return self._interleaved(plain, others)

    def bounds(self) -> Floats:
        """West, south, east and north of each row; NaN without a geometry."""
        lon = self.plain[..., 0]
        lat = self.plain[..., 1]
        sides = [lon.min(axis=1), lat.min(axis=1), lon.max(axis=1), lat.max(axis=1)]
        boxes = np.empty((len(self.is_plain), 4))
        boxes[self.is_plain] = np.column_stack(sides)
        boxes[~self.is_plain] = shapely.bounds(self.others)
        return boxes

    def geometries(self) -> Geometries:
        """A shapely object for each row."""
        if not self.is_plain.any():
            return self.others.copy()
        wkb = self.wkb().to_numpy(zero_copy_only=False)
        return np.asarray(shapely.from_wkb(wkb))

    def areas_km2(self, earth: Earth) -> Floats:
        """Return each polygon's area in km². It is computed once, however many formats ask."""
        if earth not in self._areas:
            self._areas[earth] = areas_km2(earth, self.geometries())
        return self._areas[earth]

    def _plain_offsets(self) -> list[np.ndarray]:
        """Where each list starts, from the innermost level of nesting to the outermost."""
        if self.kind == "Point":
            return []
        count, vertices, _ = self.plain.shape
        one_each = np.arange(count + 1)
        offsets = [one_each * vertices, one_each]
        if self.kind == "MultiPolygon":
            offsets.append(one_each)
        return offsets

    def _interleaved(self, plain: pa.Array, others: pa.Array) -> pa.Array:
        """Merge the values of the plain rows and of the other rows back into the rows' order."""
        if not len(plain):
            return others
        among_plain = np.cumsum(self.is_plain) - 1
        among_others = np.cumsum(~self.is_plain) - 1
        order = np.where(self.is_plain, among_plain, len(plain) + among_others)
        return pa.concat_arrays([plain, others]).take(arrow_of(order))


def points(lat: Floats, lon: Floats) -> Shapes:
    """A point for each row, and no geometry where a coordinate is NaN."""
    is_missing = np.isnan(lat) | np.isnan(lon)
    is_known = ~is_missing
    positions = np.column_stack([lon[is_known], lat[is_known]])
    missing = np.full(is_missing.sum(), None)
    return Shapes("Point", is_known, positions.reshape(-1, 1, 2), missing)


def _plain_wkb(kind: Kind, positions: Floats) -> pa.Array:
    """Encode plain shapes as Well-Known Binary. All records have the same length."""
    count, vertices, _ = positions.shape
    header = _wkb_header(kind, vertices)
    numbers = positions.reshape(count, 2 * vertices).astype("<f8", copy=False)
    records = np.hstack([np.tile(header, (count, 1)), numbers.view(np.uint8)])
    return binary_of(records)


def _wkb_header(kind: Kind, vertices: int) -> NDArray[np.uint8]:
    """The bytes before the coordinates, for a geometry of one part and one ring."""
    if kind == "Point":
        header = _wkb_opening(POINT)
    elif kind == "MultiLineString":
        header = _wkb_opening(MULTI_LINE_STRING, 1) + _wkb_opening(LINE_STRING, vertices)
    else:
        header = _wkb_opening(MULTI_POLYGON, 1) + _wkb_opening(POLYGON, 1, vertices)
    return np.frombuffer(header, np.uint8)


def _wkb_opening(*type_and_counts: int) -> bytes:
    return LITTLE_ENDIAN + np.array(type_and_counts, "<u4").tobytes()


def _nested(positions: Floats, offsets: list[np.ndarray]) -> pa.Array:
    nested = pa.FixedSizeListArray.from_arrays(arrow_of(positions.ravel()), 2)
    for level in offsets:
        starts = arrow_of(level.astype(np.int64))
        nested = pa.LargeListArray.from_arrays(starts, nested)
    return nested
