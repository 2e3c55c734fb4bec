"""The main job: calibrate, put the radii on the same rows, and check them."""

from dataclasses import replace
from typing import Any

from geoconf import findings
from geoconf.findings import tiers
from geoconf.inputs.read import as_rows, repeat_notices
from geoconf.jobs.apply import Calibration
from geoconf.jobs.checks import check_audit
from geoconf.layers.judged import Judged
from geoconf.options import Gates, Method
from geoconf.results.result import Result
from geoconf.results.summary import Summary
from geoconf.units import Share


def audit(
    rows: Any,
    *,
    model_version: str | None = None,
    max_radius: str | float | None = None,
    max_abstention: Share | None = None,
    **method: Any,
) -> Result:
    """Calibrate radii on `rows`: what `read` returns, or anything that it reads.

    The method's options are named like the command's flags: `coverage`, `seed`, `calibration_fraction`,
    `earth`, `by`, `bin`, `pool_small`, `confidence`, `adaptive` and `candidates`.
    """
    options, gates = Method.parse(**method), Gates.parse(max_radius, max_abstention)
    rows = as_rows(rows)
    table = rows.labelled()
    version = None if model_version is None else str(model_version)
    calibration, table = Calibration.fit(table, rows.columns, options, version)
    judged = Judged.gather([table], calibration, rows.columns)
    checked = check_audit(calibration, judged.tally, gates)
    calibration = replace(calibration, withdrawn=checked.withdrawn)
    judged = replace(judged, fitted=calibration)
    notices = [*rows.whole.notices, *repeat_notices(table), *checked.notices]
    if not options.grouped and not options.adaptive:
        notices += tiers.advice(table, rows.columns)
    summary = Summary("audit", rows, calibration, calibration, judged.tally, notices, checked.failures)
    found = findings.find(table, rows.columns, calibration, summary.radii)
    summary.findings = found.found
    return Result(judged, summary, found)
