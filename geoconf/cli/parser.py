"""The list of commands, and the parser that they make."""

import argparse
from collections.abc import Sequence
from functools import partial
from typing import NoReturn, Protocol

from geoconf.cli.commands import (
    apply,
    audit,
    compare,
    inspect,
    qgis_plugin,
    sample,
    scorecard,
    self_test,
    sweep,
    verify,
)
from geoconf.cli.flags import Flags
from geoconf.version import __version__

# With the list of commands, these fit a screen of 80 by 24.
USAGE = "geoconf COMMAND [options] | geoconf COMMAND --help | geoconf --version"
ABOUT = "Turn a geocoder's pins into circles with a coverage guarantee, and map them."
EXAMPLES = """examples:
  geoconf sample production.csv --rows 600
  geoconf audit results.csv
  geoconf audit census.csv --truth true-points.csv --by tier
  geoconf audit FR=fr.json NL=nl.json --gazetteer wof.db
  geoconf apply geoconf-out/calibration.json production.parquet --out circles

exit status: 0 done, 1 a gate or check failed, 2 bad input, 3 unforeseen error"""
LAYOUT = partial(argparse.RawDescriptionHelpFormatter, max_help_position=30)


class Command(Protocol):
    """What each module of `commands` has."""

    USAGE: str
    SUMMARY: str

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        """Declare the command's arguments."""

    def run(self, flags: Flags) -> list[str]:
        """Do the work, print the result, and return what failed."""


COMMANDS: dict[str, Command] = {
    "sample": sample,
    "audit": audit,
    "apply": apply,
    "sweep": sweep,
    "compare": compare,
    "scorecard": scorecard,
    "verify": verify,
    "inspect": inspect,
    "self-test": self_test,
    "qgis-plugin": qgis_plugin,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, where argparse would print the whole usage."""
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def parse(arguments: Sequence[str]) -> tuple[Command, Flags]:
    """The command that is asked for, and its flags. Exits on a mistake, and after `--help`."""
    words = ["self-test" if word == "--self-test" else word for word in arguments]
    flags = vars(build_parser().parse_args(words))
    name = flags.pop("command")
    return COMMANDS[name], flags


def build_parser() -> argparse.ArgumentParser:
    """A flag that is not given is absent from the result, so each default is the API's."""
    parser = _Parser(
        prog="geoconf",
        usage=USAGE,
        description=_overview(),
        epilog=EXAMPLES,
        formatter_class=LAYOUT,
        add_help=False,
    )
    add_unlisted = partial(parser.add_argument, help=argparse.SUPPRESS)
    add_unlisted("-h", "--help", action="help")
    add_unlisted("--version", action="version", version=f"geoconf {__version__}")
    subparsers = parser.add_subparsers(
        dest="command",
        required=True,
        metavar="COMMAND",
        help=argparse.SUPPRESS,
    )
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(
            name,
            prog=f"geoconf {name}",
            usage=f"%(prog)s {command.USAGE}".rstrip() + " [options]",
            description=_as_sentence(command.SUMMARY),
            argument_default=argparse.SUPPRESS,
            formatter_class=LAYOUT,
            allow_abbrev=False,
        )
        command.add_flags(subparser)
    return parser


def _overview() -> str:
    """argparse's own list of commands would break the line after a long name."""
    lines = [f"  {name:<13}{command.SUMMARY}" for name, command in COMMANDS.items()]
    return "\n".join([ABOUT, "", *lines])


def _as_sentence(phrase: str) -> str:
    return f"{phrase[0].upper()}{phrase[1:]}."
