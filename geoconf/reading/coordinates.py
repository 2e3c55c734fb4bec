"""Parse coordinates: decimals, degrees with minutes and seconds, typed pairs, WKT and hex EWKB."""

import polars as pl
import shapely

from geoconf.model.cells import as_text
from geoconf.model.numbers import decimals, is_failure_word, plain_characters, unread_positions
from geoconf.reading.containers.geometry import HEX_WKB, NO_DATA, SRID, inner_points
from geoconf.reading.containers.wkb import from_hex

NUMBER = r"\d+(?:\.\d*)?|\.\d+"
SEXAGESIMAL = (
    rf"^(?<before>[NSEW])?\s*(?<sign>[-+])?\s*(?<degrees>{NUMBER})"
    rf"(?:\s*(?:°|DEG|[D: ])\s*(?:(?<minutes>{NUMBER})(?:\s*[': ]\s*(?:(?<seconds>{NUMBER})\s*(?:\"|'')?)?)?)?)?"
    r"\s*(?<after>[NSEW])?$"
)

WKT = r"(?i)^(?:SRID=\d+;)?\s*(?:MULTI)?(?:POINT|LINESTRING|POLYGON)\b"
WKT_POINT = r"(?i)^(?:SRID=\d+;)?\s*POINT\s*Z?M?\s*\(\s*(?<second>\S+)\s+(?<first>[^\s)]+)[^)]*\)$"
PAIRS = (
    # A third number is a tolerance or a height. Decimal points tell this from decimal commas.
    r"^(?<first>[-+]?\d+\.\d+)\s*,\s*(?<second>[-+]?\d+\.\d+)\s*,\s*[-+]?[\d.]*$",
    r"^(?<first>[^,;/|]+)[,;/|](?<second>[^,;/|]+)$",
    r"^(?<first>[^;/|]+)[;/|](?<second>[^;/|]+)$",
    r"^(?<first>\S+?),?\s+(?<second>\S+)$",
    r"(?i)^(?<first>[-+\d].*?[NSEW]),?\s*(?<second>[-+\d].*[NSEW])$",
    r"(?i)^(?<first>[NSEW].*?),?\s*(?<second>[NSEW].*)$",
)
# A list in square brackets does not say its order, so it is no hint.
POINT_HINTS = (
    WKT,
    HEX_WKB,
    r"^[^\[]*\d[.,]\d+\s*[,;/| ]\s*[-−+]?\d+[.,]\d",
    r"\d\s*[°º]",
    r"\d ?[NS],? +\d.*[EW]$",
)
CELLS_TRIED = 200


def degrees(cells: pl.Series, hemispheres: str) -> pl.Series:
    """Parse one axis as decimal degrees, null where unreadable. `hemispheres` is "NS" or "EW".

    >>> degrees(pl.Series(["48,5", "−1.25", "33°51′S", "S 1 30 36", "2 E", "NA"]), "NS").to_list()
    [48.5, -1.25, -33.85, -1.51, None, None]
    """
    values = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String:
        # Plain numbers, nearly always all of them, never meet the slower steps.
        left = unread_positions(cells, values)
        if len(left):
            values.scatter(left, decimals(cells.gather(left)))
            left = unread_positions(cells, values)
        if len(left):
            values.scatter(left, _sexagesimal(cells.gather(left), hemispheres))
    return values.fill_nan(None)


def _sexagesimal(text: pl.Series, hemispheres: str) -> pl.Series:
    positive, negative = hemispheres[0], hemispheres[1]
    plain = plain_characters(text).str.to_uppercase()
    plain = plain.str.replace_all(",", ".", literal=True).str.strip_prefix("'")
    parts = plain.str.extract_groups(SEXAGESIMAL).struct.unnest()
    whole = pl.col("degrees").cast(pl.Float64, strict=False)
    minutes = pl.col("minutes").cast(pl.Float64, strict=False)
    seconds = pl.col("seconds").cast(pl.Float64, strict=False)
    letter = pl.coalesce("before", "after")
    has_minus = pl.col("sign").eq_missing("-")
    letter_fits = (letter == negative) | ((letter == positive) & ~has_minus)
    is_sound = pl.all_horizontal(
        pl.col("before").is_null() | pl.col("after").is_null(),
        letter.is_null() | letter_fits,
        minutes.is_null() | ((minutes < 60) & (whole % 1 == 0)),
        seconds.is_null() | ((seconds <= 60) & (minutes % 1 == 0)),
    )
    size = whole + (minutes.fill_null(0) * 60 + seconds.fill_null(0)) / 3600
    is_negative = has_minus | letter.eq_missing(negative)
    signed = pl.when(is_negative).then(-size).otherwise(size)
    as_number = plain.cast(pl.Float64, strict=False)
    return parts.select(pl.coalesce(pl.when(is_sound).then(signed), as_number)).to_series()


