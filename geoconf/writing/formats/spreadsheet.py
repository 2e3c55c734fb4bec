"""CSV that is safe from formula injection: text stays text when a spreadsheet opens it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from geoconf.model.layer import Layer
from geoconf.writing.formats import Batch, Driver

FORMULA = r"^'*(?:\s*[=+\-@]|[\t\r])"
NUMBER = r"^[-+]?\d+(?:[.,]\d+)?$"


def write(layer: Layer, path: Path) -> None:
    """Write a layer's fields as CSV. Shapes are left out, since the coordinates and the radius are
    among the fields.
    """
    with path.open("wb", buffering=0) as file:
        for number, frame in enumerate(layer.tables()):
            flat = [column for column in frame if not column.dtype.is_nested()]
            safe = pl.DataFrame([_guarded(column) for column in flat])
            if number == 0:
                _header(safe.columns).write_csv(file, include_header=False)
            safe.write_csv(file, include_header=False)


def read(path: Path, layer: str, fields: Sequence[str], with_geometry: bool) -> Iterator[Batch]:
    """Yield the whole file as one batch of text, with those of the fields that it has."""
    texts = pl.read_csv(path, glob=False, infer_schema=False)
    present = pl.DataFrame([column for column in texts if column.name in fields])
    yield Batch(present.select(unguarded(pl.all())))


def unguarded(text: pl.Expr) -> pl.Expr:
    """Remove the apostrophe that `write` puts before text that looks like a formula."""
    is_guarded = text.str.contains(FORMULA)
    return pl.when(is_guarded).then(text.str.strip_prefix("'")).otherwise(text)


def _header(names: list[str]) -> pl.DataFrame:
    """Return the column names as a row of escaped cells, since a name may look like a formula too."""
    return _guarded(pl.Series(names)).to_frame().transpose()


def _guarded(column: pl.Series) -> pl.Series:
    """Put an apostrophe before each cell that a spreadsheet would run as a formula. Signed numbers
    are left alone.
    """
    if column.dtype != pl.String:
        return column
    is_risky = column.str.contains(FORMULA)
    if not is_risky.any():
        return column
    is_risky &= ~column.str.contains(NUMBER)
    is_safe = ~is_risky.fill_null(False)
    return column.zip_with(is_safe, "'" + column)


# CSV has no place for metadata.
DRIVER = Driver(lambda layer, metadata, path: write(layer, path), read)
