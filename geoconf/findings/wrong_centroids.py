"""Findings about single places: namesakes, centroids that are off centre, and fallback points.

Each search returns a table with one line for each faulty place. The rules for namesakes and fallback
points are heuristics, which tests/findings/test_acting_on_findings.py tries on planted faults.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from geoconf.findings.finding import MOST_OF_A_KIND, Finding, Kind, column_playing
from geoconf.geodesy.earth import SPHERE, wrapped
from geoconf.geodesy.extent import box_around
from geoconf.geodesy.offsets import compass_point, directions
from geoconf.model import headings
from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT, RESOLVED, TRUE, PointColumns
from geoconf.model.input_columns import InputColumns
from geoconf.model.notice import Count, Locale, Notice, Quote, Words
from geoconf.model.observations import PLACE_KEY, gross_limit, n_grid_cells, n_sites
from geoconf.units import distance_text

# A gross error that is also longer than this leads to another town.
OTHER_TOWN_M = 40_000

# The chance that an audit of well centred places calls any of them off centre.
FALSE_ALARM = 0.01
FEWEST_POINTS_OFF_CENTRE = 6
# Moving a centroid must leave under this share of the median error.
ERROR_LEFT = 0.75

FEWEST_QUERIES = 5
# A geocoder whose usual pin is this close finds houses, so different addresses should not share a pin.
STREET_LEVEL_M = 200
# True points in one grid cell of this size may be of one address, or of one town.
ADDRESS_DEGREES = 0.001
TOWN_DEGREES = 0.5

# How geocoders' names for the address that they matched end, best first.
ADDRESS_ENDINGS = (
    "formattedaddress",
    "matchedaddress",
    "matchaddr",
    "matchaddress",
    "displayname",
    "freeformaddress",
    "resolvedaddress",
    "geocodedaddress",
    "resultaddress",
    "formatted",
    "resultlabel",
    "responselabel",
    "addresslabel",
    "propertieslabel",
    "geocodinglabel",
    "longlabel",
)

# What a table of places keeps of each one's faulty true points.
SUMMARY = (
    pl.col(*TRUE),
    pl.col("place", "place_id", "address").min(),
    pl.col("error_m").median(),
    pl.len().alias("n_points"),
    n_sites([TRUE]).alias("n_sites"),
)

Place = dict[str, Any]


@dataclass(frozen=True)
class FaultyPlaces:
    """The findings about places, the rows whose misses they explain, and better centroids."""

    found: list[Finding]
    row_numbers: pl.Series
    suggested_centroids: pl.DataFrame


def find(rows: pl.DataFrame, columns: InputColumns, error_origin: PointColumns) -> FaultyPlaces:
    """Search the labelled rows. `error_origin` is the point from which each error was measured."""
    address_column = _address_column(columns)
    # With several candidates, only the rows that are nearest to the first say anything of its pin.
    is_at_first_pin = pl.all_horizontal(
        pl.col(origin) == pl.col(pin) for origin, pin in zip(error_origin, RESOLVED, strict=True)
    )
    has_error = pl.col("error_m").is_not_null()
    labelled = rows.select("row_no", "error_m", *PLACE_KEY, *TRUE).filter(has_error)
    described = rows.select(
        *PLACE_KEY,
        *TRUE,
        pl.col("label", "place", "place_id", "error_m", "is_repeat"),
        address=pl.lit(
            as_text(rows[INPUT + address_column]) if address_column else None, pl.String
        ),
        is_at_first_pin=is_at_first_pin,
    )
    points = (
        described.filter(has_error, ~pl.col("is_repeat"))
        .with_columns(usual_m=pl.median("error_m").over("locale"))
        .with_columns(is_far=pl.col("error_m") > gross_limit(pl.col("usual_m")).clip(OTHER_TOWN_M))
    )

    fallbacks = _with_rows(_fallbacks(points), labelled)
    namesakes = _with_rows(_namesakes(points), labelled)
    off_centre = _with_rows(_off_centre(points), labelled)
    explained = pl.concat([table["row_no"] for table in (fallbacks, namesakes, off_centre)])
    # A fallback point is neither a town to tell apart nor a centroid to move.
    namesakes = namesakes.join(fallbacks, PLACE_KEY, "anti", maintain_order="left")
    off_centre = off_centre.join(fallbacks, PLACE_KEY, "anti", maintain_order="left")

    namesakes = _with_rate_elsewhere(namesakes, labelled)
    unlabelled = rows.lazy().filter(~has_error)
    fallbacks = _with_unlabelled(fallbacks, unlabelled)
    by_kind = {Kind.NAMESAKE: namesakes, Kind.OFF_CENTRE: off_centre, Kind.FALLBACK: fallbacks}
    found = list(_findings(by_kind, columns, address_column))
    return FaultyPlaces(found, explained.explode().drop_nulls(), _suggested_centroids(off_centre))


def _namesakes(points: pl.DataFrame) -> pl.DataFrame:
    """The places that were given rows from another town, most likely one of the same name."""
    return points.filter("is_far").group_by(PLACE_KEY).agg(*SUMMARY)


def _fallbacks(points: pl.DataFrame) -> pl.DataFrame:
    """The pins on which many different queries fall, each with a gross error.

    Where the geocoder only finds towns, the queries must also come from many towns. A pin whose
    distant queries mostly ask for it by name is a namesake instead.
    """
    error = pl.col("error_m")
    # Each pin counts once, or a default point with most of the rows would pass for usual.
    pins = points.group_by(PLACE_KEY).agg(error.median())
    locales = pins.group_by("locale").agg(pin_error_m=error.median())
    is_street_level = pl.col("pin_error_m") < STREET_LEVEL_M
    compared = points.lazy().join(locales.lazy(), "locale")
    strays = compared.filter(
        "is_at_first_pin",
        error > gross_limit(pl.col("pin_error_m")),
        is_street_level | (error > OTHER_TOWN_M),
    ).collect()

    query = pl.col("label").str.to_lowercase()
    names_the_place = query.str.contains(pl.col("place").str.to_lowercase(), literal=True)
    n_texts = pl.when(pl.count("label") > 0).then(pl.n_unique("label"))
    strays = strays.filter(pl.len().over(PLACE_KEY) >= FEWEST_QUERIES)
    strays = strays.with_columns(names_the_place=names_the_place.fill_null(False))
    places = strays.group_by(PLACE_KEY).agg(
        *SUMMARY,
        pl.first("pin_error_m"),
        pl.mean("names_the_place"),
        n_queries=pl.min_horizontal(n_grid_cells(TRUE, ADDRESS_DEGREES), n_texts),
        n_towns=n_grid_cells(TRUE, TOWN_DEGREES),
    )
    is_namesake = (pl.col("names_the_place") > 0.5) & (error > OTHER_TOWN_M)
    return places.filter(
        pl.col("n_queries") >= FEWEST_QUERIES,
        is_street_level | (pl.col("n_towns") >= FEWEST_QUERIES),
        ~is_namesake,
    )


def _off_centre(points: pl.DataFrame) -> pl.DataFrame:
    """The places whose true points lie to one side of the pin, further out than they are spread.

    The directions from each pin get Rayleigh's test of uniformity (Mardia and Jupp, 2000), with
    Bonferroni's correction over the places. `north` and `east` lead to the median true point.
    """
    x, y = directions(*(axis.to_numpy() for axis in points.select(*RESOLVED, *TRUE)))
    # Lazily, so that only the few one-sided places' rows are copied.
    directed = points.with_columns(x=x, y=y).lazy()
    near = directed.filter(~pl.col("is_far"), "is_at_first_pin", pl.col("error_m") > 0)
    sums = near.group_by(PLACE_KEY).agg(pl.sum("x", "y"), pl.len()).collect()
    tested = sums.filter(pl.col("len") >= FEWEST_POINTS_OFF_CENTRE)
    # The test's p-value is about exp(-z).
    z = (pl.col("x") ** 2 + pl.col("y") ** 2) / pl.col("len")
    one_sided = tested.filter(z > math.log(max(1, len(tested)) / FALSE_ALARM))
    near = near.join(one_sided.lazy(), PLACE_KEY, "semi", maintain_order="left").with_columns(
        east=pl.col("x") * pl.col("error_m"), north=pl.col("y") * pl.col("error_m")
    )

    north, east = pl.col("north"), pl.col("east")
    by_place = near.collect().group_by(PLACE_KEY)
    places = by_place.agg(
        *SUMMARY,
        north.median(),
        east.median(),
        pl.first("usual_m"),
        spread_m=_length(north - north.median(), east - east.median()).median(),
    )
    return places.with_columns(offset_m=_length(north, east)).filter(
        pl.col("offset_m") > pl.max_horizontal("spread_m", pl.col("usual_m") / 2),
        pl.col("spread_m") < ERROR_LEFT * pl.col("error_m"),
    )


def _length(north: pl.Expr, east: pl.Expr) -> pl.Expr:
    return (north * north + east * east).sqrt()


def _with_rows(places: pl.DataFrame, labelled: pl.DataFrame) -> pl.DataFrame:
    """Add each place's affected rows, repeats too, and its `n_total` labelled rows. Largest first."""
    rows = labelled.select("row_no", *PLACE_KEY, *TRUE).join(places, PLACE_KEY, "semi")
    totals = rows.group_by(PLACE_KEY).agg(n_total=pl.len())
    faulty_points = places.select(*PLACE_KEY, *TRUE).explode(*TRUE)
    affected = rows.join(faulty_points, [*PLACE_KEY, *TRUE], "semi")
    lists = affected.group_by(PLACE_KEY).agg(pl.col("row_no").sort(), n_rows=pl.len())
    places = places.join(lists, PLACE_KEY).join(totals, PLACE_KEY)
    return places.sort("n_rows", "error_m", *PLACE_KEY, descending=True)


