"""The steps that commands share: reading inputs before the API call, and printing its result
afterwards.
"""

import json
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import geoconf
from geoconf.cli.flags import OUTPUT, OVERLAYS, OWN_TABLE, Flags, given, reading_keywords
from geoconf.cli.terminal import say
from geoconf.model.printed import Printed
from geoconf.model.report import wrapped
from geoconf.options import Output


class Summarised(Protocol):
    """Any result: it prints as text, and has a summary for scripts."""

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""


def read_rows(flags: Flags) -> "geoconf.Rows":
    """Read the inputs, and say how they were understood."""
    rows = geoconf.read(*flags["inputs"], **reading_keywords(flags))
    remark(rows.descriptions, flags)
    return rows


def read_second_opinion(rows: "geoconf.Rows", flags: Flags) -> Flags:
    """Read any second opinion, and say how. Returns its keyword."""
    from geoconf.second_opinion.join import read_second

    if "second_opinion" not in flags:
        return {}
    second = read_second(flags["second_opinion"], rows)
    remark(second.descriptions, flags)
    return {"second_opinion": second}


def read_overlays(
    rows: "geoconf.Rows", flags: Flags, calibration: "geoconf.Calibration | None" = None
) -> Flags:
    """Read the polygon layers, and say how. Returns the keywords of `OVERLAYS`."""
    from geoconf.auditing.apply import overlays_of
    from geoconf.auditing.overlays import read_layer

    audited = overlays_of(calibration) if calibration else None
    keywords = given(flags, *OVERLAYS)
    for kind, path in given(flags, "boundaries", "zones").items():
        keywords[kind] = read_layer(kind, path, rows, audited)
        remark([keywords[kind].description], flags)
    return keywords


def show(result: Summarised, flags: Flags) -> None:
    """Print a result, as text or as JSON."""
    if "json" in flags:
        say(json.dumps(result.summary, indent=1, allow_nan=False))
    elif "details" in flags and isinstance(result, Printed):
        say(result.details())
    else:
        say(result)


def remark(lines: Sequence[str], flags: Flags) -> None:
    """Print lines for people. With `--json`, standard output holds the JSON alone."""
    for line in lines:
        if "json" in flags:
            say(line, sys.stderr)
        elif "details" in flags or line.startswith(" "):
            # An indented line is a command to copy, and must stay whole.
            say(line)
        else:
            say("\n".join(wrapped(line.split("\n"))))


def conclude(result: Summarised, flags: Flags, to_open: Sequence[str] = ()) -> list[str]:
    """Print an exported result and where it was written, and return its failures.

    `to_open` names the files to suggest opening. Those that were not written are not mentioned.
    """
    if "json" not in flags and "inputs" in flags:
        # Sets the answer apart from the lines on how the inputs were read.
        say("")
    show(result, flags)
    failures: list[str] = result.summary.get("failures", [])
    if "json" in flags:
        remark([f"FAILED: {failure}" for failure in failures], flags)
    else:
        hint = "" if "details" in flags else " --details prints more."
        say(_where_written(Path(flags["out"]), to_open) + hint)
    return failures


def run_and_export(job: Callable[[], "geoconf.Result"], flags: Flags) -> list[str]:
    """Run an audit or an apply, write and print its result, and return what failed."""
    from geoconf.threads import side_by_side
    from geoconf.writing.dataset import import_writers

    output = given(flags, *OUTPUT)
    result, _ = side_by_side(job, partial(import_writers, Output.parse(**output)))
    own_table = given(flags, *OWN_TABLE)
    # Others read those tables, and a gate is there to keep bad rows from them.
    is_stopped = (
        "database" in flags and result.failures and given(flags, "max_radius", "max_abstention")
    )
    if is_stopped:
        own_table = given(flags, "annotate", "radius_column") if "annotate" in flags else {}
    result.export(flags["out"], **output, **own_table)
    failures = conclude(result, flags, to_open=["report.html", "map.html", "geoconf.qgz"])
    if "annotate" in flags:
        remark([f"Your own table, with its radii, is {flags['annotate']}."], flags)
    if is_stopped:
        remark(["The run failed, so the database's tables were left as they were."], flags)
    elif "database" in flags:
        remark(["The layers, and your own table as `annotated`, are in the database."], flags)
    remark(result.disclosure(**output), flags)
    return failures


def _where_written(out: Path, to_open: Sequence[str]) -> str:
    present = [name for name in to_open if (out / name).exists()]
    if not present:
        return f"\nWrote {out}."
    choice = " or ".join(filter(None, [", ".join(present[:-1]), present[-1]]))
    return f"\nWrote {out}: open {choice}."
