"""`geoconf inspect`."""

from argparse import ArgumentParser

import geoconf
from geoconf.cli import steps
from geoconf.cli.flags import Flags, add_json, add_reading, reading_keywords
from geoconf.errors import GeoconfError

USAGE = "INPUT"
SUMMARY = "show how a file will be read"


def add_flags(parser: ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("source", metavar="INPUT", help="a file, or - for standard input")
    add_reading(parser)
    add_json(parser)


def run(flags: Flags) -> list[str]:
    """Describe the file. If it is refused, first show what can be seen of it."""
    from geoconf.reading.inspect import glimpse

    reading = reading_keywords(flags)
    try:
        inspection = geoconf.inspect(flags["source"], **reading)
    except GeoconfError:
        seen = glimpse(flags["source"], **reading)
        if seen is not None:
            steps.show(seen, flags)
        raise
    steps.show(inspection, flags)
    return []
