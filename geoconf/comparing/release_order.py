"""Which release is the oldest, and which the latest.

An order that the user typed is kept. One that may be an accident, because it is alphabetical or is
that of a table's rows, gives way to the version numbers. Files in alphabetical order that have no
version numbers are refused.
"""

import re
from collections.abc import Sequence

from geoconf.errors import GeoconfError, listed

NUMBER = re.compile(r"\d+(?:\.\d+)*")
# A short counter, or a dotted version. Dates such as 30122026 and 02.01.27 are neither.
VERSION = re.compile(r"\d{1,5}|(0|[1-9]\d*)(\.(0|[1-9]\d*))+")
YEAR_FIRST = re.compile(r"\D*(19|20)\d\d")
# Weeks and months are written so, and start again each year.
ZERO_PADDED = re.compile(r"\D*0\d")
CURE = "Give a file for each, numbered from the oldest, as in 1=FILE 2=FILE."


def version_order(names: Sequence[str]) -> list[int] | None:
    """Return the positions of the names from the lowest version, or None if they are not versions.

    They are versions if they differ in just one number, or only in numbers that start with a year.

    >>> version_order(["v10", "v9.1", "v9"]), version_order(["2027-01-02", "2026-12-30"])
    ([2, 1, 0], [1, 0])
    >>> version_order(["1.0", "1.0-rc1"]), version_order(["Q1-2027", "Q4-2026"])
    (None, None)
    """
    numbers = [tuple(map(int, re.findall(r"\d+", name))) for name in names]
    if len({NUMBER.sub("#", name) for name in names}) > 1 or len(set(numbers)) < len(names):
        return None
    varying = [each for each in zip(*map(NUMBER.findall, names), strict=True) if len(set(each)) > 1]
    is_one_version = len(varying) == 1 and all(map(VERSION.fullmatch, varying[0]))
    if is_one_version or all(map(YEAR_FIRST.match, names)):
        return sorted(range(len(names)), key=numbers.__getitem__)
    return None


def order_of_files(
    names: Sequence[str], paths: Sequence[str], model_versions: Sequence[str]
) -> list[int] | None:
    """Return the positions of files or folders from the oldest, or None to keep them as given."""
    if not _is_alphabetical(paths):
        return None
    by_name, by_model = version_order(names), version_order(model_versions)
    if by_name and by_model and by_name != by_model:
        raise GeoconfError(
            f"The names of {listed(names, 5)} give one order of the releases, and their model "
            f"versions another. {CURE}"
        )
    if not (by_name or by_model):
        raise GeoconfError(
            f"The releases {listed(names, 5)} are in alphabetical order, as a shell lists files, "
            f"and their names do not say which is the latest. {CURE}"
        )
    return by_name or by_model


def order_of_named(names: Sequence[str]) -> list[int] | None:
    """As `order_of_files`, for inputs that the user named or gave as frames."""
    return version_order(names) if _is_alphabetical(names) else None


def order_in_table(names: Sequence[str]) -> list[int] | None:
    """As `order_of_files`, for the releases of one table, in the order in which they first occur."""
    order = version_order(names)
    if order and not _is_alphabetical(names) and any(map(ZERO_PADDED.match, names)):
        raise GeoconfError(
            f"The table has the releases in the order {listed(names, 5)}, and their numbers "
            f"give another. {CURE}"
        )
    return order


def _is_alphabetical(texts: Sequence[str]) -> bool:
    """Whether a shell could have listed them so. Some shells ignore case, and some punctuation too."""
    folded = [text.casefold() for text in texts]
    letters = [re.sub(r"[\W_]", "", text) for text in folded]
    return any(keys == sorted(keys) for keys in (list(texts), folded, letters))
