"""Coordinates and numbers as people type them."""

import numpy as np
import polars as pl
import shapely

from geoconf.inputs.containers.geometry import inner_points
from geoconf.table.cells import as_text
from geoconf.table.numbers import is_failure_word, plain_characters

NUMBER = r"\d+(?:\.\d*)?|\.\d+"
SEXAGESIMAL = (
    rf"^(?<before>[NSEW])?\s*(?<sign>[-+])?\s*(?<degrees>{NUMBER})"
    rf"(?:\s*(?:°|DEG|[D: ])\s*(?:(?<minutes>{NUMBER})(?:\s*[': ]\s*(?:(?<seconds>{NUMBER})\s*(?:\"|'')?)?)?)?)?"
    r"\s*(?<after>[NSEW])?$"
)

WKT = r"(?i)^(?:SRID=\d+;)?\s*(?:MULTI)?(?:POINT|LINESTRING|POLYGON)\b"
WKT_POINT = r"(?i)^(?:SRID=\d+;)?\s*POINT\s*Z?M?\s*\(\s*(?<second>\S+)\s+(?<first>[^\s)]+)[^)]*\)$"
PAIRS = (
    r"^(?<first>[^,;/|]+)[,;/|](?<second>[^,;/|]+)$",
    r"^(?<first>[^;/|]+)[;/|](?<second>[^;/|]+)$",
    r"^(?<first>\S+?),?\s+(?<second>\S+)$",
    r"(?i)^(?<first>[-+\d].*?[NSEW]),?\s*(?<second>[-+\d].*[NSEW])$",
    r"(?i)^(?<first>[NSEW].*?),?\s*(?<second>[NSEW].*)$",
)


def degrees(cells: pl.Series, hemispheres: str) -> pl.Series:
    """Numbers; null where blank or unreadable. `hemispheres` is "NS" or "EW".

    >>> degrees(pl.Series(["48,5", "−1.25", "33°51′S", "S 1 30 36", "2 E", "NA"]), "NS").to_list()
    [48.5, -1.25, -33.85, -1.51, None, None]
    """
    values = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String:
        # Plain numbers, nearly always all of them, never meet the slower steps.
        for parse in (_decimal_comma, lambda text: _sexagesimal(text, hemispheres)):
            left = (values.is_null() & cells.is_not_null()).arg_true()
            if len(left):
                values.scatter(left, parse(cells.gather(left)))
    return values.fill_nan(None)


def _decimal_comma(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _sexagesimal(text: pl.Series, hemispheres: str) -> pl.Series:
    plain = plain_characters(text).str.to_uppercase().str.replace_all(",", ".", literal=True).str.strip_prefix("'")
    parts = plain.str.extract_groups(SEXAGESIMAL).struct.unnest()
    whole, minutes, seconds = (
        pl.col(name).cast(pl.Float64, strict=False) for name in ("degrees", "minutes", "seconds")
    )
    letter = pl.coalesce("before", "after")
    minus = pl.col("sign").eq_missing("-")
    sound = pl.all_horizontal(
        pl.col("before").is_null() | pl.col("after").is_null(),
        letter.is_null() | (letter == hemispheres[1]) | ((letter == hemispheres[0]) & ~minus),
        minutes.is_null() | ((minutes < 60) & (whole % 1 == 0)),
        seconds.is_null() | ((seconds <= 60) & (minutes % 1 == 0)),
    )
    size = whole + (minutes.fill_null(0) * 60 + seconds.fill_null(0)) / 3600
    signed = pl.when(minus | letter.eq_missing(hemispheres[1])).then(-size).otherwise(size)
    return parts.select(pl.coalesce(pl.when(sound).then(signed), plain.cast(pl.Float64, strict=False))).to_series()


def split_cells(cells: pl.Series, lon_first: bool) -> tuple[pl.Series, pl.Series]:
    """The latitude and longitude text of cells that hold a whole point, as WKT or as a pair.

    >>> [part.to_list() for part in split_cells(pl.Series(["POINT (2 48)", "(48.5, 2.5)", "2°E 48°N"]), False)]
    [['48', '48.5', '48°N'], ['2', ' 2.5', '2°E']]
    """
    text = as_text(cells).alias("text")
    bare = pl.col("text").str.strip_chars("()[] ")
    pair = pl.coalesce(pl.when(bare.str.contains(form)).then(bare.str.extract_groups(form)) for form in PAIRS)
    first, second = pl.col("pair").struct.field("first"), pl.col("pair").struct.field("second")
    is_wkt = pl.col("text").str.contains(WKT)
    flipped = first.str.contains(r"(?i)^\s*[EW]|[EW]\s*$") | (lon_first & ~first.str.contains("(?i)[NS]"))
    parts = (
        text.to_frame()
        .with_columns(pair=pl.when(is_wkt).then(pl.col("text").str.extract_groups(WKT_POINT)).otherwise(pair))
        .with_columns(flipped=flipped & ~is_wkt, shape=is_wkt & first.is_null())
        .select(
            "shape",
            lat=pl.coalesce(pl.when("flipped").then(second).otherwise(first), "text"),
            lon=pl.coalesce(pl.when("flipped").then(first).otherwise(second), "text"),
        )
    )
    lat, lon = parts["lat"], parts["lon"]
    # What is not a pair stays whole in both halves, and must not read as one number.
    unsplit = (lat == text) & ~is_failure_word(text) & ~parts["shape"]
    lon = lon.zip_with(~unsplit.fill_null(False), text + " (not a pair)")
    if len(shapes := parts["shape"].arg_true()):
        geometries = shapely.from_wkt(
            text.gather(shapes).str.replace(r"(?i)^SRID=\d+;", "").to_numpy(), on_invalid="ignore"
        )
        readable = ~shapely.is_missing(geometries)
        for half, values in zip((lat, lon), inner_points(geometries), strict=True):
            half.scatter(shapes.filter(readable), pl.Series(values[readable], nan_to_null=True).cast(pl.String))
    return lat, lon


def looks_like_points(cells: pl.Series) -> bool:
    """Whether a text column holds whole points. A list in square brackets does not say its order."""
    if cells.dtype != pl.String:
        return False
    text = cells.drop_nulls().head(200)
    hinted = text.str.contains(rf"{WKT}|^[^\[]*\d[.,]\d+\s*[,;/| ]\s*[-−+]?\d+[.,]\d|\d\s*[°º]|\d ?[NS],? +\d.*[EW]$")
    if not hinted.any():
        return False
    lat, lon = split_cells(text.filter(~is_failure_word(text)), lon_first=False)
    return bool(np.mean((degrees(lat, "NS").is_not_null() & degrees(lon, "EW").is_not_null()).to_numpy()) > 0.5)
