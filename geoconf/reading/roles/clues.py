"""The three things that can name a role's column: the user, the geocoder's dialect, and the heading itself."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from geoconf.model import headings
from geoconf.options import Reading
from geoconf.reading.containers.table import RESPONSE, RESULT, Table
from geoconf.reading.roles import dialects
from geoconf.reading.roles.dialects import Dialect


@dataclass(frozen=True)
class Clues:
    """What is known of one table. A rule asks it questions, in order, until one has an answer."""

    table: Table
    reading: Reading
    dialect: Dialect

    @classmethod
    def of(cls, table: Table, reading: Reading) -> Self:
        """With the geocoder recognised, if it can be."""
        return cls(table, reading, dialects.recognise(table.columns))

    @cached_property
    def returned(self) -> set[str]:
        """The geocoder's own columns that look like the user's locale or true point."""
        return dialects.find_all(self.table.columns, self.dialect.returns)

    def by_user(self, role: str) -> str | None:
        """The column that `--column` names."""
        name = self.reading.columns.get(role)
        if name is None:
            return None
        return headings.column_named(self.table.columns, name, "--column", self.table.name)

    def by_geocoder(self, role: str) -> str | None:
        """The column in which this geocoder writes it."""
        return dialects.find(self.table.columns, self.dialect.roles.get(role, ""))

    def by_heading(self, role: str, but: Collection[str] = ()) -> str | None:
        """The user's own column that has one of the role's usual names."""
        own = [name for name in self.table.columns if self._is_users_own(name) and name not in but]
        return headings.first_named(own, headings.ROLE_NAMES[role])

    def _is_users_own(self, column: str) -> bool:
        return column not in self.returned and not column.startswith((RESULT, RESPONSE))
