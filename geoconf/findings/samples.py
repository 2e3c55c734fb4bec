"""Where more labelled rows would help."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from geoconf.calibration.fitted import GROUP_KEY, Fitted
from geoconf.conformal import intervals, ranks
from geoconf.findings.finding import Finding, Kind
from geoconf.layers.radii import labelled_rows_lacking
from geoconf.units import counted, level_text

# How far short of the target true coverage may fall: in a loosely known radius, and in a sound one.
LOOSE, SHORTFALL = 0.04, 0.03


def find(radii: pl.DataFrame, fitted: Fitted) -> Iterator[Finding]:
    method = fitted.method
    radii = radii.with_columns(n_placed=pl.col("n_rows") - pl.col("n_abstained")).filter(pl.col("n_placed") > 0)
    starved = radii.filter(pl.col("radius_m").is_null()).sort("level_no").unique(GROUP_KEY, keep="first")
    about = "about " * method.grouped
    for line in starved.iter_rows(named=True):
        yield _finding(
            Kind.STARVED, line, fitted,
            line["n_placed"] if line["level_no"] == 1 else math.ceil(line["n_placed"] * (1 - float(method.levels[0]))),
            f"no {level_text(line['coverage'])} radius for {counted(line['n_placed'], 'placed row')}; "
            f"it needs {about}{counted(line['rows_needed'], 'more labelled row')}.",
        )  # fmt: skip
    loose = radii.join(starved, GROUP_KEY, "anti").filter(
        pl.col("level_no") == 1, pl.col("true_coverage_low") < pl.col("coverage") - LOOSE
    )
    if loose.is_empty():
        return
    lacking = labelled_rows_lacking(_enough_rows(method.levels[0], method.confidence), fitted)
    for line in loose.with_columns(rows_needed=lacking.clip(1)).iter_rows(named=True):
        yield _finding(
            Kind.LOOSELY_KNOWN, line, fitted,
            math.ceil(line["n_placed"] * (line["coverage"] - line["true_coverage_low"])),
            f"with {counted(line['n_calibration'], 'calibration row')}, the {level_text(line['coverage'])} radius "
            f"may really cover as little as {line['true_coverage_low']:.0%}; about "
            f"{counted(line['rows_needed'], 'more labelled row')} would bring that to "
            f"{line['coverage'] - SHORTFALL:.0%}.",
        )  # fmt: skip


def _finding(kind: Kind, line: dict[str, Any], fitted: Fitted, affected: int, text: str) -> Finding:
    group = line["group_name"] if fitted.method.grouped else None
    return Finding(
        kind=kind,
        locale=line["locale"],
        column="group_name" if group else None,
        value=group,
        n_rows=affected,
        n_total=line["n_placed"],
        rows_needed=line["rows_needed"],
        sentence=f"{line['locale']}{f' ({group})' if group else ''}: {text}",
        discreet_sentence=f"{line['locale']}{' (one group)' if group else ''}: {text}",
    )


def _enough_rows(level: Fraction, confidence: Fraction | None) -> int:
    def suffices(n: int) -> bool:
        low, _ = intervals.true_coverage_range(np.array([ranks.rank(n, level, confidence)]), np.array([n]))
        return bool(low[0] >= level - SHORTFALL)

    return bisect_left(range(10**6), True, lo=ranks.fewest_rows(level, confidence), key=suffices)
