"""`geoconf sweep`."""

from argparse import ArgumentParser

import geoconf
from geoconf.cli import flags as shared
from geoconf.cli import steps
from geoconf.cli.flags import CALIBRATION, Flags, given

USAGE = "INPUT... --over COLUMN"
SUMMARY = "show what finer groups gain and cost"


def add_flags(parser: ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument(
        "--over", required=True, metavar="COLUMN[:quantile]", help="the numeric column to bin"
    )
    parser.add_argument("--max-bins", type=int, metavar="B", help="try 1 to B bins (default: 60)")
    shared.add_inputs(parser)
    shared.add_calibration(parser)
    shared.add_folder(parser)


def run(flags: Flags) -> list[str]:
    """Sweep and export. Returns what failed."""
    shared.check_early(flags)
    rows = steps.read_rows(flags)
    result = geoconf.sweep(rows, flags["over"], **given(flags, "max_bins", *CALIBRATION))
    result.export(flags["out"], **given(flags, "overwrite"))
    return steps.conclude(result, flags, to_open=["sweep.html"])
