"""A wide table: a line for each query, and a point for each geocoder."""

import re
from dataclasses import replace

from geoconf.model import headings
from geoconf.model.headings import NEUTRAL_WORDS, RESOLVED_WORDS, TRUE_WORDS
from geoconf.options import Reading
from geoconf.reading.containers.table import Table
from geoconf.reading.roles import dialects
from geoconf.reading.roles.lines import GEOCODER_NAMES
from geoconf.reading.roles.points import Point, points_in
from geoconf.reading.roles.sides import named_point, only_point

TRUTH_CURE = (
    "Name the true point with --column true_lat=NAME --column true_lon=NAME, or pass --truth PATH."
)


def readings(table: Table, reading: Reading, has_truth_file: bool) -> list[tuple[str, Reading]]:
    """Each geocoder's name, and how to read its point. Empty unless the table is wide."""
    if named_point(table, reading, "resolved"):
        return []
    true = None if has_truth_file else named_point(table, reading, "true")
    points = [point for point in points_in(table) if point != true and _is_a_geocoders(point)]
    if len(points) < 2 or _is_one_geocoders(table, points) or _is_long(table, points):
        return []
    columns = dict(reading.columns)
    if not has_truth_file:
        columns |= _named("true", true or only_point(table, TRUE_WORDS, TRUTH_CURE))
    found = []
    for point in points:
        own = columns | _named("resolved", point)
        found.append((name_of(point), replace(reading, columns=own)))
    return found


def name_of(point: Point) -> str:
    """The heading without its axis, in the user's spelling.

    >>> [name_of(Point(lat, "")) for lat in ("BingBatch.lat", "lat_census", "here_v7_y")]
    ['BingBatch', 'census', 'here_v7']
    """
    heading = headings.axis_of(point.lat)
    if point.in_one_cell or heading is None:
        return point.lat
    north_words, _ = headings.AXES[heading.family]
    axis = "|".join(north_words)
    for pattern in (rf"[\W_]*({axis})\W*$", rf"^({axis})[\W_]*"):
        name = re.sub(pattern, "", point.lat, flags=re.IGNORECASE)
        if headings.squashed(name) == headings.squashed(heading.rest):
            return name
    return heading.rest


def _is_one_geocoders(table: Table, points: list[Point]) -> bool:
    """A geocoder's own output is no wide table, unless its point's heading names it."""
    dialect = dialects.recognise(table.columns)
    if dialect is dialects.PLAIN:
        return False
    own_words = set(headings.words(dialect.name))
    return bool(dialect.status) or not any(point.words & own_words for point in points)


def _is_long(table: Table, points: list[Point]) -> bool:
    has_geocoder_column = headings.first_named(table.columns, GEOCODER_NAMES) is not None
    return has_geocoder_column and any(point.words <= RESOLVED_WORDS for point in points)


def _is_a_geocoders(point: Point) -> bool:
    return not point.words & TRUE_WORDS and not point.words <= NEUTRAL_WORDS


def _named(side: str, point: Point) -> dict[str, str]:
    return {f"{side}_lat": point.lat, f"{side}_lon": point.lon}