def _with_rate_elsewhere(places: pl.DataFrame, labelled: pl.DataFrame) -> pl.DataFrame:
    """Add the share of the locale's other labelled rows that have the same fault."""
    locales = labelled.group_by("locale").agg(n_labelled=pl.len())
    n_others = pl.col("n_labelled") - pl.col("n_total")
    n_affected = pl.sum("n_rows").over("locale") - pl.col("n_rows")
    places = places.join(locales, "locale", maintain_order="left")
    return places.with_columns(rate_elsewhere=pl.when(n_others > 0).then(n_affected / n_others))


def _with_unlabelled(places: pl.DataFrame, unlabelled: pl.LazyFrame) -> pl.DataFrame:
    """Add `n_unlabelled`, the rows on each pin that no true point shows to be right or wrong."""
    on_pins = unlabelled.join(places.lazy(), PLACE_KEY, "semi")
    counts = on_pins.group_by(PLACE_KEY).agg(n_unlabelled=pl.len()).collect()
    return places.join(counts, PLACE_KEY, "left", maintain_order="left")


def _suggested_centroids(places: pl.DataFrame) -> pl.DataFrame:
    """The layer of places that are off centre, each with the middle of its true points."""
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


def _address_column(columns: InputColumns) -> str | None:
    """The column that holds the address which the geocoder matched, if there is one."""
    of_the_query = columns.from_truth.union(columns.roles.get("label", []))
    names = [name for name in columns.types if name not in of_the_query]
    for ending in ADDRESS_ENDINGS:
        for name in names:
            if headings.squashed(name).endswith(ending):
                return name
    return None


