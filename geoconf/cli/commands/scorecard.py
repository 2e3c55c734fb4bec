"""`geoconf scorecard`."""

from argparse import ArgumentParser

import geoconf
from geoconf.cli import flags as shared
from geoconf.cli import steps
from geoconf.cli.flags import Flags, given
from geoconf.options import EARTHS

USAGE = "INPUT..."
SUMMARY = "rank several geocoders, or releases, on the same rows"


def add_flags(parser: ArgumentParser) -> None:
    """Declare the arguments."""
    add = parser.add_argument
    add(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a file or audit folder for each geocoder, or one table of them all",
    )
    add(
        "--within",
        metavar="DISTANCES",
        help="like 20m,100m (default: round distances that suit the errors)",
    )
    add(
        "--releases", action="store_true", help="the inputs are releases: numbered, or oldest first"
    )
    add(
        "--clustered-by",
        metavar="COLUMN",
        help="the labels were drawn in whole towns or routes, which this column names",
    )
    add("--coverage", metavar="LEVEL", help="of the radius (default: 0.9)")
    add("--earth", choices=EARTHS, type=str.lower, help="for distances (default: sphere)")
    shared.add_formats(parser)
    shared.add_reading(parser)
    shared.add_folder(parser)


def run(flags: Flags) -> list[str]:
    """Rank and export. Returns what failed."""
    shared.check_early(flags)
    options = given(flags, "within", "releases", "clustered_by", "coverage", "earth")
    result = geoconf.scorecard(*flags["inputs"], **options, **shared.reading_keywords(flags))
    steps.remark(result.descriptions, flags)
    result.export(flags["out"], **given(flags, "formats", "overwrite"))
    return steps.conclude(result, flags, to_open=["scorecard.html"])
