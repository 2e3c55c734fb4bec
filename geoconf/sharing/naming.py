"""Whose values a shared file may name."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from geoconf.findings.finding import Finding, Quote
from geoconf.findings.kinds import Kind
from geoconf.reading.read import Provenance
from geoconf.sharing.personal import EMAIL, PERSONAL, is_personal
from geoconf.sharing.places import is_place_like
from geoconf.sharing.withheld import Told, detail, values_of

GEOCODER_ROLES = ("tier", "score", "place", "locale")
OWN_ROLES = ("id", "label")
ABOUT_PLACES = (Kind.NAMESAKE, Kind.OFF_CENTRE, Kind.FALLBACK)


@dataclass(frozen=True)
class Naming:
    """The sender asked for the columns in `asked`; those in `harmless` need no asking."""

    asked: frozenset[str]
    harmless: frozenset[str]
    # The columns that hold the geocoder's name for its answer.
    places: frozenset[str]

    def may_name(self, column: str) -> bool:
        """Whether the column's values may be shown, unless one is itself personal."""
        return column in self.asked or column in self.harmless

    @property
    def names_places(self) -> bool:
        """False where the geocoder's `place` is really the address."""
        return all(map(self.may_name, self.places))

    def sentence(self, finding: Finding) -> Told:
        """The finding in full, or else in its discreet words."""
        if finding.sentence == finding.discreet_sentence:
            return Told(finding.sentence)
        if finding.quote:
            return self._with_a_quote(finding, finding.quote)
        if finding.column is not None and finding.kind not in ABOUT_PLACES:
            return self._about_a_value(finding, finding.column)
        return self._about_a_place(finding)

    def _may_quote(self, column: str, texts: Iterable[str]) -> bool:
        is_harmless = column in self.harmless and not any(map(is_personal, texts))
        return is_harmless or column in self.asked

    def _with_a_quote(self, finding: Finding, quote: Quote) -> Told:
        if self._may_quote(quote.column, quote.texts):
            return Told(finding.sentence)
        text, withheld = self.sentence(finding.without_quote())
        return Told(text, withheld + values_of([quote.column]))

    def _about_a_value(self, finding: Finding, column: str) -> Told:
        if self._may_quote(column, [finding.value or ""]):
            return Told(finding.sentence)
        return Told(finding.discreet_sentence, values_of([column]))

    def _about_a_place(self, finding: Finding) -> Told:
        if self.places & self.asked:
            return Told(finding.sentence)
        if not self.names_places:
            return Told(finding.discreet_sentence, values_of(self.places))
        if _may_point_at_a_home(finding):
            return Told(finding.discreet_sentence, detail("where some findings lie"))
        return Told(finding.sentence)


def naming_of(source: Provenance, asked: Iterable[str]) -> Naming:
    """Judge each column by its role, its name and a sample of its values."""
    places = playing(source, ["place"])
    candidates = playing(source, GEOCODER_ROLES).union(source.gazetteer_columns)
    candidates = candidates.union(filter(is_place_like, source.columns.types))
    candidates -= playing(source, OWN_ROLES)
    harmless = set()
    for column in candidates:
        cells = source.sample(column)
        is_address = column in places and _looks_like_addresses(cells)
        if not is_address and not _holds_personal_values(cells):
            harmless.add(column)
    return Naming(frozenset(asked), frozenset(harmless), places)


def playing(source: Provenance, roles: Iterable[str]) -> frozenset[str]:
    """The columns that have these roles."""
    columns: set[str] = set()
    for role in roles:
        columns.update(source.columns.roles.get(role, []))
    return frozenset(columns)


def found(source: Provenance, names: Iterable[str], flag: str) -> frozenset[str]:
    """The columns that the user means by these names, given with this flag."""
    columns: set[str] = set()
    for name in names:
        columns.update(source.columns.find(name, flag))
    return frozenset(columns)


def holds_emails(cells: pl.Series) -> bool:
    """Whether any cell has an email address in it."""
    return cells.str.contains(EMAIL).any()


def _holds_personal_values(cells: pl.Series) -> bool:
    """One email address is enough; of other personal values, over a fifth."""
    values = cells.unique()
    n_personal = values.str.contains(PERSONAL).sum()
    return holds_emails(values) or n_personal * 5 > len(values)


def _looks_like_addresses(cells: pl.Series) -> bool:
    """In any language, addresses hold numbers and seldom repeat."""
    values = cells.unique()
    n_numbered = values.str.contains(r"\d").sum()
    mostly_numbered = n_numbered * 2 > len(values)
    mostly_distinct = len(values) * 2 > len(cells)
    return mostly_numbered and mostly_distinct


def _may_point_at_a_home(finding: Finding) -> bool:
    if finding.kind in ABOUT_PLACES:
        # A place with no name goes by its coordinates, which may be a home's.
        return finding.column != "place" or is_personal(finding.value or "")
    return is_personal(finding.landmark or "")
