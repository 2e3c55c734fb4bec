"""`sweep`: calibrate each locale with one bin of a column, then two, and so on."""

from dataclasses import replace
from threading import Event
from typing import Any

import polars as pl

from geoconf import limits, progress
from geoconf.calibration.named_columns import numeric
from geoconf.calibration.splitting import split_rule, with_draws, with_split
from geoconf.calibration.thresholds import strata_of
from geoconf.errors import GeoconfError
from geoconf.model.fields import ALL, GROUP_KEY, RESOLVED, TRUE, Split
from geoconf.model.observations import is_placed, with_skipped_as_misses, with_weights
from geoconf.model.sampling_design import STRATUM
from geoconf.options import DEFAULT_COVERAGE, DEFAULT_SEED, Levels, Method
from geoconf.reading.read import Rows, as_rows
from geoconf.regions.kinds import region_for
from geoconf.sharing import Sharing, distinct_points
from geoconf.sweeping import tables
from geoconf.sweeping.binning import Over, Sample, SweptLocale
from geoconf.sweeping.result import Sweep
from geoconf.units import Share


def sweep(
    rows: Any,
    over: str,
    *,
    max_bins: int = 60,
    coverage: Levels = DEFAULT_COVERAGE,
    seed: int = DEFAULT_SEED,
    calibration_fraction: Share | None = None,
    earth: str = "sphere",
    confidence: Share | None = None,
    candidates: int = 1,
    on_progress: progress.OnProgress | None = None,
    cancel: Event | None = None,
) -> Sweep:
    """Try ever more bins of one column, to see how coverage evens out and when bins run out of rows.

    Parameters
    ----------
    rows : Rows, path, DataFrame or GeoDataFrame
        What `read` returns, or anything that it reads.
    over : str
        A column of numbers. Bins are of equal width, or with `"COLUMN:quantile"` of equal count.
    max_bins : int, default 60
        Every count from 1 to this is tried.
    coverage : float, str or a list of them, default (0.9, 0.95)
        The table is at the first level. A safe count starves no bin at any of them.
    seed, calibration_fraction, earth, confidence, candidates
        As for `audit`. Give the audit that follows the same ones.
    on_progress : callable, optional
        Called with a few words as each step starts.
    cancel : threading.Event, optional
        Once it is set, the call stops with `concurrent.futures.CancelledError`.

    Returns
    -------
    Sweep
        The figures for each count, and each locale's largest safe count.

    Examples
    --------
    >>> swept = geoconf.sweep("examples/airports.csv", "population:quantile", max_bins=4)
    >>> swept.safe_bins["US"]
    4
    """
    method = Method.parse(
        coverage=coverage,
        seed=seed,
        calibration_fraction=calibration_fraction,
        earth=earth,
        confidence=confidence,
        candidates=candidates,
    )
    if not 1 <= max_bins <= limits.SWEEP_BINS:
        raise GeoconfError(f"--max-bins {max_bins} must be from 1 to {limits.SWEEP_BINS:,}.")
    with progress.watched(on_progress, cancel):
        return _sweep(as_rows(rows), Over.parse(over), max_bins, method)


def _sweep(rows: Rows, over: Over, max_bins: int, method: Method) -> Sweep:
    # The bins take the place of the tiers, as the audit that follows must be told.
    method = replace(method, flat="tier" in rows.columns.roles)
    placed = _placed_rows(rows, over.column, method)
    progress.report("Sweeping")
    rule = split_rule(method)
    locales = []
    for (name,), local in placed.group_by("locale"):
        sample = _sample(local, rows)
        tried = []
        for binned in sample.sweep(
            max_bins, over.by_quantile, method.levels[0], method.confidence, rule
        ):
            progress.checkpoint()
            tried.append(binned)
        locales.append(SweptLocale.of(name, sample, tried, rule.needed))
    locales.sort(key=lambda locale: locale.name)
    sharing = Sharing.of(rows.source, distinct_points(placed))
    return Sweep(
        _sharing=sharing,
        _over=str(over),
        _table=tables.table(locales),
        _safe_bins={locale.name: locale.safe_bins for locale in locales},
        _limited_by={locale.name: locale.limit.value for locale in locales},
        _report=tables.report(rows, over, method, locales),
        _charts=tables.charts(over, method, locales, sharing),
    )


def _placed_rows(rows: Rows, column: str, method: Method) -> pl.DataFrame:
    """Return the placed rows, scored and split as in an audit, with the swept column as `value`."""
    rows.columns.refuse_truth([column], "--over")
    rows.check_geocoder_mix(by=())
    scored = with_skipped_as_misses(with_weights(region_for(method).scored(rows.labelled())))
    table = with_split(with_draws(scored, method.seed).with_columns(group_name=pl.lit(ALL)), method)
    placed = table.select(
        *GROUP_KEY,
        *TRUE,
        *RESOLVED,
        "outcome",
        "score",
        "draw",
        STRATUM,
        "weight",
        value=numeric(table, rows.columns, column, "--over"),
        calibrates=pl.col("split").eq_missing(Split.CALIBRATION),
        tests=pl.col("split").eq_missing(Split.TEST),
    ).filter(is_placed)
    if placed["value"].count() == 0:
        raise GeoconfError(
            f"--over {column}: no placed row has a number there. Choose another column."
        )
    return placed


def _sample(rows: pl.DataFrame, source: Rows) -> Sample:
    design = source.design
    rows = rows.sort("value", "draw", nulls_last=True)
    drawn = rows.filter(pl.col("calibrates") | pl.col("tests")).with_columns(sample=0)
    return Sample(
        values=rows["value"].to_numpy(),
        errors=rows["score"].to_numpy(),
        calibrates=rows["calibrates"].to_numpy(),
        tests=rows["tests"].to_numpy(),
        draws=None if "split" in source.columns.roles else drawn["draw"].to_numpy(),
        strata=strata_of(drawn, design, is_plain=pl.lit(False)) if design else None,
    )
