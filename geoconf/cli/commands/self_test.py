"""`geoconf self-test`."""

from argparse import ArgumentParser

import geoconf
from geoconf.cli.flags import Flags, given
from geoconf.cli.terminal import say

USAGE = ""
SUMMARY = "check the calibration code on synthetic data"


def add_flags(parser: ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("--seed", type=int, metavar="N", help="for the data and their split")


def run(flags: Flags) -> list[str]:
    """Run the checks. Returns those that failed."""
    result = geoconf.self_test(**given(flags, "seed"))
    say(result)
    return list(result.failures)
