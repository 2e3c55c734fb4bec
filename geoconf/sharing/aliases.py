"""Numbers in place of the locales and groups whose names may not be shown."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from geoconf.errors import LONGEST_NAME
from geoconf.model.fields import ALL, BLANK, POOL
from geoconf.model.report import Line
from geoconf.sharing.naming import Naming
from geoconf.sharing.personal import EMAIL, PERSONAL
from geoconf.sharing.withheld import NOTHING, Withheld, values_of

# Shorter group names are also ordinary words and numbers, and count as names only beside their locale.
SHORTEST_TELLING_NAME = 4


@dataclass(frozen=True)
class Aliases:
    """What each hidden name is shown as."""

    locales: Mapping[str, str]
    groups: Mapping[str, str]
    # How a message may quote a hidden group, and the length of the longest.
    spellings: frozenset[str] = frozenset()
    longest: int = 0
    withheld: Withheld = NOTHING

    def locale(self, name: str) -> str:
        """A locale as it is shown."""
        return self.locales.get(name, name)

    def in_table(self, table: pl.DataFrame) -> pl.DataFrame:
        """The table with its `locale` and any `group_name` as they are shown."""
        table = table.with_columns(pl.col("locale").replace(self.locales))
        if "group_name" in table.columns:
            table = table.with_columns(pl.col("group_name").replace(self.groups))
        return table

    def in_line(self, line: Line) -> Line:
        """A report's line starts with its locale, and then its group if it has one."""
        locale, group, *figures = line.cells
        locale = replace(locale, text=self.locale(locale.text))
        group = replace(group, text=self.groups.get(group.text, group.text))
        return replace(line, locale=self.locale(line.locale), cells=[locale, group, *figures])

    def with_locales_renamed(self, message: str) -> str:
        """Longest first, as one name may hold another."""
        for name in sorted(self.locales, key=len, reverse=True):
            message = message.replace(name, self.locales[name])
        return message

    def with_groups_renamed(self, message: str) -> str:
        """There can be a group for each row, so the message's phrases are looked up among them, not the reverse."""
        if not self.groups:
            return message
        quoted = self.spellings.intersection(_phrases(message, self.longest))
        if not quoted:
            return message
        longest_first = sorted(quoted, key=len, reverse=True)
        pattern = "|".join(map(_mention_of, longest_first))
        return re.sub(pattern, self._alias_of, message)

    def _alias_of(self, mention: re.Match[str]) -> str:
        return self.groups.get(mention[0], "a group")


NO_ALIASES = Aliases({}, {})


def aliases_of(
    known: pl.DataFrame, grouping: frozenset[str], naming: Naming, inputs: Collection[str]
) -> Aliases:
    """For the `known` groups, which the columns in `grouping` make of the inputs with these names."""
    locales = _hidden_locales(known["locale"], inputs)
    groups, withheld = _hidden_groups(known["group_name"], grouping, naming)
    return Aliases(
        locales=_numbered(locales, "locale"),
        groups=_numbered(groups, "group"),
        spellings=_spellings(groups),
        longest=max(map(len, groups), default=0),
        withheld=withheld,
    )


def _hidden_locales(locales: pl.Series, inputs: Collection[str]) -> list[str]:
    # Inputs with the same file name take their paths as locales.
    paths = [name for name in inputs if Path(name).parent.name]
    names = locales.unique().sort()
    is_hidden = names.is_in(paths) | names.str.contains(EMAIL)
    return names.filter(is_hidden).to_list()


def _hidden_groups(
    groups: pl.Series, grouping: frozenset[str], naming: Naming
) -> tuple[list[str], Withheld]:
    """All of them if any column is secret; else the personal ones, unless every column was asked for."""
    unasked = grouping - naming.asked
    secret = unasked - naming.harmless
    names = groups.unique(maintain_order=True)
    names = names.filter(~names.is_in([ALL, BLANK, POOL]))
    if not secret:
        names = names.filter(names.str.contains(PERSONAL))
    if not unasked or names.is_empty():
        return [], NOTHING
    return names.to_list(), values_of(secret or unasked)


def _numbered(names: list[str], noun: str) -> dict[str, str]:
    return {name: f"{noun} {number}" for number, name in enumerate(names, 1)}


def _spellings(groups: list[str]) -> frozenset[str]:
    """Whole, and cut short as in a list, alone or after their locale."""
    spellings = set(groups)
    shortest_cut = LONGEST_NAME // 2
    long_names = [name for name in groups if len(name) > shortest_cut]
    for length in range(shortest_cut, LONGEST_NAME + 1):
        spellings.update(name[:length] for name in long_names)
    return frozenset(spellings)


def _phrases(text: str, longest: int) -> Iterator[str]:
    """Every stretch of the text that cuts no word."""
    for opening in re.finditer(r"(?<!\w)", text):
        start = opening.start()
        rest = text[start : start + longest + 1]
        for end in re.finditer(r"(?!\w)", rest):
            yield rest[: end.start()]


def _mention_of(group: str) -> str:
    name = re.escape(group)
    if len(group) >= SHORTEST_TELLING_NAME:
        return rf"(?<!\w){name}(?!\w)"
    return rf"(?<= / ){name}(?!\w)|(?<= \(){name}(?=\):)"
