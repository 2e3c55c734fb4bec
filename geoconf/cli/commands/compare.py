"""`geoconf compare`."""

from argparse import ArgumentParser

import geoconf
from geoconf.cli import flags as shared
from geoconf.cli import steps
from geoconf.cli.flags import OUTPUT, Flags, given
from geoconf.formats import PAGE
from geoconf.options import Output

USAGE = "OLD_DIR NEW_DIR"
SUMMARY = "pair two audits of the same rows and show what changed"


def add_flags(parser: ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("old", metavar="OLD_DIR", help="the earlier audit's output folder")
    parser.add_argument("new", metavar="NEW_DIR", help="the later audit's output folder")
    parser.add_argument(
        "--fail-if-worse", action="store_true", help="exit 1 if a locale is worse or mixed"
    )
    parser.add_argument(
        "--within",
        metavar="DISTANCES",
        help="like 20m,100m (default: round distances that suit the errors)",
    )
    parser.add_argument(
        "--clustered-by",
        metavar="COLUMN",
        help="the labels were drawn in whole towns or routes, which this column names",
    )
    shared.add_output(parser, of_rows=False)


def run(flags: Flags) -> list[str]:
    """Compare and export. Returns what failed."""
    from geoconf.comparing.changes_map import HOLDS

    shared.check_early(flags)
    options = given(flags, "fail_if_worse", "within", "clustered_by")
    result = geoconf.compare(flags["old"], flags["new"], **options)
    output = given(flags, *OUTPUT)
    result.export(flags["out"], **output)
    failures = steps.conclude(result, flags, to_open=["compare.html", "compare.qgz"])
    if PAGE in Output.parse(**output).formats:
        steps.remark([f"compare.html holds {HOLDS}."], flags)
    return failures
