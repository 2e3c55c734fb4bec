"""`geoconf qgis-plugin`."""

import shutil
import sysconfig
from argparse import ArgumentParser

import geoconf
from geoconf.cli.flags import Flags
from geoconf.cli.terminal import say
from geoconf.options import DEFAULT_PLUGIN

USAGE = ""
SUMMARY = "write the Processing plugin for QGIS"


def add_flags(parser: ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument(
        "--out",
        dest="zip",
        metavar="FILE",
        default=DEFAULT_PLUGIN,
        help="the zip to write (default: %(default)s)",
    )


def run(flags: Flags) -> list[str]:
    """Write the zip, and say how to install it. Nothing can fail."""
    path = geoconf.qgis_plugin(flags["zip"])
    say(f"Wrote {path}. In QGIS, choose Plugins > Manage and Install Plugins > Install from ZIP.")
    program = shutil.which("geoconf", path=sysconfig.get_path("scripts"))
    if program:
        say(
            "Under Settings > Options > Processing > Providers > geoconf, give this command's path:"
        )
        say(f"  {program}")
    return []
