"""Numbers as people type them, and the words that they type in place of one."""

import polars as pl

FAILURE_WORDS = (
    "na", "nan", "null", "none", "nil", "notfound", "nomatch", "noresult", "noresults", "zeroresults",
    "unmatched", "failed", "failure", "fail", "error", "unknown", "missing", "notavailable", "false", "",
)  # fmt: skip

# What may surround or break up such a word.
FILLER = r"[\s_\-–—/#.?!<>()\[\]]"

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


def numbers(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A column as floats, null where blank, and the cells that are neither blank nor one clear number."""
    values = _parsed(cells) if cells.dtype == pl.String else cells.cast(pl.Float64, strict=False)
    is_finite = values.is_finite().fill_null(True)
    values = values.set(~is_finite, None)
    unread = cells.filter(values.is_null()).drop_nulls().cast(pl.String)
    return values, unread.filter(~is_failure_word(unread))


def unread_positions(cells: pl.Series, values: pl.Series) -> pl.Series:
    """Where a cell holds something, and no number has been read from it yet."""
    return (values.is_null() & cells.is_not_null()).arg_true()


def _parsed(cells: pl.Series) -> pl.Series:
    values = cells.cast(pl.Float64, strict=False)
    left = unread_positions(cells, values)
    if len(left):
        text = _without_separators(cells.gather(left), cells)
        values.scatter(left, text.cast(pl.Float64, strict=False))
    has_point = cells.str.contains(".", literal=True).fill_null(False)
    if _points_may_mark_thousands(cells.filter(has_point), cells):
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


def _points_may_mark_thousands(dotted: pl.Series, column: pl.Series) -> bool:
    """Cells like 3.717 in a column whose other numbers are whole: thousands as likely as decimals."""
    if len(dotted) <= 2:
        return False
    if not dotted.str.contains(r"^\s*-?[1-9]\d{0,2}\.\d{3}\s*$").all():
        return False
    return column.str.contains(r"^\s*\d{2,3}\s*$").any()
