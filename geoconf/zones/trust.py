"""How far from an edge a pin must be for its zone to be trusted, measured on labelled rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import special

from geoconf.arrays import Floats
from geoconf.model.fields import TRUE, ZoneStatus
from geoconf.model.observations import has_radius

CONFIDENCE = 0.95
# Labels are counted between round distances from an edge: 0, and then 1 m to 8,000 km.
ROUND_STEPS = np.outer(10.0 ** np.arange(7), [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8])
DISTANCES = np.append(0, ROUND_STEPS.round(1))
# A tested band holds this share of the labels, but between these multiples of `fewest_labels`. In a smaller band a
# few gross errors would end all trust, and a larger one would keep trust needlessly far from the edges.
BAND_SHARE = 1 / 4
BAND_MULTIPLES = (4, 12)
# The printed table is also cut at these quantiles of the labels' distances, to show the error near the edges.
PRINTED_QUANTILES = (0.1, 0.25, 0.5)
# The status of a class whose rows are trusted only if their region lies in one zone.
IF_CLEAR = "trusted if clear"

# Trust is measured apart for each kind of pin.
KIND_TYPES: dict[str, Any] = {
    "locale": pl.String,
    "group_name": pl.String,
    "zone_tier": pl.String,
    "in_zone": pl.Boolean,
}
KIND = list(KIND_TYPES)
# A class is the pins of one kind in one range of distances from an edge.
CLASS_KEY = [*KIND, "from_m"]
# What `label_sums` gives. The order is that of the columns of an array of sums.
SUMS = ["n_labelled", "weight", "weight_wrong"]
COUNT_TYPES = KIND_TYPES | dict.fromkeys(["from_m", *SUMS], pl.Float64)
CLASS_TYPES = COUNT_TYPES | {"to_m": pl.Float64, "zone_status": pl.String}


@dataclass(frozen=True, eq=False)
class Trust:
    """An audit's labels, counted by distance from an edge. They decide which pins are trusted."""

    # With `COUNT_TYPES`: a line for each of `DISTANCES` that has labels between it and the next.
    counts: pl.DataFrame
    # The largest share of wrong zones that trusted pins may have.
    limit: float

    @classmethod
    def measure(cls, rows: pl.DataFrame, limit: float) -> Self:
        """Count the labels among rows that have `KIND`, `edge_m`, `is_wrong_zone` and a radius.

        A row that was drawn for labelling and skipped counts as wrong, since the hard rows are the ones skipped.
        """
        is_drawn = pl.col("is_wrong_zone").is_not_null() | pl.col("is_skipped")
        needed = rows.select(*KIND, *TRUE, "edge_m", "weight", "is_wrong_zone")
        labels = needed.filter(rows.select(is_drawn & has_radius).to_series())
        steps = np.searchsorted(DISTANCES, labels["edge_m"].to_numpy(), side="right") - 1
        counts = label_sums(labels.with_columns(from_m=DISTANCES[steps]).lazy(), CLASS_KEY)
        return cls(counts.cast(pl.Schema(COUNT_TYPES)), limit)

    @cached_property
    def classes(self) -> pl.DataFrame:
        """A line for each class, with `CLASS_TYPES`. Together the classes of a kind hold every distance."""
        lines = []
        for kind, counts in self.counts.sort(CLASS_KEY).group_by(KIND):
            lines += [(*kind, *line) for line in _classes(counts, self.limit)]
        return pl.DataFrame(lines, CLASS_TYPES, orient="row").sort(CLASS_KEY)

    def classed(self, rows: pl.DataFrame, is_clear: pl.Expr) -> pl.DataFrame:
        """Add `from_m`, the near end of each row's class, and `is_vouched`, whether that class is trusted.

        `is_clear` says whether the row's region lies in one zone. Rows without a radius have no class.
        """
        pins = rows.select(*KIND, "edge_m").with_row_index().sort("edge_m")
        classes = self.classes.select(
            *CLASS_KEY,
            always=pl.col("zone_status") == ZoneStatus.TRUSTED.value,
            if_clear=pl.col("zone_status") == IF_CLEAR,
        ).sort("from_m")
        found = pins.join_asof(
            classes, left_on="edge_m", right_on="from_m", by=KIND, check_sortedness=False
        ).sort("index")
        is_vouched = pl.lit(found["always"]) | (is_clear & found["if_clear"])
        return rows.with_columns(
            from_m=pl.when(has_radius).then(found["from_m"].fill_null(0)),
            is_vouched=has_radius & is_vouched.fill_null(False),
        )

    def to_document(self) -> dict[str, Any]:
        """For calibration.json. Only the counts are stored, so that any limit can be tried on them later."""
        return {"counts": self.counts.to_dicts()}

    @classmethod
    def from_document(cls, document: dict[str, Any], limit: float) -> Self:
        """Read what `to_document` wrote. From a file of 0.2.0, read the counts and judge them afresh."""
        lines = document.get("counts")
        if lines is None:
            lines = [_unweighted(line) for line in document["labels"]]
        counts = pl.DataFrame(lines, COUNT_TYPES)
        is_possible = pl.col("weight_wrong").is_between(0, "weight") & pl.all_horizontal(
            pl.col("n_labelled", "weight") > 0
        )
        if len(counts.drop_nulls().filter(is_possible)) < len(counts):
            raise ValueError("a count of labels by zone is missing or impossible")
        return cls(counts, limit)