def split_cells(cells: pl.Series, lon_first: bool) -> tuple[pl.Series, pl.Series]:
    """Split cells that hold a whole point, as WKT, EWKB or a pair, into latitude and longitude text.

    >>> [part.to_list() for part in split_cells(pl.Series(["POINT (2 48)", "(48.5, 2.5)", "2°E 48°N"]), False)]
    [['48', '48.5', '48°N'], ['2', ' 2.5', '2°E']]
    """
    text = as_text(cells).alias("text")
    lat, lon, is_shape = _halves(text, lon_first)
    is_failure = _is_failure_mark(text)
    lat = text.zip_with(is_failure, lat)
    lon = text.zip_with(is_failure, lon)
    # What is not a pair stays whole in both halves, and must not read as one number.
    is_unsplit = (lat == text) & ~is_failure & ~is_shape
    lon = lon.zip_with(~is_unsplit.fill_null(False), text + " (not a pair)")
    if is_shape.any():
        positions, north, east = _inner_points(text, is_shape.arg_true())
        lat.scatter(positions, north)
        lon.scatter(positions, east)
    return lat, lon


def _is_failure_mark(text: pl.Series) -> pl.Series:
    """Whether each cell is a mark for no point, such as `n/a` or a lone -999."""
    is_no_data = text.cast(pl.Float64, strict=False).is_in(NO_DATA)
    return is_failure_word(text) | is_no_data.fill_null(False)


def _halves(text: pl.Series, lon_first: bool) -> list[pl.Series]:
    """Return the latitude text, the longitude text, and whether each cell is EWKB or a WKT shape."""
    is_wkt = pl.col("text").str.contains(WKT)
    wkt_pair = pl.col("text").str.extract_groups(WKT_POINT)
    pairs = text.to_frame().with_columns(
        pair=pl.when(is_wkt).then(wkt_pair).otherwise(_typed_pair())
    )
    first = pl.col("pair").struct.field("first")
    second = pl.col("pair").struct.field("second")
    starts_with_lon = first.str.contains(r"(?i)^\s*[EW]|[EW]\s*$")
    if lon_first:
        starts_with_lon |= ~first.str.contains("(?i)[NS]")
    pairs = pairs.with_columns(flipped=starts_with_lon & ~is_wkt)
    lat = pl.when("flipped").then(second).otherwise(first)
    lon = pl.when("flipped").then(first).otherwise(second)
    halves = pairs.select(
        lat=pl.coalesce(lat, "text"),
        lon=pl.coalesce(lon, "text"),
        is_shape=(is_wkt & first.is_null()) | pl.col("text").str.contains(HEX_WKB),
    )
    return halves.get_columns()


def _typed_pair() -> pl.Expr:
    bare = pl.col("text").str.strip_chars("()[] ")
    attempts = [
        pl.when(bare.str.contains(form)).then(bare.str.extract_groups(form)) for form in PAIRS
    ]
    return pl.coalesce(attempts)


def _inner_points(text: pl.Series, positions: pl.Series) -> tuple[pl.Series, pl.Series, pl.Series]:
    """Find a point inside each WKT or EWKB shape at `positions`.

    Returns the positions that could be parsed, and their latitudes and longitudes as text.
    """
    cells = text.gather(positions).str.replace(SRID, "")
    is_hex = cells.str.contains(HEX_WKB).to_numpy()
    geometries = cells.to_numpy().copy()
    geometries[is_hex] = from_hex(cells.filter(is_hex))
    geometries[~is_hex] = shapely.from_wkt(geometries[~is_hex], on_invalid="ignore")
    is_sound = ~shapely.is_missing(geometries)
    north, east = inner_points(geometries)
    return (
        positions.filter(is_sound),
        pl.Series(north[is_sound], nan_to_null=True).cast(pl.String),
        pl.Series(east[is_sound], nan_to_null=True).cast(pl.String),
    )


def looks_like_points(cells: pl.Series) -> bool:
    """Whether most cells of a text column hold whole points."""
    if cells.dtype != pl.String:
        return False
    text = cells.drop_nulls().head(CELLS_TRIED)
    if not text.str.contains("|".join(POINT_HINTS)).any():
        return False
    lat, lon = split_cells(text.filter(~_is_failure_mark(text)), lon_first=False)
    is_point = degrees(lat, "NS").is_not_null() & degrees(lon, "EW").is_not_null()
    return is_point.sum() * 2 > len(is_point)
