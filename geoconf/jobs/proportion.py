"""`sample` draws its strata at different rates, so labels that share a radius must not mix them."""

import shlex
from dataclasses import replace

import polars as pl

from geoconf.calibration.covariate_shift.check import withdrawal_failures
from geoconf.calibration.fitted import Fitted
from geoconf.errors import GeoconfError, listed
from geoconf.inputs.read import PARTNER, Rows
from geoconf.jobs.checks import Checked
from geoconf.layers.judged import Judged
from geoconf.table.fields import GROUP_KEY, TRUE
from geoconf.table.schema import is_placed
from geoconf.table.strata import (
    BETWEEN_COLUMNS,
    BY_GROUP,
    BY_LOCALE,
    STRATUM_FIELDS,
    STRATUM_ROWS,
    kind_of,
    label_weight,
    stratum_kind,
)

# The share of a group's labels that may be in the wrong stratum. Coverage can be off by no more than that.
MOST_SURPLUS = 0.02
CAUSE = "its labels mix strata that `sample` drew at different rates"
NEEDED = (*GROUP_KEY, "outcome", TRUE.lat, PARTNER)
UNEVEN_TYPES = {"locale": str, "group_name": str, "kind": str, "lacks_flag": bool}


def uneven_groups(table: pl.DataFrame, rows: Rows, by: tuple[str, ...]) -> pl.DataFrame:
    """The groups of `table` whose labels are out of proportion, with a line for each `kind` of stratum at fault.

    `lacks_flag` says whether that kind was drawn by a column that is not among `by`.
    """
    if rows.strata is None:
        return pl.DataFrame(schema=UNEVEN_TYPES)
    placed = table.select(NEEDED).filter(is_placed)
    labels = _drawn_labels(placed, rows.strata)
    lacking = [kind for kind in labels["kind"].unique() if _lacks_flag(kind, by)]
    labels = labels.with_columns(lacks_flag=pl.col("kind").is_in(lacking))
    sizes = placed.group_by(GROUP_KEY).len("n_placed")
    draws = _with_surplus(labels, sizes)
    # One label is allowed for rounding.
    allowed = (MOST_SURPLUS * pl.col("n_in_group")).clip(lower_bound=1)
    uneven = draws.filter(pl.col("surplus") > allowed)
    return uneven.select(*UNEVEN_TYPES).sort(*GROUP_KEY, "kind")


def _drawn_labels(placed: pl.DataFrame, strata: pl.DataFrame) -> pl.DataFrame:
    """The labels that were drawn among placed rows. `n_in_group` counts the others too, as random ones."""
    labels = placed.drop_nulls(TRUE.lat).unique([*GROUP_KEY, PARTNER])
    labels = labels.hstack(strata[labels[PARTNER]])
    labels = labels.with_columns(
        kind=stratum_kind,
        weight=label_weight,
        n_in_group=pl.len().over(GROUP_KEY),
    )
    is_by_group = pl.col("kind").str.starts_with(BY_GROUP)
    is_by_locale = pl.col("kind") == BY_LOCALE
    return labels.filter(is_by_group | is_by_locale)


def _lacks_flag(kind: str, by: tuple[str, ...]) -> bool:
    return not _folded_columns(kind) <= _folded_columns(kind_of(by))


def _folded_columns(kind: str) -> set[str]:
    if kind == BY_LOCALE:
        return set()
    text = kind.removeprefix(BY_GROUP).casefold()
    return set(text.split(BETWEEN_COLUMNS))


def _with_surplus(labels: pl.DataFrame, sizes: pl.DataFrame) -> pl.DataFrame:
    """For each group and kind, how many labels its strata have beyond their share of its rows."""
    draw = [*UNEVEN_TYPES, "n_in_group"]
    by_stratum = labels.group_by(*draw, *STRATUM_FIELDS)
    strata = by_stratum.agg(pl.sum("weight"), n_labels=pl.len())
    strata = strata.join(sizes, GROUP_KEY)
    # A stratum with no label shows only as rows that the others cannot hold. Its flag sets it apart.
    left_over = pl.first("n_placed") - pl.sum(STRATUM_ROWS)
    unseen = pl.when(pl.first("lacks_flag")).then(left_over.clip(0)).otherwise(0)
    share = pl.col("weight") / (pl.sum("weight") + unseen)
    surplus = pl.col("n_labels") - share * pl.sum("n_labels")
    return strata.group_by(draw).agg(surplus=surplus.clip(0).sum())


def refuse_lacking_flags(uneven: pl.DataFrame, rows: Rows) -> None:
    """Stop an audit that lacks the `--by` of its labels."""
    at_fault = uneven.filter("lacks_flag")
    if at_fault.is_empty():
        return
    cure = f"Audit with {_flags(at_fault, rows)} too."
    if not all(_is_column(name, rows) for name in _columns(at_fault, rows)):
        cure = (
            "The input lacks such a column: add it and audit with that flag, or draw labels from this "
            "input. To rank geocoders, give `geoconf scorecard` the inputs and this --truth."
        )
    raise GeoconfError(f"{_fault(at_fault, rows)} {cure}")


def with_withdrawals(checked: Checked, uneven: pl.DataFrame, fitted: Fitted) -> Checked:
    """Where no flag is lacking, the rows have changed group or locale since the draw."""
    # A pool's radius is promised only for its labelled mix.
    locales = uneven.filter(~fitted.grouping.is_pool())["locale"]
    causes = {locale: CAUSE for locale in locales if locale not in checked.withdrawn}
    return replace(
        checked,
        withdrawn=checked.withdrawn | causes,
        failures=withdrawal_failures(causes) + checked.failures,
    )


def refuse_sweep(uneven: pl.DataFrame, rows: Rows) -> None:
    """Stop a sweep, which has no `--by`."""
    if len(uneven):
        cure = "Sweep the rows of one group or locale at a time, or draw labels for these locales without --by."
        raise GeoconfError(f"{_fault(uneven, rows)} {cure}")


def refuse_drift_test(judged: Judged, rows: Rows) -> None:
    """Stop an apply whose labels would test its radii on another mix of rows than they are for."""
    if rows.strata is None:
        return
    table = pl.concat(judged.rows.frames).select(NEEDED).collect()
    uneven = uneven_groups(table, rows, judged.fitted.method.by).filter("lacks_flag")
    if len(uneven):
        cure = "To test these radii, draw labels without that flag. Or leave out --truth."
        raise GeoconfError(f"{_fault(uneven, rows)} {cure}")


def _fault(uneven: pl.DataFrame, rows: Rows) -> str:
    flags = _flags(uneven, rows)
    strata = f"group of {flags}" if flags else "locale of the sampled input"
    locales = listed(uneven["locale"].unique(maintain_order=True), 5)
    return (
        f"The labels of {rows.source.truth_name} were drawn at a different rate in each {strata}, so they are "
        f"no random sample of the locale {locales}, and a radius for their mix would not hold."
    )


def _flags(uneven: pl.DataFrame, rows: Rows) -> str:
    return " ".join(shlex.join(["--by", name]) for name in _columns(uneven, rows))


def _columns(uneven: pl.DataFrame, rows: Rows) -> list[str]:
    """Those that the labels were drawn by."""
    names: set[str] = set()
    for kind in set(uneven["kind"]) - {BY_LOCALE}:
        text = kind.removeprefix(BY_GROUP)
        names.update([text] if _is_column(text, rows) else text.split(BETWEEN_COLUMNS))
    return sorted(names)


def _is_column(name: str, rows: Rows) -> bool:
    try:
        rows.columns.find(name, "--by")
    except GeoconfError:
        return False
    return True
