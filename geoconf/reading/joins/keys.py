"""Ids found among a file's keys, even after a spreadsheet has dropped their leading zeros."""

import polars as pl

# Parts a key from what qualifies it, such as its country.
QUALIFIER = "\x1f"
LEADING_ZEROS = rf"(^|{QUALIFIER})0+(\d+)$"


class Keys:
    """The keys of a truth file or gazetteer.

    >>> Keys(pl.Series(["01001", "07", "007"])).find(pl.Series(["1001", "07", "7"])).to_list()
    ['01001', '07', None]
    >>> Keys(pl.Series(["1001"])).find(pl.Series(["01001"])).to_list()
    ['1001']
    """

    def __init__(self, keys: pl.Series) -> None:
        known = keys.drop_nulls().unique().alias("key")
        padded = known.filter(known.str.contains(LEADING_ZEROS))
        self._keeps_zeros = len(padded) > 0
        exact = pl.DataFrame({"spelling": known, "key": known})
        bare = pl.DataFrame({"spelling": without_zeros(padded), "key": padded})
        bare = bare.unique("spelling", keep="none").join(exact, on="spelling", how="anti")
        self._spellings = pl.concat([exact, bare])

    def find(self, ids: pl.Series) -> pl.Series:
        """The key that each id stands for; null if there is none, or more than one."""
        if not self._keeps_zeros:
            ids = without_zeros(ids)
        asked = ids.to_frame("spelling")
        return asked.join(self._spellings, on="spelling", how="left", maintain_order="left")["key"]


def without_zeros(ids: pl.Series) -> pl.Series:
    """Whole numbers without their leading zeros; other ids as they are."""
    return ids.str.replace(LEADING_ZEROS, "${1}${2}")
