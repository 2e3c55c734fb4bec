"""Paired tests of every two runs, and the ranks that follow from them, overall and in each locale."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from geoconf import progress
from geoconf.arrays import Bools, Floats, Ints
from geoconf.comparing.distances import Distance, suited_to
from geoconf.comparing.pairing import Paired
from geoconf.model.fields import ALL
from geoconf.model.observations import is_placed
from geoconf.stats.paired import holm, mcnemar

# The chance that equally good runs are told apart anywhere in a table.
FALSE_VERDICTS = 0.05
# Rows that no label stands for leave a verdict open from this share of all rows.
NOTABLY_UNSEEN = 0.01


class Evidence(NamedTuple):
    """The rows of one locale, or of all, as arrays. The last axis is the rows; one before it is the runs."""

    errors: Floats
    is_answered: Bools
    weights: Floats
    answer_weights: Floats
    clusters: Ints | None
    # The rows that no label stands for, and how many of them each run may answer.
    n_unseen: float
    may_answer: Floats

    @property
    def size(self) -> float:
        """All the rows, with those that no label stands for."""
        return float(self.weights.sum() + self.n_unseen)

    @property
    def answered(self) -> Floats:
        """Each run's share of rows with an answer."""
        return np.asarray(self.is_answered @ self.answer_weights / self.answer_weights.sum())

    @property
    def label_shares(self) -> Floats:
        """The share of all rows that each label stands for, in each run's figures.

        A run's answers to unseen rows are taken to be like its others.
        """
        seen = self.weights.sum()
        if seen == 0:
            return np.full(self.errors.shape, np.nan)
        answered = np.isfinite(self.errors) @ self.weights
        scale = 1 + self.may_answer / np.where(answered > 0, answered, seen)
        return np.asarray(np.outer(scale / self.size, self.weights))

    def hits(self, distances: Iterable[Distance]) -> Bools:
        """Return whether each row is within each distance, shaped (runs, distances, rows).

        Errors are compared to the millimetre, below which file formats differ.
        """
        metres = np.array([distance.metres for distance in distances])
        return np.asarray(self.errors[:, None] < metres[:, None] + 0.0005)

    def shares(self, distances: Iterable[Distance]) -> Floats:
        """Each run's weighted share of rows within each distance, shaped (distances, runs)."""
        pairs = zip(self.hits(distances), self.label_shares, strict=True)
        return np.array([hits @ shares for hits, shares in pairs]).T.round(12)


