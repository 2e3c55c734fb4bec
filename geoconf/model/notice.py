"""Messages whose values stay apart from their words until it is known who will read them.

A notice is a fixed template with typed values. The person who ran geoconf sees every value. A file
that is made to be sent on asks its `Audience` about each one, so no pattern ever has to find private
text in a finished sentence.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import LiteralString, Protocol, TypeAlias

from geoconf.errors import listed


@dataclass(frozen=True)
class Words:
    """geoconf's own words, a figure that it formatted, or the name of a column. Never a cell."""

    text: str


@dataclass(frozen=True)
class Count:
    """A number of the user's rows, which an anonymous page blurs when it is small."""

    n: int
    # With a noun, it reads like "1 placed row" or "1,200 placed rows".
    noun: LiteralString = ""


@dataclass(frozen=True)
class Locale:
    """The name of a locale."""

    text: str


@dataclass(frozen=True)
class Group:
    """The name of a group, which is made of the cells of the columns that rows were grouped by."""

    text: str


@dataclass(frozen=True)
class Quote:
    """Text from the input's cells, or a position that was computed from them."""

    text: str
    # What is said in its place where it is withheld.
    otherwise: LiteralString = "not shown here"
    # The input column that it is from. Without one it is always withheld.
    column: str | None = None
    # The distinct true points, or else pins, of the rows that have it.
    n_points: int = 0


@dataclass(frozen=True)
class File:
    """A file as the user named it, and what it is to the run, like "the truth file"."""

    text: str
    role: LiteralString = "the input"


@dataclass(frozen=True)
class Listed:
    """Values with commas between them, cut short like "a, b and 2 more"."""

    values: tuple["Value", ...]
    most: int = 12

    def __init__(self, values: Iterable["Value"], most: int = 12) -> None:
        object.__setattr__(self, "values", tuple(values))
        object.__setattr__(self, "most", most)


# What comes from the user's data, and so may read differently for another audience.
Datum: TypeAlias = Count | Locale | Group | Quote | File
Value: TypeAlias = "Datum | Words | Listed | Notice | float"


class Audience(Protocol):
    """Decides how each value from the user's data reads."""

    def show(self, value: Datum) -> str:
        """The value, or what stands in its place."""


class Owner:
    """The person who ran geoconf, from whom nothing is withheld."""

    def show(self, value: Datum) -> str:
        """The value in full."""
        if not isinstance(value, Count):
            return value.text
        plural = "s" if value.noun and value.n != 1 else ""
        return f"{value.n:,} {value.noun}{plural}".rstrip()


OWNER = Owner()


@dataclass(frozen=True)
class Notice:
    """A sentence or a phrase: a `code` that names it, a `str.format` template, and its values.

    The template must be a literal, and text must come wrapped in one of the types above.

    >>> place = Quote("Elm Close", otherwise="one place", column="place", n_points=2)
    >>> str(Notice("far", "{rows} lie far from {place}.", rows=Count(1200, "row"), place=place))
    '1,200 rows lie far from Elm Close.'
    """

    code: str
    template: str
    values: tuple[tuple[str, Value], ...]

    def __init__(self, code: LiteralString, template: LiteralString, /, **values: Value) -> None:
        object.__setattr__(self, "code", code)
        object.__setattr__(self, "template", template)
        object.__setattr__(self, "values", tuple(values.items()))

    def __str__(self) -> str:
        return self.text(OWNER)

    def text(self, audience: Audience) -> str:
        """The message as this audience may read it."""
        return self.template.format_map(
            {name: _shown(value, audience) for name, value in self.values}
        )


# A note or a failure. Only its owner reads a bare string: no shared file holds one.
Message: TypeAlias = Notice | str


def _shown(value: Value, audience: Audience) -> str | float:
    """Numbers are left for the template to format."""
    if isinstance(value, Real | float):
        return value
    if isinstance(value, Words):
        return value.text
    if isinstance(value, Notice):
        return value.text(audience)
    if isinstance(value, Listed):
        return listed((_shown(each, audience) for each in value.values), value.most)
    if isinstance(value, Datum):
        return audience.show(value)
    raise TypeError(f"A notice takes no bare {type(value).__name__}: say what kind of value it is.")
