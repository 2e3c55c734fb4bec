"""Which column plays which role. Where the names leave doubt, the user is asked."""

from dataclasses import dataclass

from geoconf.errors import GeoconfError, listed
from geoconf.inputs.containers.table import RESPONSE, RESULT, Table
from geoconf.inputs.roles import dialects
from geoconf.inputs.roles.dialects import DIALECTS, Dialect
from geoconf.inputs.roles.points import Point, points_in
from geoconf.options import Reading
from geoconf.table import headings
from geoconf.table.headings import NEUTRAL_WORDS, RESOLVED_WORDS, ROLE_NAMES, TRUE_WORDS

PLAIN = Dialect("")
SIDES = {"true": TRUE_WORDS, "resolved": RESOLVED_WORDS}


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    true: Point | None
    resolved: Point | None
    roles: dict[str, str]
    # Points that were given no role.
    spare: list[Point]

    @property
    def played(self) -> dict[str, str]:
        """The column for each role, coordinates included."""
        sides = {"true": self.true, "resolved": self.resolved}
        return self.roles | {
            f"{side}_{axis}": getattr(point, axis) for side, point in sides.items() if point for axis in ("lat", "lon")
        }


def find_layout(table: Table, reading: Reading, has_gazetteer: bool, has_truth_file: bool) -> Layout:
    dialect = dialects.recognise(table.columns) or PLAIN
    returned = {dialects.find(table.columns, name) for name in dialect.returns}
    roles = _roles(table, dialect, reading, returned)
    if has_gazetteer and "place_id" not in roles:
        raise GeoconfError(
            f"{table.name} has no column of place ids to look up in the gazetteer. "
            f"Name it with --column place_id=NAME. It has: {listed(table.columns, 40)}."
        )
    resolved = named_point(table, reading, "resolved") or _dialect_point(table, dialect.resolved)
    true = None if has_truth_file else named_point(table, reading, "true") or _dialect_point(table, dialect.true)
    if true and resolved and {true.lat, true.lon} & {resolved.lat, resolved.lon}:
        raise GeoconfError(
            f"{table.name}: the same columns ({true}) are used as both the true and the resolved point, "
            "so every error would be zero. Name different ones with --column."
        )
    taken = returned | {name for point in (true, resolved) if point for name in (point.lat, point.lon)}
    free = [point for point in points_in(table) if not {point.lat, point.lon} & taken]
    if not has_truth_file:
        true = true or _labelled(table, free, "true")
    resolved = resolved or _labelled(table, free, "resolved")
    spare = _without_copies(table, [p for p in free if not p.words & (TRUE_WORDS | RESOLVED_WORDS)], true, resolved)

    # One point left over takes the one role left over. It is the truth only if its name claims nothing else.
    if resolved is None and not has_gazetteer:
        if len(spare) != 1:
            raise _no_resolved_point(table, spare, true, roles)
        resolved = spare.pop()
        dialect = _namesake_dialect(table, resolved) if dialect is PLAIN else dialect
    elif true is None and not has_truth_file and len(spare) == 1 and spare[0].words <= NEUTRAL_WORDS:
        true = spare.pop()
    true, resolved = (point and point.with_crs(table, reading.crs) for point in (true, resolved))
    return Layout(dialect, true, resolved, roles, spare)


def named_point(table: Table, reading: Reading, side: str) -> Point | None:
    """The point that `--column` gives for one side."""
    given = {axis: reading.columns.get(f"{side}_{axis}") for axis in ("point", "lat", "lon")}
    if not any(given.values()):
        return None
    whole = given["point"] or (given["lat"] if given["lat"] == given["lon"] else None)
    if whole in table.geometries:
        return Point(f"{whole}_lat", f"{whole}_lon")
    lat, lon = (whole, whole) if whole else (given["lat"], given["lon"])
    if not (lat and lon):
        raise GeoconfError(f"--column needs both {side}_lat=NAME and {side}_lon=NAME, or {side}_point=NAME.")
    lat, lon = (headings.column_named(table.columns, name, "--column", table.name) for name in (lat, lon))
    return Point(lat, lon)


