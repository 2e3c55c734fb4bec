"""In a small locale, luck can be wider than any grid's cell. Patches follow the rows' own crowding."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from geoconf.arrays import Bools, Floats, Ints
from geoconf.conformal.clusters import agreement

# How many patches a locale is cut into. Each cut nests in the next. Fewer than 8 can give no verdict.
COUNTS = (128, 64, 32, 16, 8)
# The patches are drawn round this many of a locale's points, and the others join the nearest.
MOST_POINTS = 600
# In standard deviations: the agreement that shows luck to be local, and then that it is wider still.
LOCAL_LUCK = 1.5
WIDER_LUCK = 1.0
# Wide patches are too few to be seen to agree, so go this many cuts beyond the last that are.
STEPS_BEYOND = 2
# A lead by this many of so many patches holds all over the locale, however much its size varies.
SWEEPING_LEAD = 30
SWEPT_CUT = COUNTS.index(32)


@dataclass(frozen=True)
class Patches:
    """Each row's locale number, and a line of its patches for each of `COUNTS`.

    Patches and clusters go by the position of their first row, so no two locales share a number.
    """

    locale: Ints
    cuts: Ints

    @classmethod
    def of(cls, points: Floats, locale: Ints) -> Self:
        """From a line of latitudes and one of longitudes. Equal points are never parted.

        >>> patches = Patches.of(np.random.default_rng(0).random((2, 40)), np.zeros(40, int))
        >>> [len(set(cut)) for cut in patches.cuts[2:]]
        [32, 16, 8]
        """
        cuts = np.zeros((len(COUNTS), len(locale)), np.int64)
        for rows in rows_by_locale(locale):
            cuts[:, rows] = [rows[_first_rows(cut)] for cut in _ward_cuts(points[:, rows])]
        return cls(locale, cuts)

    def widened(self, pins: Ints, towns: Ints, gains: Floats) -> Ints:
        """Each row's patch: the narrowest, unless neighbours' `gains` go together. NaN rows have no say.

        `pins` are the narrowest clusters, and nest in `towns`.
        """
        towns = _first_rows(towns)
        # A town is never cut: all of it goes where its first row does.
        cuts = self.cuts[:, towns]
        residuals = self._residuals(gains)
        pins = _first_rows(pins)
        agreements = [self._agreement(residuals, pins, cut) for cut in cuts[:-1]]
        has_local_luck = np.max(agreements, axis=0) > LOCAL_LUCK

        joined = towns
        widest = cuts[0]
        for step, cut in enumerate(cuts):
            agrees = self._agreement(residuals, joined, cut) > WIDER_LUCK
            beyond = cuts[min(step + STEPS_BEYOND, len(cuts) - 1)]
            joined = np.where(agrees, cut, joined)
            widest = np.where(agrees, beyond, widest)
        widest = np.where(self._is_swept(gains, cuts[SWEPT_CUT]), cuts[SWEPT_CUT], widest)
        chosen: Ints = np.where(has_local_luck, widest, cuts[0])
        return chosen

    def _residuals(self, gains: Floats) -> Floats:
        """How far each row's gain is from its locale's mean."""
        totals = np.bincount(self.locale, np.nan_to_num(gains))
        sizes = np.bincount(self.locale, ~np.isnan(gains))
        means = totals / np.maximum(1, sizes)
        return np.asarray(np.nan_to_num(gains - means[self.locale]))

    def _agreement(self, residuals: Floats, clusters: Ints, cut: Ints) -> Floats:
        """For each row, that of its locale."""
        return agreement(residuals, clusters, cut, self.locale)[self.locale]

    def _is_swept(self, gains: Floats, cut: Ints) -> Bools:
        """For each row, whether nearly all the patches of its locale lean one way."""
        totals = np.bincount(cut, np.nan_to_num(gains), len(cut))
        leads = np.bincount(self.locale, np.sign(totals))
        return np.abs(leads[self.locale]) >= SWEEPING_LEAD


def rows_by_locale(locale: Ints) -> list[Ints]:
    """The positions of each locale's rows, in order."""
    order = np.argsort(locale, kind="stable")
    starts = np.flatnonzero(np.diff(locale[order])) + 1
    return np.split(order, starts)


def _first_rows(clusters: Ints) -> Ints:
    _, firsts, cluster_of = np.unique(clusters, return_index=True, return_inverse=True)
    return firsts[cluster_of]


def _ward_cuts(points: Floats) -> list[Ints]:
    """Ward's clustering parts villages where few rows lie, as a grid's lines do not."""
    from scipy.cluster import hierarchy
    from scipy.spatial import KDTree

    in_order = points.T[np.lexsort(points)]
    step = 1 + (len(in_order) - 1) // MOST_POINTS
    kept = in_order[::step]
    _, nearest = KDTree(kept).query(points.T)
    if len(kept) <= COUNTS[-1]:
        return [nearest] * len(COUNTS)
    tree = hierarchy.ward(kept)
    return [hierarchy.fcluster(tree, count, "maxclust")[nearest] for count in COUNTS]
