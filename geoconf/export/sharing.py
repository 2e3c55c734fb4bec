"""The one rule for files that are sent on.

They name the values of place-like columns, of the geocoder's and of those in `--map-columns`, and withhold the rest.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl

from geoconf.calibration.fitted import GROUP_KEY, Fitted
from geoconf.errors import listed
from geoconf.export.report import Cell, Line, Report
from geoconf.findings.finding import Finding, Kind
from geoconf.inputs.read import Provenance
from geoconf.quoting import Quoting
from geoconf.table import headings
from geoconf.table.fields import ALL, BLANK, POOL

PLACE_WORDS = frozenset(
    {"country", "nation", "continent", "state", "province", "prov", "territory", "region", "subregion", "macroregion",
     "county", "district", "canton", "prefecture", "parish", "borough", "municipality", "commune", "city", "town",
     "village", "locality", "suburb", "neighborhood", "neighbourhood", "metro", "admin", "adm", "postcode", "postal",
     "zip", "zipcode", "fips", "nuts", "population", "pop", "density", "elevation", "timezone", "placetype", "urban",
     "rural", "countrycode", "statecode", "pays", "ville", "departement", "département", "région", "bundesland",
     "kreis", "stadt", "gemeinde", "plz", "gemeente", "provincie", "woonplaats", "provincia", "municipio", "ciudad",
     "estado", "comune", "regione"}
)  # fmt: skip
# A place-like name may hold these too, and no other word: `state_code` is one, and `email_state` is not.
QUALIFIERS = frozenset(
    {"name", "code", "abbr", "iso", "area", "level", "type", "class", "size", "total", "band", "prefix", "sector",
     "result", "response", "components", "properties", "geocodio", "input", "billing", "shipping",
     *headings.RESOLVED_WORDS, *headings.TRUE_WORDS}
)  # fmt: skip
GEOCODER_ROLES = ("tier", "score", "place", "locale")
OWN_ROLES = ("id", "label")

EMAIL = r"[^\s@(),;:\"]+@[^\s@(),;:\"]*\w"
_STREET = (
    r"\b(?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|court|boulevard|blvd|rue|chemin|via|calle|avenida|rua|"
    r"ulica|apt|flat|box)\b|(?:stra(?:ss|ß)e|str|straat|weg|laan|gracht|plein|platz|gasse|gatan|vej|veien|katu)\b"
)
_FULL_POSTCODE = r"\b(?:[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|\d{4} ?[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{5}-\d{4})\b"
_ADDRESS = rf"^\d{{1,5}}[a-z]?,? \w*[^\W\d].* |\d.*(?:{_STREET})|(?:{_STREET}).*\d|\d[a-z]?, \D|{_FULL_POSTCODE}"
# Whatever its column is called, such a value is a person's or a home's.
PERSONAL = f"(?i){EMAIL}|{_ADDRESS}"
# Shorter group names are also ordinary words and numbers, and count as names only beside their locale.
SHORTEST_TELLING_NAME = 4
# Where `listed` cuts a name short.
LISTED_CHARACTERS = 80
ABOUT_GROUPS = (Kind.STARVED, Kind.LOOSELY_KNOWN)
ABOUT_PLACES = (Kind.NAMESAKE, Kind.OFF_CENTRE)


def is_place_like(column: str) -> bool:
    """
    >>> [is_place_like(name) for name in ("State", "admin1_code", "email_state", "account_region_owner", "admin")]
    [True, True, False, False, False]
    """
    words = headings.words(column)
    if "admin" in words and not any(word.isdigit() or word in ("area", "level") for word in words):
        return False
    telling = {word for word in words if not word.isdigit()} - QUALIFIERS
    return bool(telling) and telling <= PLACE_WORDS


def is_personal(value: str) -> bool:
    return re.search(PERSONAL, value) is not None


class Sharing:
    """What one file may say of these rows. It remembers what it withheld, for `note`."""

    def __init__(self, source: Provenance, map_columns: Iterable[str] = ()) -> None:
        self._source, self._columns = source, source.columns
        self._asked = {column for name in map_columns for column in source.columns.find(name, "--map-columns")}
        self._verdicts: dict[str, bool] = {}
        self._withheld_columns: set[str] = set()
        self._withheld_details: set[str] = set()
        # The locales and groups that go by another name.
        self._locales: dict[str, str] = {}
        self._groups: dict[str, str] = {}

    def allow_roles(self, *roles: str) -> None:
        """For a page that shows these on every row anyway."""
        self._asked |= self._playing(roles)

    def rename(self, fitted: Fitted, groups: pl.DataFrame) -> None:
        """Number the groups, of these rows and of the calibration, and the locales whose names may not be shown."""
        known = pl.concat([fitted.groups.select(GROUP_KEY), groups.select(GROUP_KEY).sort(GROUP_KEY)])
        # Inputs with the same file name take their paths as locales.
        paths = [name for name in self._source.input_names if Path(name).parent.name]
        locales = known["locale"].unique().sort()
        hidden = locales.filter(locales.is_in(paths) | locales.str.contains(EMAIL))
        self._locales = {name: f"locale {number}" for number, name in enumerate(hidden, 1)}
        method = fitted.method
        grouping = [*method.by, *(binning.column for binning in method.bins)]
        columns = {column for name in grouping for column in self._columns.find(name, "--by")}
        named = known["group_name"].unique(maintain_order=True)
        named = named.filter(~named.is_in([ALL, BLANK, POOL]))
        secret = {column for column in columns if not self._may_name(column)}
        if not secret:
            named = named.filter(named.str.contains(PERSONAL)) if columns - self._asked else named.clear()
        if len(named):
            self._withheld_columns |= secret or columns - self._asked
        self._groups = {name: f"group {number}" for number, name in enumerate(named, 1)}

    def locale(self, name: str) -> str:
        return self._locales.get(name, name)

    def renamed(self, table: pl.DataFrame) -> pl.DataFrame:
        """A table with its `locale` and any `group_name` as they are shown."""
        table = table.with_columns(pl.col("locale").replace(self._locales))
        if "group_name" in table.columns:
            table = table.with_columns(pl.col("group_name").replace(self._groups))
        return table

    def report(self, report: Report, findings: Collection[Finding] = ()) -> Report:
        """The report as it may be sent on."""
        return replace(
            report,
            lines=[self._line(line) for line in report.lines],
            findings=[self.sentence(finding) for finding in findings],
            notices=[self.text(notice) for notice in report.notices],
            failures=[self.text(failure) for failure in report.failures],
        )

    def sentence(self, finding: Finding) -> str:
        if finding.kind in ABOUT_GROUPS:
            return self.text(finding.sentence)
        if self._may_tell(finding):
            return self._with_locales_renamed(finding.sentence)
        return self._with_locales_renamed(finding.discreet_sentence)

    def text(self, message: str) -> str:
        """A notice or a failure, without the ids, paths, groups and email addresses that it quotes."""
        if isinstance(message, Quoting):
            self._withheld_details.add("quoted ids and cells")
            message = message.discreet
        message = self._with_locales_renamed(self._with_groups_renamed(message))
        for path, stand_in in self._paths:
            if path in message:
                self._withheld_details.add("input paths")
                message = message.replace(path, stand_in)
        if not self._asked & self._columns_with_emails and re.search(EMAIL, message):
            self._withheld_details.add("email addresses")
            message = re.sub(EMAIL, "(withheld)", message)
        return message

    @cached_property
    def names_places(self) -> bool:
        """False where the geocoder's `place` is really the address."""
        return all(map(self._may_name, self._playing(["place"])))

    def note(self, anonymous: bool = False) -> list[str]:
        """For the sender: what has been withheld, and how to show it."""
        columns = sorted(self._withheld_columns)
        parts = sorted(self._withheld_details)
        cure = "summary.json has it all."
        if columns:
            parts.insert(0, f"the values of {listed(columns)}")
            wanted = ",".join(sorted({*columns, *self._asked}))
            argument = wanted if re.fullmatch(r"[\w,.]+", wanted) else f'"{wanted}"'
            instead = " in place of --map-anonymous" if anonymous else ""
            cure = f"To name the values, pass --map-columns {argument}{instead}; {cure}"
        return [f"Withheld for sharing: {'; '.join(parts)}. {cure}"] if parts else []

    def _playing(self, roles: Iterable[str]) -> set[str]:
        return {column for role in roles for column in self._columns.roles.get(role, [])}

    def _may_name(self, column: str) -> bool:
        if column not in self._verdicts:
            geocoders = self._playing(GEOCODER_ROLES) | self._source.gazetteer_columns
            harmless = column in geocoders or is_place_like(column)
            own = column in self._playing(OWN_ROLES)
            self._verdicts[column] = harmless and not own and not self._holds_personal_values(column)
        return column in self._asked or self._verdicts[column]

    def _sample(self, column: str) -> pl.Series:
        return self._source.sample(column)

    def _holds_personal_values(self, column: str) -> bool:
        cells = self._sample(column)
        values = cells.unique()
        if values.str.contains(EMAIL).any() or values.str.contains(PERSONAL).sum() * 5 > len(values):
            return True
        # In any language, addresses hold numbers and seldom repeat.
        numbered = values.str.contains(r"\d").sum() * 2 > len(values)
        return column in self._playing(["place"]) and numbered and len(values) * 2 > len(cells)

    @cached_property
    def _columns_with_emails(self) -> set[str]:
        return {column for column in self._asked if self._sample(column).str.contains(EMAIL).any()}

    def _may_tell(self, finding: Finding) -> bool:
        if finding.sentence == finding.discreet_sentence:
            return True
        if finding.column is not None and finding.kind not in ABOUT_PLACES:
            column, value = finding.column, finding.value or ""
            allowed = column in self._asked or (self._may_name(column) and not is_personal(value))
            if not allowed:
                self._withheld_columns.add(column)
            return allowed
        places = self._playing(["place"])
        if places & self._asked:
            return True
        if finding.kind in ABOUT_PLACES:
            # A place with no name goes by its coordinates, which may be a home's.
            harmless = finding.column == "place" and not is_personal(finding.value or "")
        else:
            harmless = not is_personal(finding.sentence.partition("near ")[2].rpartition(": ")[0])
        if not self.names_places:
            self._withheld_columns |= places
        elif not harmless:
            self._withheld_details.add("where some findings lie")
        return harmless and self.names_places

    def _line(self, line: Line) -> Line:
        locale, second, *rest = line.cells
        cells = [
            Cell(self.locale(locale.text)),
            replace(second, text=self._groups.get(second.text, second.text)),
            *rest,
        ]
        return replace(line, locale=self.locale(line.locale), cells=cells)

    def _with_locales_renamed(self, message: str) -> str:
        for name in sorted(self._locales, key=len, reverse=True):
            message = message.replace(name, self._locales[name])
        return message

    def _with_groups_renamed(self, message: str) -> str:
        if not self._groups:
            return message
        quoted = self._group_spellings.intersection(_phrases(message, self._longest_group))
        patterns = [_mention_of(name) for name in sorted(quoted, key=len, reverse=True)]
        if not patterns:
            return message
        return re.sub("|".join(patterns), lambda found: self._groups.get(found[0], "a group"), message)

    @cached_property
    def _group_spellings(self) -> set[str]:
        """Whole, and cut short as in a list, alone or after their locale."""
        lengths = range(LISTED_CHARACTERS // 2, LISTED_CHARACTERS + 1)
        long = [name for name in self._groups if len(name) > lengths[0]]
        return {*self._groups, *(name[:length] for name in long for length in lengths)}

    @cached_property
    def _longest_group(self) -> int:
        return max(map(len, self._groups))

    @cached_property
    def _paths(self) -> list[tuple[str, str]]:
        """Longest first, as one may hold another."""
        source = self._source
        called = {name: Path(name).name if source.inputs[1:] else "the input" for name in source.input_names}
        if source.truth_name:
            called[source.truth_name] = "the truth file"
        if source.gazetteer_name:
            called[source.gazetteer_name] = "the gazetteer"
        paths = [(name, other) for name, other in called.items() if name != other and re.search(r"[./\\]", name)]
        return sorted(paths, key=lambda pair: -len(pair[0]))


def _phrases(text: str, longest: int) -> Iterator[str]:
    """Every stretch of the text that cuts no word."""
    for start in re.finditer(r"(?<!\w)", text):
        rest = text[start.start() : start.start() + longest + 1]
        for end in re.finditer(r"(?!\w)", rest):
            yield rest[: end.start()]


def _mention_of(group: str) -> str:
    name = re.escape(group)
    if len(group) >= SHORTEST_TELLING_NAME:
        return rf"(?<!\w){name}(?!\w)"
    return rf"(?<= / ){name}(?!\w)|(?<= \(){name}(?=\):)"
