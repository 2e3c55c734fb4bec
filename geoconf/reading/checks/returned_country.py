"""Detect a country column that the geocoder returned, which must not be used as the locale.

It would move the worst errors, the pins that land abroad, out of the country that they belong to.
The test is a heuristic, simulated in tests/reading/checks/test_contradicted_guesses.py. A *stray*
here is a row whose pin is over 100 km from its true point.
"""

import numpy as np
import polars as pl
from scipy import special

from geoconf.arrays import Bools, Floats, Ints
from geoconf.errors import GeoconfError
from geoconf.model.fields import RESOLVED, TRUE, PointColumns
from geoconf.model.numbers import is_failure_word

ROWS_TRIED = 5000
FEW_ABSTENTIONS = 3
FEW_STRAYS = 2
MANY_STRAYS = 12
# A stray's pin is this far from its true point, in earth radii: about 100 km.
STRAY = 0.016
NEIGHBOURS = 3
# Neighbours speak for a point if they are this many times nearer to it than the row's other point is.
NEARER = 5
SCATTERED = 0.7
MANY_ALONE = 5
SHARE_ALONE = 0.15
FALSE_ALARM = 0.005


def follows_the_answer(rows: pl.DataFrame) -> bool:
    """Whether `locale` is blank just where there is no pin, or is the country of the pin."""
    rows = rows.select("locale", *TRUE, *RESOLVED).gather_every(1 + len(rows) // ROWS_TRIED)
    return _is_blank_without_a_pin(rows) or _follows_the_pin(
        rows.drop_nulls().unique(maintain_order=True)
    )


def refuse_returned_country(rows: pl.DataFrame, column: str | None, name: str) -> None:
    """Refuse rows whose locale `column` proves, after the joins, to be the geocoder's answer."""
    if column and follows_the_answer(rows):
        raise GeoconfError(
            f"{name}: {column} goes with the geocoder's answer, so as the locale it would hide the worst errors. "
            f"Name your own column with --column locale=NAME, or give the file one locale, like all={name}."
        )


def _is_blank_without_a_pin(rows: pl.DataFrame) -> bool:
    countries = rows["locale"].fill_null("")
    has_pin = rows[RESOLVED.lat].is_not_null()
    without_pin = countries.filter(~has_pin)
    if len(without_pin) < FEW_ABSTENTIONS or not is_failure_word(without_pin).all():
        return False
    # Only the marks that those rows have count as blank, since `NA` is also Namibia.
    is_blank = countries.is_in(without_pin.unique().to_list())
    return is_blank.filter(has_pin).sum() * 20 < has_pin.sum()


def _follows_the_pin(rows: pl.DataFrame) -> bool:
    """Whether too many strays carry the country around their pin, not their true point.

    The country around a point is that of its nearest neighbours. The count of such strays gets a
    one-sided binomial test, against the rate among rows that are not strays.
    """
    if len(rows) <= NEIGHBOURS or rows["locale"].n_unique() == 1:
        return False
    true = _on_unit_sphere(rows, TRUE)
    pins = _on_unit_sphere(rows, RESOLVED)
    error = np.linalg.norm(true - pins, axis=1)
    is_stray = error > STRAY
    if is_stray.sum() < FEW_STRAYS:
        return False
    countries = rows["locale"].str.to_lowercase().rank("dense").to_numpy()
    reach = np.where(is_stray, error / NEARER, np.inf)
    everyone = np.ones(len(rows), dtype=bool)
    witnesses = _witnesses(countries, is_stray)
    true_is_abroad = _foreign_share(true, countries, reach, witnesses) == 1
    pin_is_abroad = _foreign_share(pins, countries, reach, everyone) == 1
    foreign_at_truth = _foreign_share(true, countries, reach, everyone)
    is_scattered = _are_scattered(countries[is_stray], foreign_at_truth[is_stray], len(rows))
    with_pin = is_scattered.filter((true_is_abroad & ~pin_is_abroad)[is_stray]).sum()
    with_truth = np.sum(is_stray & pin_is_abroad & ~true_is_abroad)
    if with_pin < FEW_STRAYS or with_pin <= 3 * with_truth:
        return False
    # Borders and thinly sampled countries put some well-placed rows amid another country too.
    well_placed = true_is_abroad[~is_stray]
    usual_share = (well_placed.sum() + 1) / (len(well_placed) + 2)
    return bool(special.bdtrc(with_pin - 1, is_stray.sum(), usual_share) < FALSE_ALARM)


def _witnesses(countries: Ints, is_stray: Bools) -> Bools:
    """Choose the rows that may serve as neighbours.

    A country's strays are left out if they are many, since they would only confirm each other.
    """
    n_strays = np.bincount(countries, weights=is_stray)
    witnesses: Bools = ~is_stray | (n_strays[countries] < MANY_STRAYS)
    if witnesses.sum() <= NEIGHBOURS:
        return np.ones_like(witnesses)
    return witnesses


def _are_scattered(countries: Ints, foreign: Floats, n_rows: int) -> pl.Series:
    """For each stray, whether its country's strays mix with other rows about as a shuffle would mix them.

    A real country's rows lie among each other, even if all their pins stray and some are near a border.
    """
    strays = pl.DataFrame({"country": countries, "foreign": foreign})
    if_shuffled = 1 - (pl.len().cast(pl.Int64) - FEW_STRAYS) / n_rows
    is_mixed = pl.mean("foreign") > SCATTERED * if_shuffled
    # Towns that stray whole keep together, and would hide the strays that lie alone among other rows.
    is_alone = pl.col("foreign") == 1
    are_many_alone = (is_alone.sum() >= MANY_ALONE) & (is_alone.mean() > SHARE_ALONE)
    return strays.select((is_mixed | are_many_alone).over("country")).to_series()


def _foreign_share(points: Floats, countries: Ints, reach: Floats, witnesses: Bools) -> Floats:
    """Return, for each point, the share of its neighbours that are in `reach` and of another
    country.
    """
    from scipy.spatial import KDTree  # slow to load, and seldom needed

    distances, nearest = KDTree(points[witnesses]).query(points, NEIGHBOURS + 1)
    is_foreign = countries[witnesses][nearest] != countries[:, None]
    counts = is_foreign & (distances < reach[:, None])
    # A witness is its own nearest.
    others = np.where(witnesses[:, None], counts[:, 1:], counts[:, :-1])
    shares: Floats = np.mean(others, axis=1)
    return shares


def _on_unit_sphere(rows: pl.DataFrame, point: PointColumns) -> Floats:
    lat, lon = np.radians(rows.select(point).to_numpy()).T
    width = np.cos(lat)
    return np.column_stack([width * np.cos(lon), width * np.sin(lon), np.sin(lat)])
