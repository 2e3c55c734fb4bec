"""What the findings about single places share. A place is one resolved point in one locale."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from geoconf.arrays import Ints
from geoconf.findings.finding import Finding, Quote
from geoconf.findings.kinds import Kind
from geoconf.geodesy.extent import box_around
from geoconf.model.fields import RESOLVED, TRUE, PointColumns
from geoconf.units import counted

PLACE_KEY = ["locale", *RESOLVED]
# Beyond both of these, a true point is in another town altogether.
FAR_M = 40_000
FAR_TIMES_MEDIAN = 20

# What a table of places keeps of each one's rows.
MEMBERS = (
    pl.col("index", "row_no", *TRUE),
    pl.col("place", "place_id").min(),
    pl.col("error_m").median(),
    pl.len().alias("n_rows"),
)

Place = dict[str, Any]


def located(rows: pl.DataFrame, error_origin: PointColumns) -> pl.DataFrame:
    """Each row's place and error, with its locale's `usual_m` error, and whether it `is_far` or `is_at_first_pin`."""
    # With several candidates, only rows nearest to the first say anything of its centroid.
    has_its_lat = pl.col(error_origin.lat) == pl.col(RESOLVED.lat)
    has_its_lon = pl.col(error_origin.lon) == pl.col(RESOLVED.lon)
    far_m = pl.max_horizontal(FAR_TIMES_MEDIAN * pl.col("usual_m"), FAR_M)
    return (
        rows.select(
            *PLACE_KEY,
            "row_no",
            "place",
            "place_id",
            *TRUE,
            "error_m",
            is_at_first_pin=has_its_lat & has_its_lon,
        )
        .with_row_index()
        .with_columns(usual_m=pl.col("error_m").median().over("locale"))
        .with_columns(is_far=pl.col("error_m") > far_m)
    )


def may_be_at(places: pl.DataFrame) -> pl.Expr:
    """A quick first cut of the rows, before a join to these few places."""
    return pl.col(RESOLVED.lat).is_in(places[RESOLVED.lat].implode())


def row_positions(places: pl.DataFrame) -> Ints:
    """The rows that these places' findings account for."""
    return places["index"].explode().drop_nulls().to_numpy()


def other_than(places: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """The places that are not among the others."""
    return places.join(others, PLACE_KEY, "anti", maintain_order="left")


def with_totals(places: pl.DataFrame, located: pl.DataFrame) -> pl.DataFrame:
    """A few places, with `n_total`: how many rows with an error each was given."""
    rows = located.filter(may_be_at(places))
    totals = rows.group_by(PLACE_KEY).agg(n_total=pl.count("error_m"))
    return places.join(totals, PLACE_KEY)


def finding_about(
    place: Place,
    kind: Kind,
    wording: Callable[[Place, str], str],
    gist: str,
    rate_elsewhere: float | None = None,
) -> Finding:
    """`wording` tells of the place under a name, and `gist` stands in where it may not be named."""
    lat = np.array([place[RESOLVED.lat], *place[TRUE.lat]])
    lon = np.array([place[RESOLVED.lon], *place[TRUE.lon]])
    locale = place["locale"]
    sentence = f"{locale}: {wording(place, _name_of(place))}"
    address = place["address"]
    quote = None
    # A fallback point is often one house, which its town's name does not single out.
    if address and (kind is Kind.FALLBACK or not place["place"]):
        quote = Quote(place["address_column"], (address,), sentence)
        sentence = f"{locale}: {wording(place, address)}"
    return Finding(
        kind=kind,
        locale=locale,
        column=_naming_column(place),
        value=place["place"] or place["place_id"],
        n_rows=place["n_rows"],
        n_total=place["n_total"],
        rate_elsewhere=rate_elsewhere,
        place_id=place["place_id"],
        place=place["place"] or address,
        lat=place[RESOLVED.lat],
        lon=place[RESOLVED.lon],
        box=box_around(lat, lon),
        row_numbers=pl.Series("row_no", place["row_no"], pl.Int64),
        sentence=sentence,
        discreet_sentence=f"{locale}: {counted(place['n_rows'])} at one place: {gist}",
        quote=quote,
    )


def _name_of(place: Place) -> str:
    """Its name, or else its position."""
    if place["place"]:
        return str(place["place"])
    return f"{place[RESOLVED.lat]:.4f}, {place[RESOLVED.lon]:.4f}"


def _naming_column(place: Place) -> str | None:
    for column in ("place", "place_id"):
        if place[column]:
            return column
    return None
