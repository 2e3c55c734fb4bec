"""A function for each command. It takes the given flags, and returns what failed."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import geoconf
from geoconf.cli.terminal import say
from geoconf.errors import GeoconfError
from geoconf.options import Gates, Method, Output, names_of

Flags = dict[str, Any]

READING = ("gazetteer", "truth", "sheet", "layer", "crs", "encoding")
GATES = ("model_version", "max_radius", "max_abstention")
OUTPUT = ("formats", "overwrite", "tiles", "map_columns", "map_anonymous")
METHOD = ("coverage", "seed", "calibration_fraction", "earth", "by", "bin", "pool_small", "confidence",
          "adaptive", "candidates")  # fmt: skip


def audit(flags: Flags) -> list[str]:
    _check_early(flags)
    result = geoconf.audit(_rows(flags), **_some(flags, *GATES, *METHOD))
    return _export(result, flags)


def apply(flags: Flags) -> list[str]:
    from geoconf.export.folder import Folder

    _check_early(flags)
    calibration = geoconf.Calibration.load(flags["calibration"])
    Folder.of_run(Path(flags["out"]), "apply", flags.get("overwrite", False), calibration.paths).check()
    if "scheduler" not in flags:
        result = calibration.apply(_rows(flags), **_some(flags, *GATES))
        return _export(result, flags)
    if flags.get("formats", "parquet") != "parquet" or _some(flags, "tiles", "map_anonymous"):
        raise GeoconfError("--scheduler writes only GeoParquet. Leave out --formats, --tiles and --map-anonymous.")
    options = _some(flags, *GATES, "overwrite", "map_columns")
    done = calibration.apply_on_cluster(_rows(flags), flags["scheduler"], flags["out"], **options)
    return _finish(done, Path(flags["out"]), flags, done.withheld(names_of(flags.get("map_columns", ()))))


def sweep(flags: Flags) -> list[str]:
    _check_early(flags)
    result = geoconf.sweep(_rows(flags), **_some(flags, "over", "max_bins", *METHOD))
    return _finish(result, result.export(flags["out"], **_some(flags, "overwrite")), flags)


def compare(flags: Flags) -> list[str]:
    _check_early(flags)
    result = geoconf.compare(flags["old"], flags["new"])
    from geoconf.export.pages.map.of_changes import HOLDS

    options = _some(flags, *OUTPUT)
    disclosure = [f"compare.html holds {HOLDS}."] if "html" in Output.parse(**options).formats else []
    return _finish(result, result.export(flags["out"], **options), flags, disclosure)


def verify(flags: Flags) -> list[str]:
    result = geoconf.verify(flags["folder"])
    _show(result, flags)
    return result.failures


def inspect(flags: Flags) -> list[str]:
    try:
        _show(geoconf.inspect(flags["source"], **_reading(flags)), flags)
    except GeoconfError:
        from geoconf.jobs.inspect import glimpse

        if partial := glimpse(flags["source"], **_reading(flags)):
            _show(partial, flags)
        raise
    return []


def self_test(flags: Flags) -> list[str]:
    result = geoconf.self_test(**flags)
    say(result)
    return result.failures


def _some(flags: Flags, *names: str) -> Flags:
    return {name: flags[name] for name in names if name in flags}


def _check_early(flags: Flags) -> None:
    """A mistyped flag should not wait for a large file to be read."""
    Method.parse(**_some(flags, *METHOD))
    Output.parse(**_some(flags, *OUTPUT))
    Gates.parse(flags.get("max_radius"), flags.get("max_abstention"))


def _reading(flags: Flags) -> Flags:
    columns = {}
    for pair in flags.get("column", []):
        role, _, name = pair.partition("=")
        if not name:
            raise GeoconfError(f"--column {pair} should be ROLE=NAME, like true_lat=Y.")
        columns[role.strip().lower()] = name
    return _some(flags, *READING) | {"columns": columns}


def _rows(flags: Flags) -> "geoconf.Rows":
    rows = geoconf.read(*flags["inputs"], **_reading(flags))
    say("\n".join(rows.descriptions), sys.stderr if "json" in flags else sys.stdout)
    return rows


def _show(result: Any, flags: Flags) -> None:
    say(json.dumps(result.summary, indent=1, allow_nan=False) if "json" in flags else result)


def _export(result: "geoconf.Result", flags: Flags) -> list[str]:
    options = _some(flags, *OUTPUT)
    return _finish(result, result.export(flags["out"], **options), flags, result.disclosure(**options))


def _finish(result: Any, out: Path, flags: Flags, disclosure: Sequence[str] = ()) -> list[str]:
    _show(result, flags)
    failures = list(result.summary.get("failures", []))
    if "json" in flags:
        for failure in failures:
            say(f"FAILED: {failure}", sys.stderr)
    else:
        first = {"sweep": ["sweep.html"], "compare": ["compare.html", "compare.qgz"]}
        names = first.get(result.summary["job"], ["map.html", "geoconf.qgz"])
        openable = " or ".join(name for name in names if (out / name).exists())
        say(f"\nWrote {out}" + (f": open {openable}." if openable else "."))
    for line in disclosure:
        say(line, sys.stderr if "json" in flags else sys.stdout)
    return failures
