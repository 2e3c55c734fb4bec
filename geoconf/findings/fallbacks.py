"""Points on which many different queries fall, far from where they belong."""

from collections.abc import Iterator

import polars as pl

from geoconf.findings.finding import Finding
from geoconf.findings.kinds import Kind
from geoconf.findings.places import (
    FAR_M,
    FAR_TIMES_MEDIAN,
    MEMBERS,
    PLACE_KEY,
    Place,
    finding_about,
    may_be_at,
)
from geoconf.model.fields import TRUE
from geoconf.units import counted, distance_text

FEWEST_QUERIES = 5
# A geocoder whose usual pin is this close finds houses, so different addresses should not share a pin.
STREET_LEVEL_M = 200
NEAREST_STRAY_M = 250
# True points closer than this may be of one address, or of one town.
ADDRESS_DEGREES = 0.001
TOWN_DEGREES = 0.5
SAMPLE = 20_000


def places_of(located: pl.DataFrame, labels: pl.Series) -> pl.DataFrame:
    """Pins with many different stray queries, most rows first. `labels` are those of the `located` rows."""
    strays = _strays(located)
    crowded = strays.group_by(PLACE_KEY).len().filter(pl.col("len") >= FEWEST_QUERIES)
    strays = strays.filter(may_be_at(crowded))
    strays = strays.with_columns(label=labels.gather(strays["index"]))

    label = pl.col("label").str.to_lowercase()
    place = pl.col("place").str.to_lowercase()
    strays = strays.with_columns(asks_for_it=label.str.contains(place, literal=True))
    n_labels = pl.when(pl.count("label") > 0).then(pl.n_unique("label"))
    places = strays.group_by(PLACE_KEY).agg(
        *MEMBERS,
        pl.col("is_street_level").first(),
        pl.col("asks_for_it").fill_null(False).mean(),
        n_queries=pl.min_horizontal(_n_cells(ADDRESS_DEGREES), n_labels),
        n_towns=_n_cells(TOWN_DEGREES),
    )
    is_namesake = (pl.col("asks_for_it") > 0.5) & (pl.col("error_m") > FAR_M)
    is_scattered = pl.col("n_towns") >= FEWEST_QUERIES
    places = places.filter(
        pl.col("n_queries") >= FEWEST_QUERIES,
        pl.col("is_street_level") | is_scattered,
        ~is_namesake,
    )
    return places.sort("n_rows", *PLACE_KEY, descending=True)


def find(places: pl.DataFrame) -> Iterator[Finding]:
    """A finding for each of `places_of`."""
    for place in places.iter_rows(named=True):
        gist = f"{_queries(place)} fall there, {_verdict(place)}"
        yield finding_about(place, Kind.FALLBACK, _sentence, gist)


def _strays(located: pl.DataFrame) -> pl.DataFrame:
    """The rows that lie much further from their pin than is usual."""
    locales = _limits(located)
    nearest = locales["limit_m"].min() or FAR_M
    rows = located.filter(pl.col("error_m") > nearest, "is_at_first_pin")
    rows = rows.join(locales, "locale", "left", maintain_order="left")
    # A locale can be too small to be in the sample.
    is_stray = (pl.col("error_m") > pl.col("limit_m")).fill_null(pl.col("is_far"))
    return rows.filter(is_stray)


def _limits(located: pl.DataFrame) -> pl.DataFrame:
    """Each locale's `limit_m`. Each pin counts once, or a default point with most of the rows would pass for usual."""
    sample = located.gather_every(1 + len(located) // SAMPLE)
    pins = sample.group_by(PLACE_KEY).agg(pl.median("error_m"))
    locales = pins.group_by("locale").agg(pl.median("error_m"))
    is_street_level = pl.col("error_m") < STREET_LEVEL_M
    least_m = pl.when(is_street_level).then(NEAREST_STRAY_M).otherwise(FAR_M)
    limit_m = pl.max_horizontal(FAR_TIMES_MEDIAN * pl.col("error_m"), least_m)
    return locales.select("locale", is_street_level=is_street_level, limit_m=limit_m)


def _n_cells(degrees: float) -> pl.Expr:
    cell = (pl.col(*TRUE) / degrees).floor()
    return pl.struct(cell).n_unique()


def _sentence(place: Place, name: str) -> str:
    rows = counted(place["n_rows"])
    return f"{rows}, with {_queries(place)}, fall on one point ({name}), {_verdict(place)}"


def _queries(place: Place) -> str:
    return f"{place['n_queries']:,} different queries"


def _verdict(place: Place) -> str:
    distance = distance_text(place["error_m"])
    return f"about {distance} from where they belong: likely a fallback or default point."
