"""CSV whose text stays text when a spreadsheet opens it."""

from pathlib import Path

import polars as pl

from geoconf.layers.layer import Layer

FORMULA = r"^'*(?:\s*[=+\-@]|[\t\r])"
NUMBER = r"^[-+]?\d+(?:[.,]\d+)?$"


def write(layer: Layer, path: Path) -> None:
    """Without geometry: the coordinates, and for circles the radius, are among the columns."""
    with path.open("wb", buffering=0) as file:
        for at, frame in enumerate(layer.frames()):
            safe = pl.DataFrame([_guarded(column) for column in frame if not column.dtype.is_nested()])
            if at == 0:
                header = pl.DataFrame([_guarded(pl.Series(safe.columns))]).transpose()
                header.write_csv(file, include_header=False)
            safe.write_csv(file, include_header=False)


def _guarded(column: pl.Series) -> pl.Series:
    """An apostrophe before anything that would be run as a formula."""
    if column.dtype != pl.String or not (risky := column.str.contains(FORMULA)).any():
        return column
    risky &= ~column.str.contains(NUMBER)
    return column.zip_with(~risky.fill_null(False), "'" + column)


def unguarded(text: pl.Expr) -> pl.Expr:
    return pl.when(text.str.contains(FORMULA)).then(text.str.strip_prefix("'")).otherwise(text)
