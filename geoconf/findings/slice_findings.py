"""A slice in which failures concentrate, told as a finding."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from geoconf.arrays import Floats, Ints
from geoconf.findings import town_names
from geoconf.findings.failures import ABSTENTION
from geoconf.findings.finding import Finding, Quote
from geoconf.findings.suspects import Suspect
from geoconf.findings.town_names import TownNames
from geoconf.geodesy.earth import SPHERE
from geoconf.geodesy.extent import box_around
from geoconf.model.fields import RESOLVED, TRUE
from geoconf.units import counted

NEAR_M = 50_000
# No less than that, in latitude.
NEAR_DEGREES = 0.5
TOWNS_NAMED = 3
# Towns stand in for an area when they hold this share of its abstentions.
TOWNS_TELL = 0.5


Slice = tuple[Suspect, Ints]


def findings_of(slices: list[Slice], local: pl.DataFrame, names: TownNames) -> Iterator[Finding]:
    """`local` has the rows of one locale that could be a `hit`, and each slice its positions among them."""
    named = _with_town_names(slices, local, names)
    has_areas = any(suspect.facet.column is None for suspect, _ in slices)
    pins = _named_pins(local if has_areas else local.clear())
    for suspect, inside in slices:
        affected = local[inside].filter("hit")
        towns = None
        if named is not None and _asks_for_towns(suspect):
            towns = town_names.ranked(named, affected["index"])
        yield _finding(suspect, local, affected, len(inside), pins, towns, names.column)


def _asks_for_towns(suspect: Suspect) -> bool:
    return suspect.failure is ABSTENTION and suspect.facet.names_places


def _with_town_names(
    slices: list[Slice], local: pl.DataFrame, names: TownNames
) -> pl.DataFrame | None:
    """Names are read once for all of a locale's slices."""
    in_any = np.zeros(len(local), bool)
    for suspect, inside in slices:
        in_any[inside] |= _asks_for_towns(suspect)
    if not names.column or not in_any.any():
        return None
    abstains = local["hit"].to_numpy()
    positions = local["index"]
    return names.of_rows(
        abstained=positions.filter(abstains & in_any),
        placed=positions.filter(~abstains & in_any),
        rest=positions.filter(~abstains & ~in_any),
    )


def _named_pins(local: pl.DataFrame) -> pl.DataFrame:
    pins = local.select("place", *RESOLVED).drop_nulls()
    return pins.filter(pl.struct(*RESOLVED).is_first_distinct())


def _finding(
    suspect: Suspect,
    local: pl.DataFrame,
    affected: pl.DataFrame,
    size: int,
    pins: pl.DataFrame,
    towns: pl.DataFrame | None,
    town_column: str,
) -> Finding:
    failure = suspect.failure
    n_hits = len(affected)
    all_hits = int(local["hit"].sum())
    elsewhere = (all_hits - n_hits) / (len(local) - size)
    lat = affected[failure.point.lat].fill_null(affected[TRUE.lat]).to_numpy()
    lon = affected[failure.point.lon].fill_null(affected[TRUE.lon]).to_numpy()
    middle_lat, middle_lon = _midmost(lat, lon)

    is_area = suspect.facet.column is None
    value = suspect.facet.describe(suspect.value)
    landmark = _landmark(pins, lat, lon) if is_area else None
    where, discreetly = (
        _in_area(suspect, value, landmark) if is_area else _in_column(suspect, value)
    )
    share = f"{suspect.locale}: {n_hits / all_hits:.0%} of {failure.noun}"
    here = f"{n_hits:,} of those {counted(size)} {failure.verb} ({n_hits / size:.0%})"
    rates = f"{here}, against {elsewhere:.0%} elsewhere."
    finding = Finding(
        kind=failure.area_kind if is_area else failure.column_kind,
        locale=suspect.locale,
        column=suspect.facet.column,
        value=value,
        n_rows=n_hits,
        n_total=size,
        rate_elsewhere=elsewhere,
        place_id=_only_value(affected["place_id"]),
        place=_only_value(affected["place"]),
        lat=middle_lat,
        lon=middle_lon,
        box=box_around(lat, lon, trim=0.02),
        landmark=landmark,
        towns=towns,
        row_numbers=affected["row_no"].cast(pl.Int64),
        sentence=f"{share} {where}: {rates}",
        discreet_sentence=f"{share} {discreetly}: {rates}",
    )
    if towns is None or not is_area or towns["n_rows"].sum() < TOWNS_TELL * n_hits:
        return finding
    leaders = tuple(towns["town"].head(TOWNS_NAMED))
    return replace(
        finding,
        sentence=f"{share} lie in one area, where {_unmatched_text(towns)}: {rates}",
        quote=Quote(town_column, leaders, finding.sentence),
    )


def _unmatched_text(towns: pl.DataFrame) -> str:
    """
    >>> _unmatched_text(pl.DataFrame({"town": list("ABCDE"), "n_rows": [9, 5, 3, 2, 2]}))
    'A (9 rows), B (5 rows), C (3 rows) and 2 more towns go unmatched'
    """
    leaders = towns.select("town", "n_rows").head(TOWNS_NAMED)
    parts = [f"{town} ({counted(n_rows)})" for town, n_rows in leaders.iter_rows()]
    if len(towns) > len(leaders):
        parts.append(counted(len(towns) - len(leaders), "more town"))
    *first, last = parts
    if not first:
        return f"{last} goes unmatched"
    return f"{', '.join(first)} and {last} go unmatched"


def _only_value(cells: pl.Series) -> str | None:
    first: str | None = cells[0]
    if first is None or cells.ne_missing(first).any():
        return None
    return first


def _midmost(lat: Floats, lon: Floats) -> tuple[float | None, float | None]:
    """One of the points, since their mean may lie at sea."""
    if np.isnan(lat).all():
        return None, None
    gaps = np.hypot(lat - np.nanmedian(lat), lon - np.nanmedian(lon))
    nearest = np.nanargmin(gaps)
    return float(lat[nearest]), float(lon[nearest])


def _in_area(suspect: Suspect, area: str, landmark: str | None) -> tuple[str, str]:
    """Where the slice's rows are: with the area, and without it."""
    verb = suspect.failure.area_verb
    near = f" (near {landmark})" if landmark else ""
    return f"{verb} in the area {area}{near}", f"{verb} in one area"


def _in_column(suspect: Suspect, value: str) -> tuple[str, str]:
    """What the slice's rows have in common: with the value, and without it."""
    column = suspect.facet.column
    if suspect.value is None or suspect.value == "":
        blank = f"have no {column}"
        return blank, blank
    if suspect.facet.is_band:
        return f"have {column} {value}", f"share a range of {column} (named in findings.csv)"
    return f"have {column} = {value}", f"share a value of {column} (named in findings.csv)"


def _landmark(pins: pl.DataFrame, lat: Floats, lon: Floats) -> str | None:
    """The place nearest to the middle of these points, if one is near."""
    middle_lat = np.median(lat)
    middle_lon = np.median(lon)
    in_reach = (pl.col(RESOLVED.lat) - middle_lat).abs() < NEAR_DEGREES
    named = pins.filter(in_reach)
    gaps = SPHERE.distance(
        named[RESOLVED.lat].to_numpy(),
        named[RESOLVED.lon].to_numpy(),
        np.full(len(named), middle_lat),
        np.full(len(named), middle_lon),
    )
    if not (gaps < NEAR_M).any():
        return None
    nearest = int(gaps.argmin())
    return str(named["place"][nearest])
