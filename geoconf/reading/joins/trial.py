"""A join to the truth file, tried on a sample: a sound one puts pins nearer than a shuffle does."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from geoconf.arrays import Floats
from geoconf.errors import GeoconfError
from geoconf.geodesy.earth import SPHERE
from geoconf.model.fields import RESOLVED, TRUE
from geoconf.reading.joins.truth import PARTNER

SHUFFLES = 5
FEWEST_PINS = 15
# An unrelated true point is the nearer one half of the time.
LEAST_SHARE_NEARER = 0.65
# A join with a better name is kept, unless it has less than this share of another's support.
NEARLY = 0.8
# Or unless the other is the nearer this many times as often, on the lines where they differ.
CLEAR_LEAD = 3


@dataclass(frozen=True, eq=False)
class Trial:
    """What some joined rows show."""

    n_matched: int
    n_pins: int
    # How often a pin is nearer to its own true point than to another row's.
    share_nearer: float
    # From each line's pin to its true point; NaN where it lacks either.
    metres: Floats

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Self:
        """From rows that have been given their true points."""
        points = rows.select(PARTNER, *RESOLVED, *TRUE).drop_nulls()
        # An id's later candidates say nothing of the join, and may all lie far off.
        metres = SPHERE.distance(*_coordinates(points))
        points = points[np.argsort(metres)].unique(PARTNER, keep="first").sort(PARTNER)
        n_matched = rows[PARTNER].drop_nulls().n_unique()
        n_pins = points.n_unique(list(RESOLVED))
        of_each_line = SPHERE.distance(*_coordinates(rows))
        return cls(n_matched, n_pins, _share_nearer(points), of_each_line)

    def corrects(self, other: Self) -> bool:
        """Whether, where the two joins give a line different true points, this one's is nearly always nearer."""
        n_nearer = int(np.sum(self.metres < other.metres))
        n_farther = int(np.sum(self.metres > other.metres))
        # A code that the geocoder returned leads nearer too, but its mistakes leave true points unused.
        return n_nearer > CLEAR_LEAD * n_farther and self.n_matched >= other.n_matched

    @property
    def support(self) -> float:
        """About how many rows speak for the join."""
        return self.n_matched * self.share_nearer

    def doubts(self, join: str, is_users_choice: bool) -> list[str]:
        """Refuse a guessed join that does no better than chance, and remark on a chosen one."""
        if self.n_pins < FEWEST_PINS or self.share_nearer >= LEAST_SHARE_NEARER:
            return []
        fact = (
            f"Joining {join} puts pins hardly nearer to their true points than a shuffle does, "
            "so the two ids may count different things."
        )
        if is_users_choice:
            return [fact]
        raise GeoconfError(
            f"{fact} Name the columns to join on with --column id=NAME --column truth_id=NAME."
        )


def best(trials: list[Trial]) -> int:
    """The position of the first trial that is nearly as good as any, or of a later one that corrects it."""
    enough = NEARLY * max(trial.support for trial in trials)
    chosen, *rivals = [at for at, trial in enumerate(trials) if trial.support >= enough]
    for rival in rivals:
        if trials[rival].corrects(trials[chosen]):
            chosen = rival
    return chosen


def _coordinates(points: pl.DataFrame) -> list[Floats]:
    return [points[name].to_numpy() for name in (*RESOLVED, *TRUE)]


def _share_nearer(points: pl.DataFrame) -> float:
    lat, lon, true_lat, true_lon = _coordinates(points)
    joined = SPHERE.distance(lat, lon, true_lat, true_lon)
    random = np.random.default_rng(0)
    # Each starts at 1, so that a few rows leave the share near a half.
    nearer, farther = 1, 1
    for _ in range(SHUFFLES):
        order = random.permutation(len(points))
        shuffled = SPHERE.distance(lat, lon, true_lat[order], true_lon[order])
        # Between rows that share a pin, a shuffle changes nothing that could be seen.
        has_other_pin = (lat != lat[order]) | (lon != lon[order])
        nearer += int(np.sum(has_other_pin & (joined < shuffled)))
        farther += int(np.sum(has_other_pin & (joined > shuffled)))
    return nearer / (nearer + farther)
