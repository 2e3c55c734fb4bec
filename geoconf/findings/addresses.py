"""The geocoder's own address for a point."""

import polars as pl

from geoconf.model import headings
from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT
from geoconf.model.input_columns import InputColumns

# How geocoders' names for it end, best first.
ENDINGS = (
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


def with_addresses(places: pl.DataFrame, rows: pl.DataFrame, columns: InputColumns) -> pl.DataFrame:
    """Places with the `address` that their first row was given, and the `address_column` that holds it."""
    column = _address_column(columns)
    addresses = pl.lit(None, pl.String)
    if column:
        first_rows = places["index"].list.first()
        addresses = pl.lit(as_text(rows[INPUT + column].gather(first_rows)))
    return places.with_columns(address=addresses, address_column=pl.lit(column, pl.String))


def _address_column(columns: InputColumns) -> str | None:
    of_the_query = columns.from_truth.union(columns.roles.get("label", []))
    names = [name for name in columns.types if name not in of_the_query]
    for ending in ENDINGS:
        for name in names:
            if headings.squashed(name).endswith(ending):
                return name
    return None