def _findings(
    by_kind: dict[Kind, pl.DataFrame], columns: InputColumns, address_column: str | None
) -> Iterator[Finding]:
    for kind, places in by_kind.items():
        for place in places.head(MOST_OF_A_KIND).iter_rows(named=True):
            lat, lon = place[RESOLVED.lat], place[RESOLVED.lon]
            # A fallback point is often one house, which its town's name does not single out.
            if place["address"] and (kind is Kind.FALLBACK or not place["place"]):
                text, column = place["address"], address_column
            elif place["place"]:
                text, column = place["place"], column_playing(columns, "place")
            else:
                text, column = f"{lat:.4f}, {lon:.4f}", column_playing(columns, RESOLVED.lat)
            name = Quote(text, "one place", column, place["n_sites"])
            yield Finding(
                kind=kind,
                locale=place["locale"],
                notice=WORDING[kind](place, name),
                column=next((each for each in ("place", "place_id") if place[each]), None),
                value=place["place"] or place["place_id"],
                n_rows=place["n_rows"],
                n_total=place["n_total"],
                rate_elsewhere=place.get("rate_elsewhere"),
                place_id=place["place_id"],
                place=place["place"] or place["address"],
                lat=lat,
                lon=lon,
                box=box_around(
                    np.array([lat, *place[TRUE.lat]]), np.array([lon, *place[TRUE.lon]])
                ),
                row_numbers=pl.Series("row_no", place["row_no"], pl.Int64),
            )


def _namesake_notice(place: Place, name: Quote) -> Notice:
    cause = "a namesake"
    if not place["place"]:
        cause = "the wrong town"
    elif place["n_rows"] == place["n_total"] and place["n_points"] > 2:
        cause = "a namesake, or else a wrong centroid"
    return Notice(
        "namesake",
        "{locale}: {rows} placed at {name} {lie} {distance} away: likely {cause}.",
        locale=Locale(place["locale"]),
        rows=Count(place["n_rows"], "row"),
        name=name,
        lie=Words("lies" if place["n_rows"] == 1 else "lie about"),
        distance=Words(distance_text(place["error_m"])),
        cause=Words(cause),
    )


def _off_centre_notice(place: Place, name: Quote) -> Notice:
    return Notice(
        "off_centre",
        "{locale}: the {points} of {name} cluster {offset} {side} of its centroid; "
        "moving it there would cut their median error from {before} to {after}.",
        locale=Locale(place["locale"]),
        points=Count(place["n_points"], "true point"),
        name=name,
        offset=Words(distance_text(place["offset_m"])),
        side=Words(compass_point(place["east"], place["north"])),
        before=Words(distance_text(place["error_m"])),
        after=Words(distance_text(place["spread_m"])),
    )


def _fallback_notice(place: Place, name: Quote) -> Notice:
    others: Notice | Words = Words("")
    if place["n_unlabelled"]:
        others = Notice(
            "unlabelled_on_fallback",
            " It is also the pin of {rows} with no true point.",
            rows=Count(place["n_unlabelled"], "row"),
        )
    return Notice(
        "fallback",
        "{locale}: {rows}, with {queries} different queries, fall on one point ({name}), "
        "about {distance} from where they belong: likely a fallback or default point.{others}",
        others=others,
        locale=Locale(place["locale"]),
        rows=Count(place["n_rows"], "labelled row"),
        queries=Count(place["n_queries"]),
        name=replace(name, otherwise="not named here"),
        distance=Words(distance_text(place["error_m"])),
    )


WORDING = {
    Kind.NAMESAKE: _namesake_notice,
    Kind.OFF_CENTRE: _off_centre_notice,
    Kind.FALLBACK: _fallback_notice,
}
