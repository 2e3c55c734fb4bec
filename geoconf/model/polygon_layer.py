"""Polygons as they were read from a user's layer."""

from dataclasses import dataclass

from geoconf.geodesy.polygons import Polygons
from geoconf.model.notice import Notice


@dataclass(frozen=True, repr=False, eq=False)
class PolygonLayer(Polygons):
    """`Polygons`, with what the user should know about how they were read."""

    notices: tuple[Notice, ...] = ()
