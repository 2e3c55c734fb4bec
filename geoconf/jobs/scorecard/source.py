"""Which geocoder's rows the labels were drawn from."""

import numpy as np
import polars as pl

from geoconf.jobs.scorecard.strata import Strata

# Labels favour a geocoder's answers, or its silences, beyond this many standard deviations.
FAVOUR = 1.7
# An input with this share of the fullest one's rows may be the one that was sampled.
NEARLY_ALL = 0.9

is_labelled = pl.col("query_no").is_not_null()


def sampled_input(inputs: dict[str, pl.DataFrame], strata: Strata | None) -> tuple[str, bool]:
    """The full input whose answers the labels follow most, and whether they clearly do."""
    most = max(map(len, inputs.values()))
    full = {name: own for name, own in inputs.items() if len(own) >= NEARLY_ALL * most}
    favours = {name: _favour(own) for name, own in full.items()}
    if strata and strata.are_groups:
        # A group must not be cut in two by the silences of a geocoder that it was not drawn from.
        drawn = strata.was_placed.arg_true()
        sources = [name for name, own in full.items() if _answers_all(own, drawn)]
        if sources:
            return max(sources, key=favours.__getitem__), True
        favours = dict.fromkeys(favours, 0.0)
    favoured = max(favours, key=favours.__getitem__)
    if favours[favoured] >= FAVOUR:
        return favoured, True
    details = {name: (own["locale"].n_unique(), len(own)) for name, own in full.items()}
    return max(details, key=details.__getitem__), False


def _answers_all(own: pl.DataFrame, queries: pl.Series) -> bool:
    answered = own.filter("is_answered")["query_no"]
    return queries.cast(pl.Int64).is_in(answered.implode()).all()


def _favour(own: pl.DataFrame) -> float:
    """How far the labelled answers are from what a draw from all rows of each locale would give."""
    share = pl.col("is_answered").mean()
    locales = own.group_by("locale").agg(
        excess=(is_labelled & pl.col("is_answered")).sum() - is_labelled.sum() * share,
        variance=is_labelled.sum() * share * (1 - share) * (1 - is_labelled.mean()),
    )
    excess, variance = locales.select("excess", "variance").sum().row(0)
    return float(abs(excess) / np.sqrt(variance)) if variance else 0.0