def label_sums(labels: pl.LazyFrame, key: list[str]) -> pl.DataFrame:
    """`SUMS` by `key`. `n_labelled` is the distinct true points and the skipped rows.

    A label's weight is the rows that it stands for, as a share of the most that any label of its kind stands for.
    """
    is_skipped = pl.col("is_wrong_zone").is_null()
    weight = pl.col("weight")
    # A repeat that was not itself drawn has no weight.
    relative = labels.drop_nulls("weight").with_columns(weight / weight.max().over(KIND))
    sums = relative.group_by(key).agg(
        n_labelled=pl.struct(TRUE).filter(~is_skipped).n_unique() + is_skipped.sum(),
        weight=weight.sum(),
        weight_wrong=(weight * (is_skipped | pl.col("is_wrong_zone"))).sum(),
    )
    return sums.sort(key).collect()


def effective_counts(sums: Floats) -> tuple[Floats, Floats]:
    """How many wrong labels, of how many in all, each line of `SUMS` is worth to a binomial test.

    With equal weights and no repeats, these are the plain counts. Otherwise the share is weighted, and the size is
    what the labels would number had every stratum been drawn as thinly as the thinnest, or the distinct true points if
    fewer. That is a cautious heuristic, simulated in tests/zones/test_zone_distances.py. Kish's effective sample size
    is too large when the errors lie in the thinnest stratum.
    """
    n_labelled, weight, weight_wrong = sums.T
    size = np.minimum(n_labelled, weight)
    return size * np.clip(weight_wrong / weight, 0, 1), size


def upper_bound(sums: Floats) -> Floats:
    """The one-sided 95% bound on the share of wrong zones (Clopper and Pearson, 1934), for each line of `SUMS`.

    >>> upper_bound(np.array([[29, 29, 0], [3, 3, 3]])).round(4).tolist()
    [0.0981, 1.0]
    """
    n_wrong, size = effective_counts(sums)
    return np.where(n_wrong < size, special.betaincinv(n_wrong + 1, size - n_wrong, CONFIDENCE), 1)


def fewest_labels(limit: float) -> int:
    """How many labelled rows, none of them wrong, bring `upper_bound` within the limit.

    >>> fewest_labels(0.1), fewest_labels(0.01)
    (29, 299)
    """
    return int(np.ceil(np.log(1 - CONFIDENCE) / np.log1p(-limit)))


def trusted_distances(from_m: Floats, sums: Floats, limit: float) -> tuple[float, float]:
    """The distance from an edge beyond which a pin with a clear region is trusted, and that beyond which any is.

    `from_m` rises, and `sums` has the labels from each distance to the next. Either result may be infinite.

    A band of labels slides from the farthest pins towards the edge, and stops at its first failure. This is
    fixed-sequence testing, as in Learn then Test (Angelopoulos and others, 2021). The order depends on the pins
    alone, so trying many distances has the 5% risk of trying one.

    1. While all the labels from the band outwards are shown to be within the limit, and the band's own share is not
       over it, pins with a clear region are trusted from the band's near end.
    2. While the band alone is shown to be within the limit too, every pin beyond its far end is trusted. Such a pin is
       no more often wrong than the band, provided that wrong zones do not grow more common away from an edge.
    """
    beyond = np.vstack([np.cumsum(sums[::-1], axis=0)[::-1], np.zeros(len(SUMS))])
    sizes = effective_counts(sums)[1]
    n_beyond = np.append(np.cumsum(sizes[::-1])[::-1], 0)
    least, most = np.multiply(BAND_MULTIPLES, fewest_labels(limit))
    band_size = min(n_beyond[0], np.clip(n_beyond[0] * BAND_SHARE, least, most))
    near_ends = np.flatnonzero(n_beyond >= band_size)[::-1]
    far_ends = np.searchsorted(-n_beyond, band_size - n_beyond[near_ends])
    bands = beyond[near_ends] - beyond[far_ends]

    n_wrong, size = effective_counts(bands)
    passes_if_clear = (upper_bound(beyond[near_ends]) <= limit) & (n_wrong / size <= limit)
    passes = passes_if_clear & (upper_bound(bands) <= limit)
    distances = np.append(from_m, np.inf)
    clear_from = distances[near_ends][np.logical_and.accumulate(passes_if_clear)]
    any_from = distances[far_ends][np.logical_and.accumulate(passes)]
    return float(clear_from.min(initial=np.inf)), float(any_from.min(initial=np.inf))


def _classes(counts: pl.DataFrame, limit: float) -> Iterator[tuple[Any, ...]]:
    """Yield the classes of one kind of pin. They end at the trusted distances and `PRINTED_QUANTILES`."""
    from_m = counts["from_m"].to_numpy()
    sums = counts.select(SUMS).to_numpy()
    clear_from, any_from = trusted_distances(from_m, sums, limit)
    n_so_far = sums[:, 0].cumsum()
    quantiles = from_m[np.searchsorted(n_so_far, n_so_far[-1] * np.array(PRINTED_QUANTILES))]
    cuts = np.unique([0, *quantiles[quantiles > from_m[0]], clear_from, any_from, np.inf]).tolist()
    for start, end in pairwise(cuts):
        if start >= any_from:
            status = ZoneStatus.TRUSTED.value
        elif start >= clear_from:
            status = IF_CLEAR
        else:
            status = ZoneStatus.DOUBTFUL.value
        within = sums[(from_m >= start) & (from_m < end)].sum(axis=0)
        yield start, *within.tolist(), end if end < np.inf else None, status


def _unweighted(line: dict[str, Any]) -> dict[str, Any]:
    """A count of 0.2.0, in which every label weighed 1."""
    return line | {
        "n_labelled": line["n_pairs"],
        "weight": line["n_rows"],
        "weight_wrong": line["n_rows_wrong"],
    }
