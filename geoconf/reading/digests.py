"""Stable 64-bit hashes that identify a row by its id, its query and pin, or its whole content.

`geoconf sample` writes them into its sheets, and labels are joined back by them. Users keep those
sheets, so the hash must never change. That rules out Polars' own, which may differ between its
releases.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from geoconf.arrays import Words, positions_within, scramble, starts_of
from geoconf.model.cells import as_key, as_text
from geoconf.model.fields import INPUT
from geoconf.reading.joins.ids import without_zeros

# On a row: its digests. Those of the id and the query are null where it has none.
CONTENT_DIGEST = "content_digest"
ID_DIGEST = "id_digest"
QUERY_DIGEST = "query_digest"
# A row takes the line that the first of these names.
BY_PRECEDENCE = (CONTENT_DIGEST, ID_DIGEST, QUERY_DIGEST)
# The letter keeps a spreadsheet from taking the digits for a number.
PREFIX = "g"
WRITTEN = rf"^{PREFIX}(\d{{20}})$"
WORD_BYTES = 8
# A pin is hashed to about a metre. Rounding at 0.495 of a step keeps short decimals off the edge,
# where a format that changes the last bit, or keeps only seven decimals, would move them across.
STEPS_A_DEGREE = 1e5
ROUNDING = 0.505


def of_content(batch: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """Hash each row's cells in these input columns. The order of the columns does not matter."""
    digests = np.ones(len(batch), np.uint64)
    for name in sorted(columns):
        digests = scramble(digests + _of_cells(batch[INPUT + name]))
    return pl.Series(CONTENT_DIGEST, digests)


def of_queries(queries: pl.Series, pins: pl.DataFrame) -> pl.Series:
    """Hash each query with its pin's `lat` and `lon`, which other columns and formats leave alone."""
    texts = as_text(queries)
    digests = _of_cells(texts)
    for axis in ("lat", "lon"):
        steps = (pins[axis] * STEPS_A_DEGREE + ROUNDING).floor()
        digests = scramble(digests + _of_cells(steps))
    return pl.Series(QUERY_DIGEST, digests).set(texts.is_null(), None)


def of_ids(ids: pl.Series) -> pl.Series:
    """Hash each id, ignoring the leading zeros and `.0` that a spreadsheet drops or adds.

    >>> written(of_ids(pl.Series(["007", "7.0", None]))).n_unique()
    2
    """
    keys = without_zeros(as_key(ids))
    digests = pl.Series(ID_DIGEST, _of_cells(keys))
    return digests.set(keys.is_null(), None)


def written(digests: pl.Series) -> pl.Series:
    """Format digests for a sheet, as `g` followed by twenty digits."""
    return PREFIX + digests.cast(pl.String).str.zfill(20)


def parsed(cells: pl.Series) -> pl.Series:
    """Read back the digests that `written` formatted. Any other cell gives null."""
    text = cells.cast(pl.String).str.strip_chars().str.to_lowercase()
    return text.str.extract(WRITTEN).cast(pl.UInt64, strict=False)


def _of_cells(cells: pl.Series) -> Words:
    if cells.dtype.is_float():
        numbers = cells.cast(pl.Float64).fill_null(np.inf).to_numpy()
        return scramble(numbers.view(np.uint64))
    return _of_texts(cells.cast(pl.String).fill_null(""))


def _of_texts(texts: pl.Series) -> Words:
    """Hash each text: cut it into 8-byte words, mix each with its position, and add them up."""
    if texts.is_empty():
        return np.empty(0, np.uint64)
    lengths = texts.str.len_bytes().cast(pl.Int64).to_numpy()
    joined = texts.str.join("").item().encode()
    padded = joined + bytes(WORD_BYTES)
    word_at_byte: Words = np.ndarray(len(joined) + 1, "<u8", padded, strides=(1,))

    n_words = lengths // WORD_BYTES + 1
    positions = positions_within(n_words)
    starts = starts_of(lengths)
    words = word_at_byte[np.repeat(starts, n_words) + WORD_BYTES * positions]
    # A text's last word runs on into the next text.
    ends = np.cumsum(n_words)
    own_bits = (lengths % WORD_BYTES * 8).astype(np.uint64)
    words[ends - 1] &= (np.uint64(1) << own_bits) - np.uint64(1)

    mixed = scramble(scramble(words) + positions.astype(np.uint64))
    return np.add.reduceat(mixed, ends - n_words)
