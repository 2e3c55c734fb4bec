"""Parse numbers as people type them, and recognise the words that they type in place of one."""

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
    """Whether each cell is a mark for no value, such as `NA`, `#N/A`, `not found` or a dash."""
    bare = text.str.to_lowercase().str.replace_all(FILLER, "")
    return bare.is_in(FAILURE_WORDS).fill_null(False)


def plain_characters(text: pl.Series) -> pl.Series:
    """Trim text, and replace typographic dashes, primes and digits with their plain forms."""
    return text.str.replace_many(LOOKALIKES).str.normalize("NFKC").str.strip_chars()


def decimals(text: pl.Series) -> pl.Series:
    """Parse floats, taking any comma as the decimal mark. Other text gives null."""
    dotted = text.str.strip_chars().str.replace(",", ".", literal=True)
    return dotted.cast(pl.Float64, strict=False)


def numbers(cells: pl.Series, usual: float = 0) -> tuple[pl.Series, pl.Series]:
    """Parse a column of numbers. Returns the floats, and the cells that could not be read.

    Blanks and marks such as `NA` are null, and do not count as unreadable. A cell like 59.415 is
    unreadable if its point may separate thousands: when the heading names a count of people, when
    `usual` (the column's typical size elsewhere) is 1,000 or more, or when other cells are whole
    numbers.
    """
    is_text = cells.dtype == pl.String
    values = _parsed(cells, usual) if is_text else cells.cast(pl.Float64, strict=False)
    is_finite = values.is_finite().fill_null(True)
    values = values.set(~is_finite, None)
    unread = cells.filter(values.is_null()).drop_nulls().cast(pl.String)
    return values, unread.filter(~is_failure_word(unread))


def floats(cells: pl.Series) -> pl.Series:
    """Return each cell as a finite number, or null. The plain cast comes first, as it is much faster.

    >>> floats(pl.Series(["83,8", "7", "NA", "inf"])).to_list()
    [83.8, 7.0, None, None]
    """
    values = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and values.null_count() > cells.null_count():
        values, _ = numbers(cells)
    return values.set(~values.is_finite().fill_null(True), None)


def unread_positions(cells: pl.Series, values: pl.Series) -> pl.Series:
    """Return the positions of the cells that are filled but have no number in `values` yet."""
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
    """Remove thousands separators and make decimal commas points.

    1,234 could be either, so the column's other cells decide. If they cannot, it is left
    unreadable.
    """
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
    """Whether cells like 3.717 could as well be thousands as decimals. See `numbers`."""
    if dotted.is_empty() or not dotted.str.contains(r"^\s*-?[1-9]\d{0,2}\.\d{3}\s*$").all():
        return False
    heading = set(words(column.name))
    is_count = heading & COUNT_WORDS and not heading & DERIVED_WORDS
    if is_count or usual >= 1000:
        return True
    return len(dotted) > 2 and column.str.contains(r"^\s*\d{2,3}\s*$").any()
