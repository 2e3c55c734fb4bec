"""How many rows each label stands for, and which of those rows each geocoder answers."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from geoconf.conformal.weights import Population, Weights
from geoconf.jobs.scorecard.source import is_labelled, sampled_input
from geoconf.jobs.scorecard.strata import Strata
from geoconf.table.cells import as_key
from geoconf.table.fields import ALL, UNKNOWN
from geoconf.table.schema import is_placed
from geoconf.table.spelling import Spellings
from geoconf.units import counted, share_text

STRATUM = ["locale", "is_answered"]


def weighed(
    lines: pl.DataFrame,
    queries: pl.DataFrame,
    rows: pl.DataFrame,
    names: Sequence[str],
    strata: Strata | None,
) -> tuple[Weights, list[str]]:
    """Weights in the order of `queries`, and notices. `rows` has a line for each geocoder and query."""
    has_answer = rows.select(is_placed.fill_null(False)).to_numpy().reshape(len(names), -1)
    inputs = _inputs(lines, queries, names)
    sampled, is_favoured = sampled_input(inputs, strata)
    frame = inputs[sampled]
    has_unlabelled = frame["query_no"].has_nulls()
    if strata and not strata.tells_more(has_unlabelled):
        strata = None
    if not has_unlabelled and not strata:
        return Weights.equal(has_answer), []

    if not is_favoured:
        frame = frame.with_columns(is_answered=True)
    frame = _with_weights(_with_every_query(frame, len(queries)), strata)
    said = np.array([_answers_to(frame, own, own is inputs[sampled]) for own in inputs.values()])
    population = Population(
        locale=frame["locale"].rank("dense").cast(pl.Int64).to_numpy() - 1,
        unseen=frame["unseen"].to_numpy(),
        answers=np.hstack([has_answer, said]),
    )
    of_row = frame["weight"].head(len(queries)).to_numpy()
    return population.weights(of_row), _notices(frame, sampled)


def _inputs(
    lines: pl.DataFrame, queries: pl.DataFrame, names: Sequence[str]
) -> dict[str, pl.DataFrame]:
    """Each geocoder's rows, with the `query_no` of the labelled ones."""
    numbers = queries.select("key", query_no=pl.int_range(pl.len()))
    lines = lines.join(numbers, "key", "left", maintain_order="left")
    is_first = pl.struct("geocoder", "key").is_first_distinct()
    # Without an id or a true point, two rows at one pin may well be two queries.
    is_other_query = ~pl.col("is_copy") | (pl.col("id").is_null() & pl.col("true_lat").is_null())
    lines = lines.filter(is_first & (is_labelled | is_other_query))
    spellings = Spellings(capital_codes=True).with_commonest(lines["own_locale"])
    lines = lines.select(
        "geocoder",
        "query_no",
        id=as_key(lines["id"]),
        locale=spellings.unify(lines["own_locale"], UNKNOWN),
        is_answered=is_placed,
    )
    return {name: _with_shared_locales(lines.filter(geocoder=name)) for name in names}


def _with_shared_locales(own: pl.DataFrame) -> pl.DataFrame:
    """Locales that only the truth file gives have no known sizes."""
    unlabelled = own.filter(~is_labelled)
    if unlabelled["locale"].is_in([ALL, UNKNOWN]).all():
        return own.with_columns(locale=pl.lit(ALL))
    return own


def _with_every_query(frame: pl.DataFrame, n_queries: int) -> pl.DataFrame:
    """The labelled rows come first, in order. Those that the input lacks are a locale of their own."""
    numbers = pl.DataFrame({"query_no": np.arange(n_queries)})
    labelled = numbers.join(frame, "query_no", "left", maintain_order="left")
    labelled = labelled.with_columns(
        pl.col("locale").fill_null(""), pl.col("is_answered").fill_null(False)
    )
    return pl.concat([labelled, frame.filter(~is_labelled)], how="diagonal")


def _answers_to(frame: pl.DataFrame, own: pl.DataFrame, is_source: bool) -> pl.Series:
    """For each unlabelled row of the frame, 1 if this geocoder answers it, 0 if not, and NaN if unknown."""
    own = own.filter(~is_labelled)
    if not is_source:
        known = own.drop_nulls("id").unique("id", keep="none")
        asked = frame.filter(~is_labelled).select("id")
        own = asked.join(known, "id", "left", maintain_order="left")
    return own["is_answered"].cast(pl.Float64).fill_null(np.nan)


def _with_weights(frame: pl.DataFrame, strata: Strata | None) -> pl.DataFrame:
    """Adds each label's `weight`, and the share of each row's stratum that is `unseen` by any label."""
    n_rows = pl.len().over(STRATUM)
    weight = n_rows / is_labelled.sum().over(STRATUM)
    if strata:
        padded = strata.weights.extend_constant(None, len(frame) - len(strata.weights))
        # Among rows that were drawn at different rates, a label of unknown rate stands for itself alone.
        otherwise = pl.when("is_answered").then(1).otherwise(weight)
        weight = pl.lit(padded).fill_null(otherwise)
    frame = frame.with_columns(weight=pl.when(is_labelled).then(weight))
    seen = pl.col("weight").sum().over(STRATUM) / n_rows
    return frame.with_columns(unseen=(1 - seen).round(9).clip(0))


def _notices(frame: pl.DataFrame, sampled: str) -> list[str]:
    n_rows = max(len(frame), round(frame["weight"].sum()))
    notices = [f"The labels are weighed to stand for all {counted(n_rows)} of the input."]
    has_labels = is_labelled.any().over("locale")
    n_elsewhere = len(frame.filter(~has_labels))
    n_unanswered = len(frame.filter(has_labels & ~is_labelled.any().over(STRATUM)))
    n_ungrouped = round(frame.filter(is_labelled.any().over(STRATUM))["unseen"].sum())
    if n_elsewhere:
        notices.append(
            f"{share_text(n_elsewhere / n_rows)} of the rows lie in locales with no label. The "
            "figures leave them out, and a verdict is given only if it holds whatever they are."
        )
    if n_unanswered:
        notices.append(
            f"No label speaks for {share_text(n_unanswered / n_rows)} of the rows, since the "
            f"labels follow where {sampled} answers. The figures take answers there to be like the "
            "others, and a verdict is given only if it holds whatever they are. Draw such rows with "
            "`geoconf sample --unanswered`."
        )
    if n_ungrouped:
        notices.append(
            f"{share_text(n_ungrouped / n_rows)} of the rows lie in groups that no label is known to "
            "come from. A verdict is given only if it holds whatever they are. Top up with the same "
            "`geoconf sample --by`, and give its sheets as --truth."
        )
    return notices
