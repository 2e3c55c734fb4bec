"""The main job: calibrate, put the radii on the same rows, and check them."""

from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

import polars as pl

from geoconf import findings, progress
from geoconf.auditing.apply import Result
from geoconf.auditing.checking import measure_checking
from geoconf.auditing.checks import check_audit, radii_after
from geoconf.auditing.checks.labels import drawn_rows, label_notices
from geoconf.auditing.layers.judged import Judged
from geoconf.auditing.overlays import datum_notices, measure_zones, read_overlays
from geoconf.auditing.summary import Summary
from geoconf.calibration import fitting
from geoconf.calibration.grouping import with_tier_as_group
from geoconf.calibration.layer_overlap import require_near
from geoconf.calibration.overlays import Overlays
from geoconf.calibration.radii import radii_table
from geoconf.findings import tiers
from geoconf.model.notice import Notice
from geoconf.options import DEFAULT_COVERAGE, DEFAULT_SEED, Gates, Levels, Method, Names
from geoconf.progress import OnProgress
from geoconf.reading.read import Rows, as_rows
from geoconf.regions.kinds import refuse_rivals_of_second_opinion
from geoconf.second_opinion.join import Join
from geoconf.sharing import distinct_points
from geoconf.threads import Deferred
from geoconf.units import Share
from geoconf.zones.row_status import column_notices


def audit(
    rows: Any,
    *,
    coverage: Levels = DEFAULT_COVERAGE,
    seed: int = DEFAULT_SEED,
    calibration_fraction: Share | None = None,
    earth: str = "sphere",
    by: Names = (),
    flat: bool = False,
    bin: Names = (),
    pool_small: bool = False,
    confidence: Share | None = None,
    adaptive: Names = (),
    candidates: int = 1,
    second_opinion: Any = None,
    boundaries: Any = None,
    zones: Any = None,
    zone_error: Share | None = None,
    model_version: str | None = None,
    max_radius: str | float | None = None,
    max_abstention: Share | None = None,
    on_progress: OnProgress | None = None,
    cancel: Event | None = None,
) -> Result:
    """Calibrate a radius for each locale on rows whose true points are known, and check it.

    Parameters
    ----------
    rows : Rows, path or DataFrame
        What `read` returns, or anything that it reads.
    coverage : float, str or list of them, default (0.9, 0.95)
        The share of placed rows that a radius must cover, like 0.9 or "90%". The first level is the primary one.
    seed : int, default 20260607
        For the random split into calibration and test rows.
    calibration_fraction : float or str, optional
        The share of labelled rows that calibrates, up to "100%". By default half of a group, but at least 100.
    earth : {"sphere", "wgs84"}, default "sphere"
        For both the distances and the circles.
    by : str or list of str, optional
        Columns whose values each get a radius of their own. The geocoder's tier is always one, if it has any.
    flat : bool, default False
        Do not group by the tier.
    bin : str or list of str, optional
        "COLUMN:B" or "COLUMN:B:quantile": a radius for each of B bins of a numeric column.
    pool_small : bool, default False
        Calibrate groups, or else locales, that have too few rows together. Nothing is promised for one member.
    confidence : float or str, optional
        Reach the coverage with this probability, not only on average over samples.
    adaptive : str or list of str, optional
        Scale each row's radius by a model of these columns. Needs the `adaptive` extra.
    candidates : int, default 1
        Guarantee the union of the circles round this many of each row's ranked answers.
    second_opinion : Rows, path or DataFrame, optional
        Another geocoder's output for the same ids. A row's circle is wider where the two pins are unusually
        far apart. It cannot be combined with `adaptive`, `candidates` or `boundaries`.
    boundaries : path or GeoDataFrame, optional
        Polygons, such as towns. Each region is cut to the one that holds its pin, with the same guarantee.
    zones : path or GeoDataFrame, optional
        Polygons to put the rows in. Both layers are read with the `layer`, `crs` and `columns` given to `read`.
    zone_error : float or str, default "10%"
        The largest share of trusted rows that may be in the wrong zone.
    model_version : str, optional
        The resolver's version. It is saved with the radii, and `apply` refuses to be given any other.
    max_radius : str or float, optional
        Fail if a primary radius is larger: metres, or text like "10km".
    max_abstention : float or str, optional
        Fail if a locale leaves a larger share of rows unanswered, like "5%".
    on_progress : callable, optional
        Called with a few words as each step starts, possibly from another thread.
    cancel : threading.Event, optional
        Once it is set, the call stops at its next step with `concurrent.futures.CancelledError`.

    Returns
    -------
    Result
        The radii, layers and findings. A failed gate or check is in `failures`, and is not raised.

    Raises
    ------
    GeoconfError
        For bad input or options.

    Examples
    --------
    Of 19 errors of 1 to 19 km, the 90% radius is the 18th. So few rows bound no 99% radius.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"km": range(1, 20)})
    >>> rows["resolved_lat"] = 45.0
    >>> rows["resolved_lon"] = rows["true_lon"] = 2 + rows.km / 2
    >>> rows["true_lat"] = 45 + rows.km / 111.195
    >>> result = geoconf.audit(rows, coverage=[0.9, 0.99])
    >>> result.radii[["coverage", "radius_m"]].round({"radius_m": 0})
       coverage  radius_m
    0      0.90   18000.0
    1      0.99       NaN
    """
    method = Method.parse(
        coverage=coverage,
        seed=seed,
        calibration_fraction=calibration_fraction,
        earth=earth,
        by=by,
        flat=flat,
        bin=bin,
        pool_small=pool_small,
        confidence=confidence,
        adaptive=adaptive,
        candidates=candidates,
        second_opinion=second_opinion,
    )
    if second_opinion is not None:
        refuse_rivals_of_second_opinion(method, boundaries is not None)
    gates = Gates.parse(max_radius, max_abstention)
    version = None if model_version is None else str(model_version)
    with progress.watched(on_progress, cancel):
        rows = as_rows(rows)
        overlays = read_overlays(rows, boundaries, zones, zone_error)
        join = None if second_opinion is None else Join(second_opinion, rows)
        return _audit(rows, method, overlays, gates, version, join)


