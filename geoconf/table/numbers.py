"""Numbers as people type them, and the words that they type in place of one."""

import polars as pl

FAILURE_WORDS = (
    "na", "nan", "null", "none", "nil", "notfound", "nomatch", "noresult", "noresults", "zeroresults",
    "unmatched", "failed", "failure", "fail", "error", "unknown", "missing", "notavailable", "false", "",
)  # fmt: skip

LOOKALIKES = {
    "−": "-", "–": "-", "—": "-", "‐": "-", "‑": "-", "º": "°", "˚": "°", "′": "'", "’": "'", "‘": "'",
    "´": "'", "″": '"', "”": '"', "“": '"',
}  # fmt: skip


def is_failure_word(text: pl.Series) -> pl.Series:
    """`NA`, `#N/A`, `not found`, a lone dash and their like."""
    return text.str.to_lowercase().str.replace_all(r"[\s_\-–—/#.?!<>()\[\]]", "").is_in(FAILURE_WORDS).fill_null(False)


def plain_characters(text: pl.Series) -> pl.Series:
    return text.str.replace_many(LOOKALIKES).str.normalize("NFKC").str.strip_chars()


def numbers(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A column as floats, null where blank, and the cells that are neither blank nor one clear number."""
    values = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and len(left := (values.is_null() & cells.is_not_null()).arg_true()):
        text = plain_characters(cells.gather(left)).str.replace_all(r"(\d)[ '](\d{3})", "$1$2")
        # 1,234 may be a thousand or a decimal; another cell of the column often tells.
        grouped = text.str.contains(r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$")
        if (text.str.contains(r"^-?\d+,\d+$") & ~grouped).any():
            text = text.str.replace(",", ".", literal=True)
        elif text.str.contains(r",\d{3}[,.]").any() or not cells.str.contains(".", literal=True).any():
            text = text.zip_with(~grouped, text.str.replace_all(",", "", literal=True))
        values.scatter(left, text.cast(pl.Float64, strict=False))
    if cells.dtype == pl.String and (doubtful := _thousands_points(cells)).any():
        values = values.set(doubtful, None)
    values = values.set(~values.is_finite().fill_null(True), None)
    rest = cells.filter(values.is_null()).drop_nulls().cast(pl.String)
    return values, rest.filter(~is_failure_word(rest))


def _thousands_points(cells: pl.Series) -> pl.Series:
    """Cells like 3.717 in a column whose other numbers are whole: thousands as likely as decimals."""
    dotted = cells.str.contains(".", literal=True).fill_null(False)
    some = cells.filter(dotted)
    alike = len(some) > 2 and some.str.contains(r"^\s*-?[1-9]\d{0,2}\.\d{3}\s*$").all()
    return dotted & bool(alike and cells.str.contains(r"^\s*\d{2,3}\s*$").any())
