"""One spelling for each locale or group value, however it was typed."""

import re
from collections.abc import Iterable

import polars as pl

from geoconf.table.fields import ALL


def keys_of(values: pl.Series) -> pl.Series:
    """Equal for values that differ only in case, spacing, Unicode form or a closing full stop."""
    return values.str.normalize("NFKC").str.strip_chars().str.to_lowercase().str.replace(r"(\w)\.0?$", "$1")


class Spellings:
    """The first spelling learnt for a value stands. Within a batch, the commonest is learnt."""

    def __init__(self, known: Iterable[str] = (), capital_codes: bool = False) -> None:
        spelt = pl.Series(list(known), dtype=pl.String)
        self._by_key = dict(zip(keys_of(spelt), spelt, strict=True))
        self._capital_codes = capital_codes

    def unify(self, values: pl.Series, blank: str) -> pl.Series:
        seen = values.alias("value").drop_nulls().value_counts().sort("count", "value", descending=[True, False])
        typed = seen["value"]
        spelt = [
            self._by_key.setdefault(key, self._tidy(text, key)) if key else blank
            for text, key in zip(typed, keys_of(typed), strict=True)
        ]
        if spelt != typed.to_list():
            values = values.replace_strict(typed, spelt, default=None, return_dtype=pl.String)
        return values.fill_null(blank)

    def _tidy(self, text: str, key: str) -> str:
        is_code = self._capital_codes and re.fullmatch("[a-z]{2,3}", key) and key != ALL
        return key.upper() if is_code else text.strip()
