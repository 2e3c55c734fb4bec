"""The argument parser, and the text of `geoconf --help`."""

import argparse
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from geoconf.cli.commands import COMMANDS, Command
from geoconf.cli.flags import Flags
from geoconf.paths import shown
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


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Exit with a one-line message, where argparse would print the whole usage."""
        message = " ".join(shown(word) if "://" in word else word for word in message.split(" "))
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def parse(arguments: Sequence[str]) -> tuple[Command, Flags]:
    """Return the command that is asked for, and its flags. Exits on a mistake, and after `--help`."""
    words = ["self-test" if word == "--self-test" else word for word in arguments]
    flags = vars(build_parser().parse_args(words))
    name = flags.pop("command")
    return COMMANDS[name], flags


def build_parser() -> argparse.ArgumentParser:
    """Build the parser for all commands. A flag that is not given is left out of the result, so the
    API's default applies.
    """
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
            usage=f"%(prog)s {command.usage}".rstrip() + " [options]",
            description=_as_sentence(command.summary),
            argument_default=argparse.SUPPRESS,
            formatter_class=LAYOUT,
            allow_abbrev=False,
        )
        command.add_flags(subparser)
    return parser


def _overview() -> str:
    """List the commands, one on each line. argparse's own list would break the line after a long
    name.
    """
    lines = [f"  {name:<13}{command.summary}" for name, command in COMMANDS.items()]
    return "\n".join([ABOUT, "", *lines])


def _as_sentence(phrase: str) -> str:
    return f"{phrase[0].upper()}{phrase[1:]}."
