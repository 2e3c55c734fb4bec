"""What was left out of a shared file, and the note that tells its sender."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from geoconf.errors import listed


@dataclass(frozen=True)
class Withheld:
    """The columns whose values went unnamed, and other details in words. They add up with `+`."""

    columns: frozenset[str] = frozenset()
    details: frozenset[str] = frozenset()

    def __add__(self, other: "Withheld") -> "Withheld":
        return Withheld(self.columns | other.columns, self.details | other.details)

    def note(self, asked: Iterable[str], anonymous: bool) -> list[str]:
        """One sentence or none, with the flag that would name these columns beside those already asked for."""
        parts = sorted(self.details)
        cure = "summary.json has it all."
        if self.columns:
            parts.insert(0, f"the values of {listed(sorted(self.columns))}")
            flag = _flag_for(self.columns.union(asked))
            if anonymous:
                flag += " in place of --map-anonymous"
            cure = f"To name the values, pass {flag}; {cure}"
        if not parts:
            return []
        return [f"Withheld from summary.md or the map: {'; '.join(parts)}. {cure}"]


NOTHING = Withheld()


class Told(NamedTuple):
    """A message as it is sent on, and what it lost."""

    text: str
    withheld: Withheld = NOTHING


def detail(words: str) -> Withheld:
    """Something other than a column's values."""
    return Withheld(details=frozenset({words}))


def values_of(columns: Iterable[str]) -> Withheld:
    """These columns' values."""
    return Withheld(columns=frozenset(columns))


def _flag_for(columns: Iterable[str]) -> str:
    argument = ",".join(sorted(columns))
    if not re.fullmatch(r"[\w,.]+", argument):
        argument = f'"{argument}"'
    return f"--map-columns {argument}"
