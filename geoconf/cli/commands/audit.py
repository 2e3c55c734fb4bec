"""`geoconf audit`."""

from argparse import ArgumentParser

import geoconf
from geoconf.cli import flags as shared
from geoconf.cli import steps
from geoconf.cli.flags import CALIBRATION, GATES, GROUPING, Flags, given

USAGE = "INPUT..."
SUMMARY = "calibrate radii on rows with true points, check them and export"


def add_flags(parser: ArgumentParser) -> None:
    """Declare the arguments."""
    shared.add_inputs(parser)
    shared.add_calibration(parser)
    shared.add_grouping(parser)
    shared.add_overlays(parser)
    shared.add_gates(parser)
    shared.add_output(parser)


def run(flags: Flags) -> list[str]:
    """Audit and export. Returns the gates and checks that failed."""
    shared.check_early(flags)
    rows = steps.read_rows(flags)
    overlays = steps.read_overlays(rows, flags)
    result = geoconf.audit(rows, **overlays, **given(flags, *CALIBRATION, *GROUPING, *GATES))
    return steps.export_layers(result, flags)