@dataclass(frozen=True)
class Standing:
    """How the runs stand in one locale, or in all. Runs are known by their positions."""

    rows: slice
    evidence: Evidence
    distances: list[Distance]
    # `ahead[d, a, b]`: a puts clearly more rows within the distance d than b does.
    ahead: Bools
    # `answers_more[a, b]`: a answers clearly more rows than b does.
    answers_more: Bools
    # A p-value above this is never the first to be significant.
    strictest_level: float

    @cached_property
    def has_too_few_clusters(self) -> bool:
        """Whether no run is ahead, and none would be even if it won every labelled row."""
        weights, clusters = self.evidence.weights, self.evidence.clusters
        if clusters is None or not weights.any() or self.ahead.any() or self.answers_more.any():
            return False
        hits = np.ones((1, len(weights)), bool)
        return bool(mcnemar(hits, ~hits, weights, clusters).min() > self.strictest_level)

    @property
    def n_clusters(self) -> int:
        """The number of clusters that have a label."""
        clusters = self.evidence.clusters
        return 0 if clusters is None else len(np.unique(clusters[self.evidence.weights > 0]))

    @property
    def clusters_needed(self) -> int:
        """The fewest clusters of equal size that can give a verdict, by the sign test."""
        return math.ceil(math.log2(2 / self.strictest_level))

    @cached_property
    def shares(self) -> Floats:
        """Each run's weighted share of rows within each distance, shaped (distances, runs)."""
        return self.evidence.shares(self.distances)

    @cached_property
    def ranks_at(self) -> Ints:
        """Each run's rank at each distance alone, shaped (distances, runs)."""
        return np.array(list(map(ranks_of, self.ahead, self.shares)))

    @cached_property
    def ahead_somewhere(self) -> Bools:
        """`[a, b]`: a is clearly ahead of b at some distance."""
        return np.asarray(self.ahead.any(axis=0))

    @cached_property
    def beats(self) -> Bools:
        """`[a, b]`: a is ahead somewhere and behind nowhere or, if no distance parts them, answers more."""
        ahead, behind = self.ahead_somewhere, self.ahead_somewhere.T
        return np.asarray(~behind & (ahead | self.answers_more))

    @property
    def ties(self) -> Bools:
        """`[a, b]`: no test tells the two apart."""
        differs = self.ahead_somewhere | self.answers_more
        return np.asarray(~(differs | differs.T | np.eye(len(differs), dtype=bool)))

    @cached_property
    def leaders(self) -> Ints:
        """The runs that rank first at every distance, less any that answer clearly fewer rows than another."""
        first = np.flatnonzero((self.ranks_at == 1).all(axis=0))
        among = np.ix_(first, first)
        ranks = ranks_of(self.answers_more[among], self.evidence.answered[first])
        return np.asarray(first[ranks == 1])

    @cached_property
    def ranks(self) -> Ints:
        """Each run's rank over all distances. The leaders come first, and the others by their mean share."""
        ranks = np.ones(len(self.beats), np.int64)
        others = np.setdiff1d(np.arange(len(ranks)), self.leaders)
        among = np.ix_(others, others)
        merit = self.shares.mean(axis=0)[others]
        ranks[others] = len(self.leaders) + ranks_of(self.beats[among], merit)
        return ranks

    @property
    def order(self) -> list[int]:
        """The runs' positions, sorted by rank and then by their mean share."""
        return [int(at) for at in np.lexsort((-self.shares.mean(axis=0), self.ranks))]

    @property
    def is_open(self) -> bool:
        """Whether rows that no label stands for could put another run ahead of a leader."""
        may_gain = self.evidence.may_answer >= NOTABLY_UNSEEN * self.evidence.size
        return bool((self.ties[self.leaders] & may_gain).any())

    @property
    def best(self) -> list[int]:
        """The positions of the best runs. Empty if there is no leader, or the labels cannot tell."""
        if self.is_open or self.has_too_few_clusters:
            return []
        return self.order[: len(self.leaders)]


def ranks_of(ahead: Bools, merit: Floats) -> Ints:
    """Competition ranks (1, 1, 3) that never contradict `merit`.

    Going down by merit, runs share a rank until one comes that a run of that rank is clearly ahead of.

    >>> ahead = np.array([[0, 0, 1], [0, 0, 0], [0, 0, 0]], bool)
    >>> ranks_of(ahead, np.array([0.9, 0.8, 0.7])).tolist()
    [1, 1, 3]
    """
    ranks = np.zeros(len(merit), np.int64)
    rank = 1
    for value in np.unique(merit)[::-1]:
        equals = merit == value
        if ahead[np.ix_(ranks == rank, equals)].any():
            rank = 1 + int(np.count_nonzero(ranks))
        ranks[equals] = rank
    return np.maximum(ranks, 1)


def standings_of(
    paired: Paired, within: list[Distance] | None, releases: bool = False
) -> dict[str, Standing]:
    """The standing of `all` rows, and then that of each locale in which something can be compared.

    Each pair of runs gets McNemar's test at each distance. Without `within`, each locale has the
    distances that suit its own errors, and the share of rows with an answer is tested too.

    Half of `FALSE_VERDICTS` goes to `all`, and the locales share the other half equally (Bonferroni), so
    no locale's verdict depends on another's rows. Within each, Holm's method covers all the tests.
    """
    whole, locales = _evidence(paired)
    if len(locales) == 1:
        ((name, (rows, evidence)),) = locales.items()
        standing = _standing(rows, evidence, within, FALSE_VERDICTS, releases)
        return {ALL: standing, name: standing}
    level = FALSE_VERDICTS / 2
    found = {ALL: _standing(slice(None), whole, within, level, releases)}
    for name, (rows, evidence) in locales.items():
        if evidence.answer_weights.any():
            found[name] = _standing(rows, evidence, within, level / len(locales), releases)
    return found