def only_point(table: Table, preferred: frozenset[str], cure: str) -> Point:
    """The point of a table that should hold just one, such as a gazetteer."""
    points = points_in(table)
    points = [point for point in points if point.words & preferred] or points
    points = [point for point in points if point.words <= NEUTRAL_WORDS] or points
    points = [point for point in points if point.stem in table.geometries] or points
    if len(points) != 1:
        found = f"several points ({'; '.join(map(str, points))})" if points else "no coordinates"
        raise GeoconfError(f"{table.name} has {found}. {cure} It has: {listed(table.columns, 40)}.")
    return points[0]


def _roles(table: Table, dialect: Dialect, reading: Reading, returned: set[str | None]) -> dict[str, str]:
    users = [column for column in table.columns if column not in returned and not column.startswith((RESULT, RESPONSE))]
    found = {role: headings.first_named(users, wanted) for role, wanted in ROLE_NAMES.items()}
    for role, name in dialect.roles.items():
        users_own = found[role] if role in ("id", "label") else None
        found[role] = users_own or dialects.find(table.columns, name) or found[role]
    for role in (*ROLE_NAMES, "split", "rank"):
        if role in reading.columns:
            found[role] = headings.column_named(table.columns, reading.columns[role], "--column", table.name)
    if found.get("rank") and not found["id"]:
        raise GeoconfError(f"{table.name}: ranked candidates share an id. Name it with --column id=NAME.")
    return {role: column for role, column in found.items() if column}


def _dialect_point(table: Table, wanted: tuple[str, str] | None) -> Point | None:
    lat, lon = (dialects.find(table.columns, name) for name in wanted or ("", ""))
    return Point(lat, lon) if lat and lon else None


def _namesake_dialect(table: Table, resolved: Point) -> Dialect:
    for dialect in DIALECTS:
        fits = all(dialects.find(table.columns, name) for name in dialect.roles.values())
        if not dialect.signature and fits and dialect.resolved == (resolved.lat, resolved.lon):
            return dialect
    return PLAIN


def _labelled(table: Table, free: list[Point], side: str) -> Point | None:
    other = RESOLVED_WORDS if side == "true" else TRUE_WORDS
    found = _without_copies(table, [p for p in free if p.words & SIDES[side] and not p.words & other])
    if len(found) > 1:
        choices = "".join(f"\n  {point.flags(side)}" for point in found[:12])
        raise GeoconfError(f"{table.name} has several columns that could be the {side} point. Choose one:{choices}")
    return found[0] if found else None


def _without_copies(table: Table, points: list[Point], *known: Point | None) -> list[Point]:
    """A layer's geometry often repeats two of its columns."""

    def is_geometry(point: Point) -> bool:
        return point.stem in table.geometries

    kept = [point for point in known if point]
    for point in sorted(points, key=is_geometry, reverse=True):
        if not any(_same_places(table, point, other) for other in kept if is_geometry(point) or is_geometry(other)):
            kept.append(point)
    return [point for point in points if point in kept]


def _same_places(table: Table, one: Point, other: Point) -> bool:
    first, second = (point.read(table.sample).select("lat", "lon") for point in (one, other))
    apart = (first - second).drop_nulls()
    return len(apart) > 0 and all(column.abs().lt(1e-6).all() for column in apart)


def _no_resolved_point(table: Table, spare: list[Point], true: Point | None, roles: dict[str, str]) -> GeoconfError:
    if spare:
        choices = [point.flags("resolved") for point in spare]
        if true is None:
            choices = [f"{a.flags('true')} {b.flags('resolved')}" for a in spare for b in spare if a != b]
        return GeoconfError(
            f"{table.name}: the column names do not say which point is the true one and which the resolved. "
            "Choose one:" + "".join(f"\n  {choice}" for choice in choices[:12])
        )
    if "place_id" in roles:
        return GeoconfError(
            f"{table.name} has place ids ({roles['place_id']}) but no resolved points. "
            "Pass the gazetteer that the ids come from with --gazetteer PATH."
        )
    return GeoconfError(
        f"{table.name} has no columns that look like a resolved point. Name them with --column resolved_lat=NAME "
        f"--column resolved_lon=NAME. It has: {listed(table.columns, 40)}."
    )
