"""What a count of wrong zones proves."""

import numpy as np
from scipy import special

CONFIDENCE = 0.95
MOST_LABELS = 1_000_000


def upper_bound(n_wrong: int, n_labelled: int) -> float:
    """The exact one-sided 95% bound on the share of wrong zones (Clopper-Pearson).

    >>> round(upper_bound(0, 29), 4), upper_bound(0, 0)
    (0.0981, 1.0)
    """
    if n_wrong >= n_labelled:
        return 1.0
    return float(special.betaincinv(n_wrong + 1, n_labelled - n_wrong, CONFIDENCE))


def labels_lacking(n_wrong: int, n_labelled: int, limit: float) -> int | None:
    """About how many more labels bring the bound within the limit, if they are wrong as often as these.

    None if no number would.

    >>> labels_lacking(0, 0, 0.1), labels_lacking(0, 20, 0.1), labels_lacking(3, 20, 0.1)
    (29, 9, None)
    """
    share = n_wrong / max(n_labelled, 1)
    extra = np.geomspace(1, MOST_LABELS, 2000).round()
    totals = n_labelled + np.append(0, extra)
    wrong = share * totals
    is_enough = special.betaincinv(wrong + 1, totals - wrong, CONFIDENCE) <= limit
    if not is_enough.any():
        return None
    return int(totals[is_enough.argmax()]) - n_labelled


def fewest_labels(limit: float) -> int:
    """How many labelled rows, none of them wrong, it takes to trust a class.

    >>> fewest_labels(0.1), fewest_labels(0.01)
    (29, 299)
    """
    return int(np.ceil(np.log(1 - CONFIDENCE) / np.log1p(-limit)))


def excess_chance(n_wrong: int, n_labelled: int, limit: float) -> float:
    """The chance of so many wrong zones or more, if their share were just at the limit."""
    if n_wrong == 0:
        return 1.0
    return float(special.betainc(n_wrong, n_labelled - n_wrong + 1, limit))


def is_shown_over(n_wrong: int, n_labelled: int, limit: float) -> bool:
    """Whether the share of wrong zones is over the limit, with 95% confidence."""
    return excess_chance(n_wrong, n_labelled, limit) < 1 - CONFIDENCE
