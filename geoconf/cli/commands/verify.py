"""`geoconf verify`."""

from argparse import ArgumentParser

import geoconf
from geoconf.cli import steps
from geoconf.cli.flags import Flags, add_json

USAGE = "DIR"
SUMMARY = "re-check exported files with other code than wrote them"


def add_flags(parser: ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("folder", metavar="DIR", help="the output folder of audit or apply")
    add_json(parser)


def run(flags: Flags) -> list[str]:
    """Check the folder. Returns the checks that failed."""
    result = geoconf.verify(flags["folder"])
    steps.show(result, flags)
    return list(result.failures)
