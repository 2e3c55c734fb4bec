"""Two audits of the same rows: two releases, or two vendors."""

from dataclasses import replace
from pathlib import Path
from threading import Event

from geoconf import progress
from geoconf.errors import GeoconfError
from geoconf.jobs.compare import pairing, tables, verdicts
from geoconf.jobs.compare.pairing import Side
from geoconf.layers.extent import box_around
from geoconf.options import Method, PathLike
from geoconf.results.comparison import Comparison
from geoconf.table.fields import TRUE
from geoconf.units import level_text


def compare(
    old: PathLike,
    new: PathLike,
    *,
    fail_if_worse: bool = False,
    on_progress: progress.OnProgress | None = None,
    cancel: Event | None = None,
) -> Comparison:
    """Say what changed between two audits of the same rows, and whether chance could explain it.

    Parameters
    ----------
    old, new : path
        The audits' output folders. Rows are paired by id, or without ids by their true point.
    fail_if_worse : bool, default False
        Fail if a locale's verdict is `worse` or `mixed`, or `new` lacks over 1% of its placed rows.
    on_progress : callable, optional
        Called with a few words as each step starts.
    cancel : threading.Event, optional
        Once it is set, the call stops with `concurrent.futures.CancelledError`.

    Returns
    -------
    Comparison
        A verdict for each locale, and the rows that changed. A failed gate is in `failures`, and is not raised.

    Raises
    ------
    GeoconfError
        If the audits are of other rows, or differ in their primary coverage, earth or confidence.

    Examples
    --------
    >>> for version in ("v1", "v2"):
    ...     rows = geoconf.read(f"examples/synthetic/dump-{version}.json", gazetteer="examples/synthetic/gazetteer.db")
    ...     folder = geoconf.audit(rows).export(version, formats="csv")
    >>> "better" in geoconf.compare("v1", "v2").table.verdict.tolist()
    True
    """
    with progress.watched(on_progress, cancel):
        progress.report("Reading both audits")
        before = Side.open(Path(old))
        after = Side.open(Path(new))
        _refuse_unlike_methods(before, after)
        progress.report("Comparing")
        return _comparison(before, after, fail_if_worse)


def _refuse_unlike_methods(old: Side, new: Side) -> None:
    before = _settings(old.fitted.method)
    after = _settings(new.fitted.method)
    for flag, setting in before.items():
        if setting != after[flag]:
            raise GeoconfError(
                f"{old.folder.path} and {new.folder.path} differ in their {flag} ({setting} and {after[flag]}). "
                "Audit both alike."
            )


def _settings(method: Method) -> dict[str, str]:
    """What two audits must share for their radii to mean the same."""
    return {
        "primary --coverage": level_text(method.levels[0]),
        "--earth": method.earth,
        "--confidence": level_text(method.confidence) if method.confidence else "none",
    }


def _comparison(old: Side, new: Side, fail_if_worse: bool) -> Comparison:
    rows = pairing.paired(old, new)
    judgements = verdicts.judged(rows, old.fitted.method)
    report = tables.report(old, new, rows, judgements)
    if fail_if_worse:
        report = replace(report, failures=verdicts.failures(judgements) + verdicts.absences(rows))
    versions = {
        "old_model_version": old.fitted.model_version,
        "new_model_version": new.fitted.model_version,
    }
    return Comparison(
        _table=tables.table(judgements),
        _changed=rows.drop_nulls("change"),
        _report=report,
        _method=new.fitted.method,
        _withdrawn=list(new.fitted.withdrawn),
        _versions=versions,
        _box=box_around(rows[TRUE.lat].to_numpy(), rows[TRUE.lon].to_numpy()),
    )
