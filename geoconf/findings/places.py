"""Findings about single places: namesakes, and centroids that lie away from their addresses."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from geoconf.findings.finding import MOST_OF_A_KIND, Finding, Kind
from geoconf.geodesy.earth import SPHERE, wrapped
from geoconf.layers.extent import box_around
from geoconf.table.fields import RESOLVED, TRUE
from geoconf.units import counted, distance_text

PLACE = ["locale", *RESOLVED]
# Beyond both of these, a true point is in another town altogether.
FAR_M = 40_000
FAR_TIMES_MEDIAN = 20
FEWEST_ADDRESSES = 6
FALSE_ALARM = 0.01


class Survey:
    def __init__(self, rows: pl.DataFrame) -> None:
        self._n_rows = len(rows)
        usual = pl.col("error_m").median().over("locale")
        # With several candidates, only rows nearest to the first say anything of its centroid.
        own = pl.col("nearest_lat") == pl.col(RESOLVED.lat) if "nearest_lat" in rows.columns else pl.lit(True)
        self._rows = (
            rows.lazy()
            .select(*PLACE, "place", "place_id", *TRUE, "error_m", own=own)
            .with_row_index()
            .with_columns(usual=usual, far=pl.col("error_m") > pl.max_horizontal(FAR_TIMES_MEDIAN * usual, FAR_M))
            .collect()
        )

    def explained(self) -> np.ndarray:
        """The rows that these findings account for."""
        flags = np.zeros(self._n_rows, bool)
        for places in (self._namesakes, self._off_centre):
            flags[places["index"].explode().to_numpy()] = True
        return flags

    @cached_property
    def _namesakes(self) -> pl.DataFrame:
        far = (
            self._rows.filter("far")
            .group_by(PLACE)
            .agg(
                "index",
                TRUE.lat,
                TRUE.lon,
                pl.col("place", "place_id").min(),
                pl.col("error_m").median(),
                n_rows=pl.len(),
            )
        )
        far = far.sort("n_rows", "error_m", *PLACE, descending=True).head(MOST_OF_A_KIND)
        totals = (
            self._rows.filter(pl.col(RESOLVED.lat).is_in(far[RESOLVED.lat].implode()))
            .group_by(PLACE)
            .agg(n_total=pl.count("error_m"))
        )
        return far.join(totals, PLACE)

    def namesakes(self) -> Iterator[Finding]:
        totals = (
            self._rows.group_by("locale")
            .agg(n=pl.count("error_m"), far=pl.col("far").sum())
            .rows_by_key("locale", unique=True)
        )
        for place in self._namesakes.iter_rows(named=True):
            n, far = totals[place["locale"]]
            others = n - place["n_total"]
            lie = "lies" if place["n_rows"] == 1 else "lie about"
            cause = "likely a namesake" + (", or else a wrong centroid" * (place["n_rows"] == place["n_total"] > 2))
            yield _finding(
                Kind.NAMESAKE, place, (far - place["n_rows"]) / others if others else None,
                f"{counted(place['n_rows'])} placed at {_name(place)} {lie} {distance_text(place['error_m'])} "
                f"away: {cause if place['place'] else 'likely the wrong town'}.",
            )  # fmt: skip

    @cached_property
    def _off_centre(self) -> pl.DataFrame:
        """Places whose true points lie to one side (Rayleigh's test), further out than they are spread."""
        near = _with_directions(self._rows.lazy().filter(~pl.col("far"), "own", pl.col("error_m") > 0))
        sums = near.group_by(PLACE).agg(pl.col("y", "x").sum(), n=pl.len())
        pulls = sums.filter(pl.col("n") >= FEWEST_ADDRESSES).collect()
        needed = math.log(max(1, len(pulls)) / FALSE_ALARM)
        strength = (pl.col("y") ** 2 + pl.col("x") ** 2) / pl.col("n")
        pulls = pulls.filter(strength > needed).select(*PLACE, strength=strength)
        suspects = near.filter(pl.col(RESOLVED.lat).is_in(pulls[RESOLVED.lat].implode())).collect().join(pulls, PLACE)
        suspects = suspects.with_columns(north=pl.col("y") * pl.col("error_m"), east=pl.col("x") * pl.col("error_m"))
        offsets = (pl.col(axis) - pl.col(axis).median() for axis in ("north", "east"))
        places = suspects.group_by(PLACE).agg(
            "index",
            TRUE.lat,
            TRUE.lon,
            pl.col("place", "place_id").min(),
            pl.col("north", "east", "error_m").median(),
            pl.col("usual", "strength").first(),
            spread_m=_length(*offsets).median(),
            n_rows=pl.len(),
            n_total=pl.len(),
            distinct=pl.struct(*TRUE).n_unique(),
        )
        return (
            places.with_columns(offset_m=_length(pl.col("north"), pl.col("east")))
            .filter(
                # Repeats of one address are one piece of evidence.
                pl.col("strength") * pl.col("distinct") / pl.col("n_rows") > needed,
                pl.col("offset_m") > pl.max_horizontal("spread_m", pl.col("usual") / 2),
                pl.col("spread_m") < 0.75 * pl.col("error_m"),
            )
            .sort("n_rows", *PLACE, descending=True)
        )

    def off_centre(self) -> Iterator[Finding]:
        for place in self._off_centre.head(MOST_OF_A_KIND).iter_rows(named=True):
            bearing = round(math.degrees(math.atan2(place["east"], place["north"])) / 45) % 8
            side = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")[bearing]
            yield _finding(
                Kind.OFF_CENTRE, place, None,
                f"the {counted(place['n_rows'], 'true point')} of {_name(place)} cluster "
                f"{distance_text(place['offset_m'])} {side} of its centroid; moving it there would cut their median "
                f"error from {distance_text(place['error_m'])} to {distance_text(place['spread_m'])}.",
            )  # fmt: skip

    def suggested_centroids(self) -> pl.DataFrame:
        places = self._off_centre
        lat, lon, north, east, offset = (places[name].to_numpy() for name in (*RESOLVED, "north", "east", "offset_m"))
        reached, gone_east = SPHERE.travel_nearby(lat, np.degrees(np.arctan2(east, north)), offset)
        kept = places.select("locale", "place_id", "place", "n_rows", "offset_m", *RESOLVED)
        return kept.cast({"n_rows": pl.Int64}).with_columns(
            suggested_lat=reached.round(6), suggested_lon=wrapped(lon + gone_east).round(6)
        )


def _with_directions(rows: pl.LazyFrame) -> pl.LazyFrame:
    """`x` and `y`: the unit vector, east and north, in which the true point lies."""
    here, there = pl.col(RESOLVED.lat).radians(), pl.col(TRUE.lat).radians()
    apart = (pl.col(TRUE.lon) - pl.col(RESOLVED.lon)).radians()
    rows = rows.with_columns(
        x=apart.sin() * there.cos(), y=here.cos() * there.sin() - here.sin() * there.cos() * apart.cos()
    )
    return rows.with_columns(pl.col("x", "y") / _length(pl.col("x"), pl.col("y")))


def _length(north: pl.Expr, east: pl.Expr) -> pl.Expr:
    return (north * north + east * east).sqrt()


def _name(place: dict[str, Any]) -> str:
    return str(place["place"] or f"{place['resolved_lat']:.4f}, {place['resolved_lon']:.4f}")


def _finding(kind: Kind, place: dict[str, Any], elsewhere: float | None, text: str) -> Finding:
    lat, lon = (np.array([place[f"resolved_{axis}"], *place[f"true_{axis}"]]) for axis in ("lat", "lon"))
    return Finding(
        kind=kind,
        locale=place["locale"],
        column="place" if place["place"] else "place_id" if place["place_id"] else None,
        value=place["place"] or place["place_id"],
        n_rows=place["n_rows"],
        n_total=place["n_total"],
        rate_elsewhere=elsewhere,
        box=box_around(lat, lon),
        sentence=f"{place['locale']}: {text}",
        discreet_sentence=f"{place['locale']}: {counted(place['n_rows'])} at one place: "
        + ("likely a namesake." if kind is Kind.NAMESAKE else "the centroid is off centre."),
    )
