"""`geoconf sample`."""

import shlex
from argparse import ArgumentParser
from pathlib import Path

import geoconf
from geoconf.cli import flags as shared
from geoconf.cli import steps
from geoconf.cli.flags import READING, Flags, given
from geoconf.options import DEFAULT_SEED

USAGE = "INPUT... --rows N | --margin 3%%"
SUMMARY = "choose the rows to label"
PLANNED = ("by", "flat", "coverage", "confidence", "calibration_fraction")


def add_flags(parser: ArgumentParser) -> None:
    """Declare the arguments."""
    amount = parser.add_mutually_exclusive_group(required=True).add_argument
    amount("--rows", type=int, dest="n_rows", metavar="N", help="how many more rows you can label")
    amount(
        "--margin", metavar="SHARE", help="enough for true coverage this near its level, like 3%%"
    )
    parser.add_argument(
        "--seed", type=int, metavar="N", help=f"for the draw (default: {DEFAULT_SEED})"
    )
    parser.add_argument(
        "--unanswered", action="store_true", help="draw rows without a pin too, for a scorecard"
    )
    shared.add_inputs(parser)
    add = parser.add_argument_group("the audit to plan for").add_argument
    add("--by", action="append", metavar="COLUMN", help="a radius for each value; repeatable")
    add("--flat", action="store_true", help="no radius for each tier, though the input has tiers")
    add("--coverage", metavar="LEVELS", help="like 0.9,0.95 (the default)")
    add("--confidence", metavar="P", help="reach the coverage with this probability")
    add(
        "--calibration-fraction",
        metavar="F",
        help="with 100%%, every label calibrates and none tests",
    )
    shared.add_folder(
        parser, overwrite="no effect here: files that may hold labels are always kept"
    )


def run(flags: Flags) -> list[str]:
    """Draw and export. Nothing can fail."""
    shared.check_early(flags)
    rows = steps.read_rows(flags)
    result = geoconf.sample(
        rows, **given(flags, "n_rows", "margin", "unanswered", "seed", *PLANNED)
    )
    if not result.summary["n_drawn"]:
        steps.show(result, flags)
        steps.remark(["\nThere is nothing more to label, so no file was written."], flags)
        return []
    sheet = result.export(flags["out"])
    steps.show(result, flags)
    steps.remark(_next_steps(sheet, flags), flags)
    return []


def _next_steps(sheet: Path, flags: Flags) -> list[str]:
    lines = [f"\nWrote {sheet} and, for QGIS, {sheet.with_suffix('.gpkg')}."]
    if sheet.name != "to-label.csv":
        lines.append(
            "Earlier to-label files there were kept. A top-up skips only the rows that its --truth files name."
        )
    return [
        *lines,
        "From the top down, give each row its true point in either file, without looking at the geocoder's pin.",
        "You may stop anywhere, but a row that you pass over or mark not_found counts as a miss. Then run:",
        f"  {_audit_command(sheet, flags)}",
    ]


def _audit_command(sheet: Path, flags: Flags) -> str:
    wanted = given(flags, *READING, "column", *PLANNED)
    wanted["truth"] = [*flags.get("truth", []), sheet]
    words = ["geoconf", "audit", *flags["inputs"]]
    for name, values in wanted.items():
        for value in values if isinstance(values, list) else [values]:
            words.append("--" + name.replace("_", "-"))
            if value is not True:
                words.append(str(value))
    return shlex.join(words)
