"""A layer of zones, indexed once, and what it says of pins and regions."""

import numpy as np
import polars as pl

from geoconf.arrays import Bools, Floats, Ints
from geoconf.geodesy.polygons import NOWHERE, Polygons
from geoconf.geodesy.zoning.edges import Edges
from geoconf.geodesy.zoning.segments import Segments
from geoconf.geodesy.zoning.space import arcs, vectors
from geoconf.geodesy.zoning.touching import SURELY_WITHIN, Regions, Touching
from geoconf.model.fields import RESOLVED, TRUE, PointColumns
from geoconf.model.observations import is_placed
from geoconf.regions.region import Region
from geoconf.threads import PART_LENGTH, in_threads, side_by_side
from geoconf.zones.possible_zones import MOST_LISTED


def zone_names(layer: Polygons) -> pl.Series:
    """The names in order, and then null for the ground outside all. A `zone_no` is a position here."""
    names = pl.Series("zone", layer.names, pl.String)
    return names.sort().extend_constant(None, 1)


class Atlas:
    """Each polygon of the layer is one zone."""

    def __init__(self, layer: Polygons, region: Region) -> None:
        from scipy.spatial import KDTree

        self.names = zone_names(layer)
        self._layer = layer
        self.region = region
        numbers = pl.Series(layer.names).rank("ordinal").to_numpy().astype(np.int64) - 1
        self._outside = len(self.names) - 1
        # By polygon. `NOWHERE` picks the last.
        self._zone_of = np.append(numbers, self._outside)

        segments = Segments.of(layer)
        self._edges, self._touching = side_by_side(
            lambda: Edges(region.earth, layer, segments),
            lambda: Touching(region.earth, layer, segments.rim(layer)),
        )
        self._corners = KDTree(vectors(region.earth, self._touching.corners))

    def located(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds the pin's `home` polygon, `zone_no`, `in_zone` and `edge_m`, and whether it `is_wrong_zone`."""
        pins = rows.select(pl.when(is_placed).then(pl.col(*RESOLVED)))
        distinct = pins.drop_nulls().unique().sort(RESOLVED)
        homes = self._locate(distinct, RESOLVED)
        true_zones, edge_m = side_by_side(
            lambda: self._true_zones(rows),
            lambda: self._edges.distance(_positions(distinct)),
        )
        distinct = distinct.with_columns(
            home=homes, zone_no=self._zone_of[homes], in_zone=homes != NOWHERE, edge_m=edge_m
        )
        found = pins.join(distinct, list(RESOLVED), "left", maintain_order="left")
        is_wrong = found["zone_no"] != true_zones
        return rows.with_columns(*found.drop(RESOLVED), is_wrong_zone=is_wrong)

    def touched(self, circles: pl.DataFrame) -> pl.Series:
        """For located lines with a radius, the `zone_no`s that each region touches. Null for over `MOST_LISTED`."""
        lists = in_threads(self._touched, circles.iter_slices(PART_LENGTH))
        return pl.concat([pl.Series(dtype=pl.List(pl.UInt32)), *lists])

    def _true_zones(self, rows: pl.DataFrame) -> pl.Series:
        is_labelled = rows["error_m"].is_not_null()
        homes = self._locate(rows.select(TRUE).filter(is_labelled), TRUE)
        zones = np.full(len(rows), np.nan)
        zones[is_labelled.to_numpy()] = self._zone_of[homes]
        return pl.Series(zones, nan_to_null=True)

    def _touched(self, circles: pl.DataFrame) -> pl.Series:
        reach = pl.coalesce(pl.col("^inner_radius_m$"), "radius_m")
        circles = circles.with_columns(inner_m=reach).with_row_index()
        small = circles.filter(~self._is_surely_too_wide(circles))
        if small.is_empty():
            return pl.repeat(None, len(circles), dtype=pl.List(pl.UInt32), eager=True)
        regions = Regions(
            self.region.shapes(small),
            _positions(small),
            small["inner_m"].to_numpy(),
            small["home"].to_numpy(),
        )
        region, polygon = self._touching.pairs(regions)
        zone_no = pl.Series(self._zone_of[polygon], dtype=pl.UInt32)
        pairs = pl.DataFrame({"index": small["index"].gather(region), "zone_no": zone_no})
        n_zones = (pl.col("zone_no") != self._outside).sum()
        lists = pairs.unique().sort("zone_no").group_by("index").agg("zone_no", n_zones=n_zones)
        whole = lists.filter(pl.col("n_zones") <= MOST_LISTED)
        in_order = circles.select("index").join(whole, "index", "left", maintain_order="left")
        return in_order["zone_no"]

    def _is_surely_too_wide(self, circles: pl.DataFrame) -> Bools:
        """Spares the search for regions that hold a corner of too many zones."""
        earth = self.region.earth
        pins = vectors(earth, _positions(circles))
        inner = circles["inner_m"].to_numpy() * SURELY_WITHIN
        chords, _ = self._corners.query(pins, [MOST_LISTED + 1], distance_upper_bound=inner.max())
        chords = chords.ravel()
        return np.asarray(np.isfinite(chords) & (arcs(earth, chords) < inner))

    def _locate(self, points: pl.DataFrame, columns: PointColumns) -> Ints:
        return self._layer.locate(points[columns.lat].to_numpy(), points[columns.lon].to_numpy())


def _positions(pins: pl.DataFrame) -> Floats:
    return pins.select(RESOLVED.lon, RESOLVED.lat).to_numpy(order="c")
