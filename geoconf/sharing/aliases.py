"""The letters, like `group A`, that stand in for withheld names of locales and groups."""

from collections.abc import Collection, Iterable
from pathlib import Path
from string import ascii_uppercase

from geoconf.model.fields import ALL, BLANK, POOL, UNKNOWN

# geoconf's own names for locales and groups, which come from no cell.
OWN_NAMES = (ALL, BLANK, POOL, UNKNOWN)


def aliases(names: Iterable[str], shown: Collection[str], noun: str) -> dict[str, str]:
    """Map each name to itself if it is `shown`, and otherwise to the letter of its position.

    A number could be mistaken for a real value. The position keeps a letter the same in every file.

    >>> called = aliases(["1", "2", "3"], {"2"}, "group")
    >>> called["1"], called["2"], called["3"]
    ('group A', '2', 'group C')
    """
    called = {name: name for name in OWN_NAMES}
    theirs = [name for name in dict.fromkeys(names) if name not in OWN_NAMES]
    for position, name in enumerate(theirs):
        called[name] = name if name in shown else f"{noun} {_letters(position)}"
    return called


def locale_aliases(
    names: Iterable[str], shown: Iterable[str], inputs: Iterable[str]
) -> dict[str, str]:
    """Return `aliases` for locales. Inputs that share a file name have paths as locales, which are withheld."""
    paths = {name for name in inputs if Path(name).parent.name}
    return aliases(sorted(names), set(shown) - paths, "locale")


def _letters(position: int) -> str:
    """Count as the columns of a spreadsheet do.

    >>> [_letters(position) for position in (0, 25, 26, 702)]
    ['A', 'Z', 'AA', 'AAA']
    """
    rounds, last = divmod(position, len(ascii_uppercase))
    return (_letters(rounds - 1) if rounds else "") + ascii_uppercase[last]
