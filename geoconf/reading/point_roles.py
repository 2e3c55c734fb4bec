"""Decide which of a table's points is the true point and which the pin, by rules tried in order.

1. The user named it.
2. The geocoder always writes it there, and it cannot be the user's own.
3. Its heading has a word such as `true` or `geocoded`.
4. It is the one point left, for the one role left.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import NamedTuple

from geoconf.errors import GeoconfError
from geoconf.model import headings
from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT
from geoconf.model.headings import NEUTRAL_WORDS, RESOLVED_WORDS, TRUE_WORDS
from geoconf.options import Reading
from geoconf.reading import dialects
from geoconf.reading.checks.swaps_and_copies import is_partial_copy
from geoconf.reading.columns import ColumnFinder
from geoconf.reading.containers.table import Table
from geoconf.reading.points import Point, points_in

SIDE_WORDS = {"true": TRUE_WORDS, "resolved": RESOLVED_WORDS}
RIVALS_HINT = "If they are several geocoders' answers, `geoconf scorecard` ranks them. "
ALL_COPIES = (
    "The points are the same in many rows, so one looks like a copy of the other. Name the pin with "
    "--column resolved_lat=NAME --column resolved_lon=NAME, and pass true points with --truth PATH."
)
MOST_CHOICES = 12
MOST_EXAMPLES = 12
LONGEST_EXAMPLE = 30
SAME_DEGREES = 1e-6
JSON_WITH_POINT = r'(?s)^\[?\s*\{\s*".*\d\.\d{3}.*\d\.\d{3}'


class Needs(NamedTuple):
    """Which points the input itself must hold, because no truth file or gazetteer gives them."""

    true: bool
    resolved: bool


@dataclass(frozen=True)
class PointRoles:
    """The true point and the pin, as far as they are chosen, and the points left over."""

    true: Point | None
    resolved: Point | None
    spare: tuple[Point, ...] = ()
    resolved_is_leftover: bool = False
    true_is_leftover: bool = False

    @property
    def chosen(self) -> list[Point]:
        """The points that have a role."""
        return [point for point in (self.true, self.resolved) if point]


def choose_points(finder: ColumnFinder, needs: Needs, place_id: str | None) -> PointRoles:
    """Choose an input's true point and pin, or ask the user to if the names leave doubt.

    `place_id` is the input's column of place ids, if any. It serves only to word a refusal.
    """
    sides = _stated(finder, needs)
    _refuse_shared_columns(finder.table, sides)
    sides = _with_named_by_heading(finder, needs, sides)
    sides = _with_leftover(needs, sides)
    if needs.resolved and sides.resolved is None:
        raise _no_resolved_point(finder.table, needs, sides, place_id)
    if sides.true:
        return sides
    return replace(sides, spare=_independent(finder.table, sides.spare, sides.resolved))


def named_point(table: Table, reading: Reading, side: str) -> Point | None:
    """Return the point that `--column` names as the "true" or "resolved" one, if any."""
    lat = reading.columns.get(f"{side}_lat")
    lon = reading.columns.get(f"{side}_lon")
    whole = reading.columns.get(f"{side}_point")
    if whole:
        lat = lon = whole
    if not lat and not lon:
        return None
    if not lat or not lon:
        raise GeoconfError(
            f"--column needs both {side}_lat=NAME and {side}_lon=NAME, or {side}_point=NAME."
        )
    if lat == lon and lat in table.geometries:
        return Point(f"{lat}_lat", f"{lat}_lon")
    return Point(
        headings.column_named(table.columns, lat, "--column", table.name),
        headings.column_named(table.columns, lon, "--column", table.name),
    )


def only_point(table: Table, preferred: frozenset[str], cure: str) -> Point:
    """Return the point of a table that should hold just one, such as a gazetteer.

    Among several, prefer a heading with a `preferred` word, then a neutral heading, then a
    geometry. If that does not leave exactly one, refuse with `cure`.
    """
    points = points_in(table)
    points = [point for point in points if point.words & preferred] or points
    points = [point for point in points if point.words <= NEUTRAL_WORDS] or points
    points = [point for point in points if point.is_geometry_of(table)] or points
    if len(points) == 1:
        return points[0]
    found = "no coordinates"
    if points:
        found = f"several points ({'; '.join(map(str, points))})"
    raise GeoconfError(f"{table.name} has {found}. {cure} {_on_offer(table)}")


def _stated(finder: ColumnFinder, needs: Needs) -> PointRoles:
    """Apply rules 1 and 2: take the points that the user or the dialect names."""
    table = finder.table
    resolved = named_point(table, finder.reading, "resolved") or _geocoders_point(finder)
    true = None
    if needs.true:
        named = named_point(table, finder.reading, "true")
        true = named or _dialect_point(table, finder.dialect.true)
    return PointRoles(true, resolved)


def _with_named_by_heading(finder: ColumnFinder, needs: Needs, sides: PointRoles) -> PointRoles:
    """Apply rule 3. Points whose headings claim neither role become the spare ones."""
    table = finder.table
    taken = set(finder.returned)
    for point in sides.chosen:
        taken.update(point.columns)
    free = [point for point in points_in(table) if taken.isdisjoint(point.columns)]
    if sides.resolved is None:
        sides = replace(sides, resolved=_point_headed_as(table, free, "resolved", sides.true))
    if needs.true and sides.true is None:
        sides = replace(sides, true=_point_headed_as(table, free, "true", sides.resolved))
    neutral = [point for point in free if not _sides_named_by(point)]
    return replace(sides, spare=_without_copies(table, neutral, sides.chosen))


def _with_leftover(needs: Needs, sides: PointRoles) -> PointRoles:
    """Apply rule 4. A leftover point is taken as the truth only if its heading is neutral."""
    if len(sides.spare) != 1:
        return sides
    leftover = sides.spare[0]
    if needs.resolved and sides.resolved is None:
        return PointRoles(sides.true, leftover, resolved_is_leftover=True)
    if needs.true and sides.true is None and leftover.words <= NEUTRAL_WORDS:
        return PointRoles(leftover, sides.resolved, true_is_leftover=True)
    return sides


def _geocoders_point(finder: ColumnFinder) -> Point | None:
    """Return the pin that the dialect declares, unless it may be the user's own point.

    tidygeocoder puts its pin after the user's columns and before the service's, under any name. So
    a bare `lat` is in doubt if another point lies between it and the service's columns.
    """
    table = finder.table
    point = _dialect_point(table, finder.dialect.resolved)
    if point is None or point.lat != "lat":
        return point
    position = table.columns.index
    signature = dialects.find_all(table.columns, finder.dialect.signature)
    first_returned = min(map(position, signature), default=0)
    between = table.columns[position(point.lat) + 1 : first_returned]
    rivals = [other for other in points_in(table) if other.lat in between]
    if all("true" in _sides_named_by(rival) for rival in rivals):
        return point
    return None


def _dialect_point(table: Table, wanted: tuple[str, str] | None) -> Point | None:
    if wanted is None:
        return None
    lat = dialects.find(table.columns, wanted[0])
    lon = dialects.find(table.columns, wanted[1])
    return Point(lat, lon) if lat and lon else None


def _sides_named_by(point: Point) -> set[str]:
    return {side for side, words in SIDE_WORDS.items() if point.words & words}


def _point_headed_as(
    table: Table, free: list[Point], side: str, other: Point | None
) -> Point | None:
    headed = [point for point in free if _sides_named_by(point) == {side}]
    found = _without_copies(table, headed)
    if len(found) > 1:
        choices = _choices(point.flags(side) for point in _independent(table, found, other))
        hint = RIVALS_HINT if side == "resolved" else ""
        raise GeoconfError(
            f"{table.name} has several columns that could be the {side} point. {hint}{choices}"
        )
    return found[0] if found else None


def _independent(table: Table, points: Sequence[Point], other: Point | None) -> tuple[Point, ...]:
    """Keep the points that may be offered as the counterpart of `other`: those that do not copy it."""
    if other is None:
        return tuple(points)
    return tuple(point for point in points if not is_partial_copy(point, other, table.sample))


def _without_copies(
    table: Table, points: list[Point], known: Sequence[Point] = ()
) -> tuple[Point, ...]:
    """Drop each point that repeats another. Of a geometry and its copy, keep the geometry."""
    kept = list(known)
    geometries_first = sorted(points, key=lambda point: not point.is_geometry_of(table))
    for point in geometries_first:
        if not any(_is_copy(table, point, other) for other in kept):
            kept.append(point)
    return tuple(point for point in points if point in kept)


def _is_copy(table: Table, one: Point, other: Point) -> bool:
    if not one.is_geometry_of(table) and not other.is_geometry_of(table):
        return False
    first = one.read(table.sample).select("lat", "lon")
    second = other.read(table.sample).select("lat", "lon")
    apart = (first - second).drop_nulls()
    if apart.is_empty():
        return False
    return all(axis.abs().lt(SAME_DEGREES).all() for axis in apart)


def _refuse_shared_columns(table: Table, sides: PointRoles) -> None:
    if sides.true is None or sides.resolved is None:
        return
    if set(sides.true.columns) & set(sides.resolved.columns):
        raise GeoconfError(
            f"{table.name}: the same columns ({sides.true}) are used as both the true and the resolved point, "
            "so every error would be zero. Name different ones with --column."
        )


def _no_resolved_point(
    table: Table, needs: Needs, sides: PointRoles, place_id: str | None
) -> GeoconfError:
    if sides.spare:
        n_answers = len(sides.spare) - (needs.true and sides.true is None)
        hint = RIVALS_HINT if n_answers > 1 else ""
        return GeoconfError(
            f"{table.name}: the column names do not say which point is the true one and which the resolved. "
            + hint
            + _choices(_ways_to_name(table, needs, sides))
        )
    if replies := _column_of_json(table):
        return GeoconfError(
            f"{table.name}: {replies} holds JSON, which is read only from a JSON file. Save the table as "
            'JSON Lines with that column called response, as pandas does with to_json("replies.jsonl", '
            'orient="records", lines=True).'
        )
    missing = ["resolved", "true"] if needs.true and sides.true is None else ["resolved"]
    in_two = " ".join(f"--column {side}_lat=NAME --column {side}_lon=NAME" for side in missing)
    in_one = " ".join(f"--column {side}_point=NAME" for side in missing)
    cures = [f"Name the columns with {in_two}, or with {in_one} where one cell holds a point."]
    if "true" in missing:
        cures.append("True points may also come from --truth PATH, and `apply` needs none.")
    if place_id:
        lookup = f"If the place ids ({place_id}) stand for the pins, pass their gazetteer with --gazetteer PATH."
        cures.insert(0, lookup)
    return GeoconfError(
        f"{table.name} has no columns that look like a {' point or a '.join(missing)} point. "
        f"{' '.join(cures)} {_on_offer(table)}"
    )


def _on_offer(table: Table) -> str:
    """Return a sentence that lists the columns, and one with the first value of each."""
    columns = headings.on_offer(table.columns)
    if headings.are_values(table.columns):
        return columns
    examples = []
    for name in table.columns[:MOST_EXAMPLES]:
        first = as_text(table.sample[INPUT + name]).drop_nulls().head(1)
        examples += [f"{name} = {value!r}" for value in first.str.head(LONGEST_EXAMPLE)]
    return f"{columns} First values: {'; '.join(examples)}." if examples else columns


def _column_of_json(table: Table) -> str | None:
    """Return the column, if any, whose cells hold whole JSON replies as text."""
    if "JSON" in table.form:
        return None
    for name in table.columns:
        if as_text(table.sample[INPUT + name]).str.contains(JSON_WITH_POINT).any():
            return name
    return None


def _ways_to_name(table: Table, needs: Needs, sides: PointRoles) -> list[str]:
    if sides.true or not needs.true:
        return [point.flags("resolved") for point in _independent(table, sides.spare, sides.true)]
    # Each pair is read to be compared, so a very wide table offers only its first points.
    pairs = permutations(sides.spare[:MOST_CHOICES], 2)
    return [
        f"{true.flags('true')} {resolved.flags('resolved')}"
        for true, resolved in pairs
        if not is_partial_copy(true, resolved, table.sample)
    ]


def _choices(flags: Iterable[str]) -> str:
    choices = list(flags)
    if not choices:
        return ALL_COPIES
    shown = choices[:MOST_CHOICES]
    if len(choices) > MOST_CHOICES:
        shown.append(f"and {len(choices) - MOST_CHOICES:,} more, written in the same way")
    return "\n  ".join(["Choose one:", *shown])
