"""Places that are given rows from another town, most likely one of the same name."""

from collections.abc import Iterator

import polars as pl

from geoconf.findings.finding import MOST_OF_A_KIND, Finding
from geoconf.findings.kinds import Kind
from geoconf.findings.places import MEMBERS, PLACE_KEY, Place, finding_about, with_totals
from geoconf.units import counted, distance_text


def places_of(located: pl.DataFrame) -> pl.DataFrame:
    """The places with the most rows whose true point is far away."""
    places = located.filter("is_far").group_by(PLACE_KEY).agg(*MEMBERS)
    places = places.sort("n_rows", "error_m", *PLACE_KEY, descending=True).head(MOST_OF_A_KIND)
    return with_totals(places, located)


def find(places: pl.DataFrame, located: pl.DataFrame) -> Iterator[Finding]:
    """A finding for each of `places_of`."""
    if places.is_empty():
        return
    locales = located.group_by("locale").agg(pl.count("error_m"), pl.sum("is_far"))
    totals = locales.rows_by_key("locale", unique=True)
    for place in places.iter_rows(named=True):
        n_scored, n_far = totals[place["locale"]]
        n_others = n_scored - place["n_total"]
        rate_elsewhere = None
        if n_others:
            rate_elsewhere = (n_far - place["n_rows"]) / n_others
        yield finding_about(place, Kind.NAMESAKE, _sentence, "likely a namesake.", rate_elsewhere)


def _sentence(place: Place, name: str) -> str:
    n_rows = place["n_rows"]
    lie = "lies" if n_rows == 1 else "lie about"
    distance = distance_text(place["error_m"])
    return f"{counted(n_rows)} placed at {name} {lie} {distance} away: {_cause(place)}."


def _cause(place: Place) -> str:
    if not place["place"]:
        return "likely the wrong town"
    if place["n_rows"] == place["n_total"] > 2:
        return "likely a namesake, or else a wrong centroid"
    return "likely a namesake"
