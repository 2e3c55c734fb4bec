"""Numbers as people type them, and the words that they type in place of one."""

import polars as pl

from geoconf.model.headings import words

FAILURE_WORDS = (
    "na", "nan", "null", "none", "nil", "notfound", "nomatch", "noresult", "noresults", "zeroresults",
    "unmatched", "failed", "failure", "fail", "error", "unknown", "missing", "notavailable", "false", "",
)  # fmt: skip

# What may surround or break up such a word.
FILLER = r"[\s_\-–—/#.?!<>()\[\]]"

# Such a heading counts people or homes, which come whole, unless it has a derived word too.
COUNT_WORDS = frozenset(
    {"population", "pop", "inhabitants", "residents", "households", "einwohner", "habitants",
     "inwoners", "habitantes", "abitanti", "población", "poblacion", "popolazione"}
)  # fmt: skip
DERIVED_WORDS = frozenset(
    {"log", "ln", "sqrt", "share", "density", "dens", "per", "pct", "k", "km", "thousands", "millions"}
)  # fmt: skip

LOOKALIKES = {
    "−": "-", "–": "-", "—": "-", "‐": "-", "‑": "-", "º": "°", "˚": "°", "′": "'", "’": "'", "‘": "'",
    "´": "'", "″": '"', "”": '"', "“": '"',
}  # fmt: skip


def is_failure_word(text: pl.Series) -> pl.Series:
    """`NA`, `#N/A`, `not found`, a lone dash and their like."""
    bare = text.str.to_lowercase().str.replace_all(FILLER, "")
    return bare.is_in(FAILURE_WORDS).fill_null(False)


def plain_characters(text: pl.Series) -> pl.Series:
    """Trimmed, with typographic dashes, primes and digits in their plain forms."""
    return text.str.replace_many(LOOKALIKES).str.normalize("NFKC").str.strip_chars()


def decimals(text: pl.Series) -> pl.Series:
    """Floats from text in which a comma can only be the decimal mark; null where there is none."""
    dotted = text.str.strip_chars().str.replace(",", ".", literal=True)
    return dotted.cast(pl.Float64, strict=False)


def numbers(cells: pl.Series, usual: float = 0) -> tuple[pl.Series, pl.Series]:
    """A column as floats, null where blank, and the cells that are neither blank nor one clear number.

    The column's name, and the size that is `usual` for it elsewhere, can show that 59.415 is no clear number.
    """
    is_text = cells.dtype == pl.String
    values = _parsed(cells, usual) if is_text else cells.cast(pl.Float64, strict=False)
    is_finite = values.is_finite().fill_null(True)
    values = values.set(~is_finite, None)
    unread = cells.filter(values.is_null()).drop_nulls().cast(pl.String)
    return values, unread.filter(~is_failure_word(unread))


def unread_positions(cells: pl.Series, values: pl.Series) -> pl.Series:
    """Where a cell holds something, and no number has been read from it yet."""
    return (values.is_null() & cells.is_not_null()).arg_true()


def _parsed(cells: pl.Series, usual: float) -> pl.Series:
    values = cells.cast(pl.Float64, strict=False)
    left = unread_positions(cells, values)
    if len(left):
        text = _without_separators(cells.gather(left), cells)
        values.scatter(left, text.cast(pl.Float64, strict=False))
    has_point = cells.str.contains(".", literal=True).fill_null(False)
    if _points_may_mark_thousands(cells.filter(has_point), cells, usual):
        return values.set(has_point, None)
    return values


def _without_separators(typed: pl.Series, column: pl.Series) -> pl.Series:
    """1,234 may be a thousand or a decimal; another cell of the column often tells."""
    text = plain_characters(typed).str.replace_all(r"(\d)[ '](\d{3})", "$1$2")
    is_grouped = text.str.contains(r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$")
    has_decimal_comma = text.str.contains(r"^-?\d+,\d+$") & ~is_grouped
    if has_decimal_comma.any():
        return text.str.replace(",", ".", literal=True)
    has_thousands_comma = text.str.contains(r",\d{3}[,.]")
    if has_thousands_comma.any() or not column.str.contains(".", literal=True).any():
        without_commas = text.str.replace_all(",", "", literal=True)
        return text.zip_with(~is_grouped, without_commas)
    return text


def _points_may_mark_thousands(dotted: pl.Series, column: pl.Series, usual: float) -> bool:
    """Cells like 3.717 in a column of counts, large numbers or whole ones: thousands as likely as decimals."""
    if dotted.is_empty() or not dotted.str.contains(r"^\s*-?[1-9]\d{0,2}\.\d{3}\s*$").all():
        return False
    heading = set(words(column.name))
    is_count = heading & COUNT_WORDS and not heading & DERIVED_WORDS
    if is_count or usual >= 1000:
        return True
    return len(dotted) > 2 and column.str.contains(r"^\s*\d{2,3}\s*$").any()