def _audit(
    rows: Rows,
    method: Method,
    overlays: Overlays,
    gates: Gates,
    model_version: str | None,
    join: Join | None,
) -> Result:
    method = with_tier_as_group(method, rows.columns)
    on_geocoders = rows.check_geocoder_mix(method.by)
    labelled = rows.labelled()
    on_join = []
    if join:
        labelled = join.joined(labelled)
        on_join = join.conclude()
    require_near(overlays, labelled)
    fitted, table = fitting.fit(
        labelled, rows.columns, method, model_version, overlays, rows.design
    )
    progress.checkpoint()
    fitted, table = measure_zones(fitted, table, rows.columns)
    judged = Judged.gather([table], fitted, rows.columns)
    radii = radii_table(judged.tally, fitted)
    checked = check_audit(fitted, judged.tally, radii, gates)
    unchecked, fitted = fitted, replace(fitted, withdrawn=checked.withdrawn)
    radii = radii_after(radii, judged.tally, unchecked, fitted)
    notices = (
        *rows.whole.notices,
        *label_notices(table, radii, rows.design),
        *on_geocoders,
        *on_join,
        *overlays.notices,
        *datum_notices(rows, overlays, radii),
        *column_notices(rows.columns, fitted.zone_trust),
        *checked.notices,
        *_tier_advice(table, rows, method),
    )
    summary = Summary(
        job="audit",
        source=join.source if join else rows.source,
        saved=fitted,
        fitted=fitted,
        tally=judged.tally,
        radii=radii,
        points=distinct_points(table),
        notices=notices,
        failures=tuple(checked.failures),
        drawn=drawn_rows(table) if rows.design else None,
        checking=measure_checking(table),
        search=Deferred(partial(findings.find, table, rows.columns, fitted, radii)),
    )
    return Result(
        summary,
        _judged=judged.under(fitted),
        _further=rows.whole.further,
        _originals=rows.originals,
    )


def _tier_advice(table: pl.DataFrame, rows: Rows, method: Method) -> list[Notice]:
    """Suggest grouping by tier, unless the radius already varies within a locale."""
    if method.grouped or method.adaptive:
        return []
    return tiers.advice(table, rows.columns)
