"""GeoNames postal codes: a code has a line for each of its places, and can recur in other countries."""

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.model.cells import as_key
from geoconf.model.fields import INPUT
from geoconf.reading.joins.keys import QUALIFIER, Keys

COUNTRY = INPUT + "country_code"
CODE = INPUT + "postal_code"
LAT = INPUT + "latitude"
LON = INPUT + "longitude"
# The country of a locale such as FR or fr-BE.
COUNTRY_IN_LOCALE = r"^(?:[A-Z]{2,3}[-_])?([A-Z]{2})$"


class PostalCodes:
    """The lines of such a file, as one entry for each country and code."""

    def __init__(self, lines: pl.DataFrame, name: str) -> None:
        self._name = name
        codes = as_key(lines[CODE]).str.to_uppercase()
        lines = lines.with_columns(place_id=_qualified(lines[COUNTRY], codes))
        self.entries = _merged(lines)
        self._codes = Keys(codes)
        countries = pl.DataFrame({"key": codes, "country": lines[COUNTRY]})
        self._countries = countries.unique().group_by("key").agg(pl.first("country"), n=pl.len())

    def keys(self, codes: pl.Series, locales: pl.Series) -> pl.Series:
        """Each row's code in its locale's country, or else in the only country that has it."""
        codes = codes.str.to_uppercase()
        stated = locales.str.strip_chars().str.to_uppercase().str.extract(COUNTRY_IN_LOCALE)
        found = self._codes.find(codes).to_frame()
        found = found.join(self._countries, on="key", how="left", maintain_order="left")
        doubtful = codes.filter(stated.is_null() & (found["n"] > 1))
        if len(doubtful):
            raise GeoconfError(
                f"{self._name} has the postal code {listed(doubtful.unique().sort(), 5)} in several "
                "countries. Give each row a two-letter country as its locale, or pass one country's file."
            )
        countries = stated.fill_null(found["country"]).fill_null("")
        return _qualified(countries, codes)


def _qualified(countries: pl.Series, codes: pl.Series) -> pl.Series:
    return countries + QUALIFIER + codes


def _merged(lines: pl.DataFrame) -> pl.DataFrame:
    """The mean point of each code's places, and the other cells on which they agree."""
    lat = pl.col(LAT).cast(pl.Float64, strict=False)
    east = pl.col(LON).cast(pl.Float64, strict=False).radians()
    # As a direction, so that places on both sides of 180° do not average to 0°.
    lon = pl.arctan2(east.sin().mean(), east.cos().mean()).degrees().round(9)
    others = pl.exclude("place_id", LAT, LON)
    agreed = pl.when(others.n_unique() == 1).then(others.first())
    return lines.group_by("place_id").agg(lat.mean(), lon.alias(LON), agreed)
