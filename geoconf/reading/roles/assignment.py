"""Which column plays which role. Where the names leave doubt, the user is asked."""

from dataclasses import dataclass

from geoconf.model.fields import RESOLVED, TRUE
from geoconf.options import Reading
from geoconf.reading.containers.table import Table
from geoconf.reading.roles import dialects, ids, locales, sides
from geoconf.reading.roles.clues import Clues
from geoconf.reading.roles.dialects import Dialect
from geoconf.reading.roles.points import Point

GEOCODER_ROLES = ("place_id", "place", "tier", "score")
# These change how rows are counted, so a heading alone never gives them.
ONLY_BY_USER = ("split", "rank")


@dataclass(frozen=True)
class Assignment:
    """The roles of one input's columns."""

    dialect: Dialect
    true: Point | None
    resolved: Point | None
    # The column for each role, apart from the coordinates.
    roles: dict[str, str]
    # Points that were given no role.
    spare: tuple[Point, ...]
    # A country column taken as the locale on its name alone, because a point is in another file.
    unproven_locale: str | None = None

    @property
    def played(self) -> dict[str, str]:
        """The column for each role, coordinates included."""
        played = dict(self.roles)
        for fields, point in ((TRUE, self.true), (RESOLVED, self.resolved)):
            if point:
                played[fields.lat] = point.lat
                played[fields.lon] = point.lon
        return played


def assign_roles(
    table: Table,
    reading: Reading,
    *,
    has_gazetteer: bool,
    has_truth_file: bool,
    has_named_locale: bool,
) -> Assignment:
    """The roles of a table's columns, given what comes from outside it."""
    clues = Clues.of(table, reading)
    roles = _roles(clues)
    if has_gazetteer:
        ids.require_place_id(table, roles)
    needs = sides.Needs(true=not has_truth_file, resolved=not has_gazetteer)
    chosen = sides.choose(clues, needs, place_id=roles.get("place_id"))
    dialect = clues.dialect
    if dialect is dialects.PLAIN and chosen.resolved and chosen.resolved_is_leftover:
        dialect = dialects.namesake(table.columns, chosen.resolved.columns)
    true = chosen.true and chosen.true.with_crs(table, reading.crs)
    resolved = chosen.resolved and chosen.resolved.with_crs(table, reading.crs)
    locale = None if has_named_locale else locales.locale_column(clues, true, resolved)
    unproven_locale = None
    if locale:
        roles["locale"] = locale
        is_guessed = not clues.by_user("locale") and locales.may_be_returned(locale)
        if is_guessed and (has_truth_file or has_gazetteer):
            unproven_locale = locale
    return Assignment(dialect, true, resolved, roles, chosen.spare, unproven_locale)


def _roles(clues: Clues) -> dict[str, str]:
    found = {
        "id": ids.id_column(clues),
        "label": clues.by_user("label") or clues.by_heading("label") or clues.by_geocoder("label"),
    }
    for role in GEOCODER_ROLES:
        found[role] = clues.by_user(role) or clues.by_geocoder(role) or clues.by_heading(role)
    for role in ONLY_BY_USER:
        found[role] = clues.by_user(role)
    return {role: column for role, column in found.items() if column}
