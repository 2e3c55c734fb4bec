"""Centroids that lie away from their addresses."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from geoconf.findings.finding import MOST_OF_A_KIND, Finding
from geoconf.findings.kinds import Kind
from geoconf.findings.places import MEMBERS, PLACE_KEY, Place, finding_about, may_be_at
from geoconf.geodesy.earth import SPHERE, wrapped
from geoconf.model.fields import RESOLVED, TRUE
from geoconf.units import counted, distance_text

FEWEST_ADDRESSES = 6
FALSE_ALARM = 0.01
# A move must leave under this share of the median error.
ERROR_LEFT = 0.75
COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


def places_of(located: pl.DataFrame) -> pl.DataFrame:
    """Places whose true points lie to one side (Rayleigh's test), further out than they are spread."""
    near = located.lazy().filter(~pl.col("is_far"), "is_at_first_pin", pl.col("error_m") > 0)
    near = _with_directions(near)
    tested = _rayleigh_strengths(near)
    needed = math.log(max(1, len(tested)) / FALSE_ALARM)
    lopsided = tested.filter(pl.col("strength") > needed)
    rows = near.filter(may_be_at(lopsided)).collect().join(lopsided, PLACE_KEY)
    places = _offsets(rows).filter(
        # Repeats of one address are one piece of evidence.
        pl.col("strength") * pl.col("n_distinct") / pl.col("n_rows") > needed,
        pl.col("offset_m") > pl.max_horizontal("spread_m", pl.col("usual_m") / 2),
        pl.col("spread_m") < ERROR_LEFT * pl.col("error_m"),
    )
    return places.sort("n_rows", *PLACE_KEY, descending=True)


def find(places: pl.DataFrame) -> Iterator[Finding]:
    """A finding for each of the largest of `places_of`."""
    for place in places.head(MOST_OF_A_KIND).iter_rows(named=True):
        yield finding_about(place, Kind.OFF_CENTRE, _sentence, "the centroid is off centre.")


def suggested(places: pl.DataFrame) -> pl.DataFrame:
    """Each of `places_of`, with the middle of its true points."""
    bearings = np.degrees(np.arctan2(places["east"].to_numpy(), places["north"].to_numpy()))
    lat, gone_east = SPHERE.travel_nearby(
        places[RESOLVED.lat].to_numpy(),
        bearings,
        places["offset_m"].to_numpy(),
    )
    lon = wrapped(places[RESOLVED.lon].to_numpy() + gone_east)
    return places.select(
        "locale",
        "place_id",
        pl.coalesce("place", "address"),
        pl.col("n_rows").cast(pl.Int64),
        "offset_m",
        *RESOLVED,
        suggested_lat=lat.round(6),
        suggested_lon=lon.round(6),
    )


def _with_directions(rows: pl.LazyFrame) -> pl.LazyFrame:
    """`x` and `y`: the unit vector, east and north, in which the true point lies."""
    here = pl.col(RESOLVED.lat).radians()
    there = pl.col(TRUE.lat).radians()
    apart = (pl.col(TRUE.lon) - pl.col(RESOLVED.lon)).radians()
    rows = rows.with_columns(
        x=apart.sin() * there.cos(),
        y=here.cos() * there.sin() - here.sin() * there.cos() * apart.cos(),
    )
    length = _length(pl.col("x"), pl.col("y"))
    return rows.with_columns(pl.col("x", "y") / length)


def _rayleigh_strengths(rows: pl.LazyFrame) -> pl.DataFrame:
    """For each place with enough rows, how much their directions agree: minus the log of a p-value."""
    sums = rows.group_by(PLACE_KEY).agg(pl.col("y", "x").sum(), n=pl.len())
    sums = sums.filter(pl.col("n") >= FEWEST_ADDRESSES)
    strength = (pl.col("y") ** 2 + pl.col("x") ** 2) / pl.col("n")
    return sums.select(*PLACE_KEY, strength=strength).collect()


def _offsets(rows: pl.DataFrame) -> pl.DataFrame:
    """For each place, how far `north` and `east` the middle of its true points lies, and their spread round it."""
    rows = rows.with_columns(
        north=pl.col("y") * pl.col("error_m"),
        east=pl.col("x") * pl.col("error_m"),
    )
    north = pl.col("north")
    east = pl.col("east")
    from_middle = _length(north - north.median(), east - east.median())
    places = rows.group_by(PLACE_KEY).agg(
        *MEMBERS,
        north.median(),
        east.median(),
        pl.col("usual_m", "strength").first(),
        spread_m=from_middle.median(),
        n_total=pl.len(),
        n_distinct=pl.struct(*TRUE).n_unique(),
    )
    return places.with_columns(offset_m=_length(north, east))


def _length(north: pl.Expr, east: pl.Expr) -> pl.Expr:
    return (north * north + east * east).sqrt()


def _sentence(place: Place, name: str) -> str:
    bearing = math.degrees(math.atan2(place["east"], place["north"]))
    side = COMPASS[round(bearing / 45) % len(COMPASS)]
    points = counted(place["n_rows"], "true point")
    offset = distance_text(place["offset_m"])
    before = distance_text(place["error_m"])
    after = distance_text(place["spread_m"])
    return (
        f"the {points} of {name} cluster {offset} {side} of its centroid; "
        f"moving it there would cut their median error from {before} to {after}."
    )