def locales_of(standings: dict[str, Standing]) -> dict[str, Standing]:
    """The standing of each locale or, if the rows have no locales, that of `all`."""
    return {name: each for name, each in standings.items() if name != ALL} or standings


def _standing(
    rows: slice, evidence: Evidence, within: list[Distance] | None, level: float, releases: bool
) -> Standing:
    distances = within or suited_to(evidence.errors)
    hits = evidence.hits(distances)
    n_runs = len(hits)
    # The last measure is the share with an answer.
    p_values = np.ones((len(distances) + 1, n_runs, n_runs))
    for first, second in combinations(range(n_runs), 2):
        progress.checkpoint()
        unseen = (evidence.may_answer[first], evidence.may_answer[second])
        found = mcnemar(hits[first], hits[second], evidence.weights, evidence.clusters, unseen)
        p_values[:-1, first, second], p_values[:-1, second, first] = found
        if within is None:
            answers = evidence.is_answered[[first, second], None]
            found = mcnemar(answers[0], answers[1], evidence.answer_weights, evidence.clusters)
            p_values[-1, first, second], p_values[-1, second, first] = found[:, 0]

    families = [np.triu_indices(n_runs, 1)]
    if releases and n_runs > 2:
        # The latest against the first and the previous is the question, which many old releases must not drown.
        families.append((np.array([0, n_runs - 2]), np.array([n_runs - 1, n_runs - 1])))
    two_sided = np.minimum(p_values, p_values.swapaxes(1, 2))
    n_measures = len(distances) + (within is None)
    differs = np.zeros(p_values.shape, bool)
    for firsts, seconds in families:
        tests = (slice(n_measures), firsts, seconds)
        differs[tests] |= holm(two_sided[tests], level / len(families))
    ahead = (differs | differs.swapaxes(1, 2)) & (p_values < 1)
    strictest_level = level / len(families) / (n_measures * len(families[-1][0]))
    return Standing(rows, evidence, distances, ahead[:-1], ahead[-1], strictest_level)


def _evidence(paired: Paired) -> tuple[Evidence, dict[str, tuple[slice, Evidence]]]:
    """Return the `Evidence` of all rows, and for each locale its slice of the rows and its `Evidence`."""
    errors = paired.errors()
    is_answered = paired.where(is_placed)
    is_silent = paired.where(~is_placed)
    weights, answer_weights, unseen = (
        paired.rows[field].to_numpy() for field in ("weight", "answer_weight", "unseen")
    )
    clusters = paired.rows.get_column("cluster", default=None)

    def of(rows: slice, n_unseen: float, may_answer: Floats) -> Evidence:
        numbers = None
        if clusters is not None:
            _, numbers = np.unique(clusters[rows].to_numpy(), return_inverse=True)
        arrays = (errors[:, rows], is_answered[:, rows], weights[rows], answer_weights[rows])
        return Evidence(*arrays, numbers, n_unseen, may_answer)

    locales = {}
    start = 0
    for size, name in paired.rows.select(pl.col("locale").rle().struct.unnest()).iter_rows():
        rows = slice(start, start + size)
        start += size
        n_unseen = float(unseen[rows].sum())
        may_answer = _may_answer(is_silent[:, rows], weights[rows] > 0, n_unseen)
        locales[name] = (rows, of(rows, n_unseen, may_answer))
    parts = [evidence for _, evidence in locales.values()]
    n_unseen = sum(part.n_unseen for part in parts)
    return of(slice(None), n_unseen, np.sum([part.may_answer for part in parts], axis=0)), locales


def _may_answer(is_silent: Bools, is_labelled: Bools, n_unseen: float) -> Floats:
    """How many of a locale's unseen rows each run may answer.

    `sample` draws among the rows that its input placed. So where none of a run's unanswered rows has
    a label, those are unseen rows, and it is known who answers them.
    """
    is_source = ~(is_silent & is_labelled).any(axis=1)
    is_unseen = is_silent[is_source].any(axis=0)
    n_silent = (is_silent & is_unseen).sum(axis=1)
    return np.asarray((n_unseen - n_silent).round(3).clip(min=0))
