"""One spelling for each locale or group value, however it was typed."""

import re
from collections.abc import Iterable
from typing import Self

import polars as pl

from geoconf.model.fields import ALL

COUNTRY_CODE = re.compile("[a-z]{2,3}")


def keys_of(values: pl.Series) -> pl.Series:
    """Return keys that are equal for values differing only in case, outer spaces, Unicode form, or
    a final "." or ".0".
    """
    folded = values.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    return folded.str.replace(r"(\w)\.0?$", "$1")


class Spellings:
    """A fixed list of spellings. A value's spelling depends on that value alone, never on the rows around it.

    A value that is not on the list stays as typed. With `capital_codes`, one like `fr` is put in capitals.

    >>> Spellings(["Paris"]).unify(pl.Series(["PARIS ", " Lyon", None]), "(blank)").to_list()
    ['Paris', 'Lyon', '(blank)']
    """

    def __init__(self, known: Iterable[str] = (), capital_codes: bool = False) -> None:
        self._known = pl.Series(list(known), dtype=pl.String)
        self._by_key: dict[str, str] = dict(zip(keys_of(self._known), self._known, strict=True))
        self._capital_codes = capital_codes

    def with_commonest(self, values: pl.Series) -> Self:
        """Return these spellings, plus the commonest spelling of each value that they lack."""
        counts = values.alias("value").drop_nulls().value_counts()
        ranked = counts.sort("count", "value", descending=[True, False])["value"]
        commonest = ranked.filter(keys_of(ranked).is_first_distinct())
        added = self.unify(commonest, blank="")
        return type(self)([*added, *self._known], self._capital_codes)

    def unify(self, values: pl.Series, blank: str) -> pl.Series:
        """Put each value in its one spelling. Null and empty values become `blank`."""
        typed = values.drop_nulls().unique()
        spelt = []
        for text, key in zip(typed, keys_of(typed), strict=True):
            spelt.append(self._spelling(text, key) if key else blank)
        if spelt != typed.to_list():
            values = values.replace_strict(typed, spelt, default=None, return_dtype=pl.String)
        return values.fill_null(blank)

    def _spelling(self, text: str, key: str) -> str:
        if key in self._by_key:
            return self._by_key[key]
        if self._capital_codes and key != ALL and COUNTRY_CODE.fullmatch(key):
            return key.upper()
        return text.strip()
