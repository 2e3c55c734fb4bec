"""Recognising a geocoder by its columns.

A new one is an entry in `tables` or `replies`, and a sample in examples/geocoders/.
"""

import re
from collections.abc import Iterable, Sequence

from geoconf.model.headings import squashed
from geoconf.reading.containers.table import RESPONSE, RESULT
from geoconf.reading.roles.dialects.dialect import PLAIN, Dialect
from geoconf.reading.roles.dialects.replies import REPLIES
from geoconf.reading.roles.dialects.tables import TABLES

__all__ = ["DIALECTS", "PLAIN", "Dialect", "find", "find_all", "namesake", "recognise"]

DIALECTS = (*TABLES, *REPLIES)


def find(columns: Sequence[str], alternatives: str) -> str | None:
    """A geocoder's column. Of two alike it is the later, as geocoders append theirs to the user's."""
    if not alternatives:
        return None
    exact = {re.sub(r" \(\d+\)$", "", column): column for column in columns}
    # A reply's `result.score` is no way to retype `result_score`.
    headings = [name for name in exact if not name.startswith((RESULT, RESPONSE))]
    loose = {squashed(name): exact[name] for name in headings}
    for name in alternatives.split("|"):
        for spelling in (RESULT + name, RESPONSE + name, name):
            if spelling in exact:
                return exact[spelling]
        # A JSON path is never retyped, and `_type` must not match `type`.
        may_be_retyped = "." not in name and not name.startswith("_")
        if may_be_retyped and squashed(name) in loose:
            return loose[squashed(name)]
    return None


def find_all(columns: Sequence[str], names: Iterable[str]) -> set[str]:
    """Those of a geocoder's columns that the table has."""
    found = (find(columns, name) for name in names)
    return set(filter(None, found))


def recognise(columns: Sequence[str]) -> Dialect:
    """The first dialect whose signature and point the table has, or else `PLAIN`."""
    for dialect in DIALECTS:
        point = dialect.resolved or ()
        if dialect.signature and _has_all(columns, (*dialect.signature, *point)):
            return dialect
    return PLAIN


def namesake(columns: Sequence[str], resolved: tuple[str, str]) -> Dialect:
    """The dialect without a signature that writes just this point, or else `PLAIN`."""
    for dialect in DIALECTS:
        if dialect.signature or dialect.resolved != resolved:
            continue
        if _has_all(columns, dialect.roles.values()):
            return dialect
    return PLAIN


def _has_all(columns: Sequence[str], names: Iterable[str]) -> bool:
    return all(find(columns, name) for name in names)
