"""The commands and their flags. A flag that is not given is absent, so each default is the API's."""

import argparse
from functools import partial
from typing import NoReturn

from geoconf.options import DEFAULT_FORMATS, DEFAULT_OUT, DEFAULT_SEED, EARTHS, ROLES
from geoconf.version import __version__

ABOUT = "Turn a geocoder's pins into honest circles: radii with a coverage guarantee, GIS layers and a map."
EXAMPLES = """examples:
  geoconf audit results.csv
  geoconf audit FR=fr.json NL=nl.json --gazetteer wof.db
  geoconf audit census.csv --truth true-points.csv --by tier
  geoconf apply geoconf-out/calibration.json production.parquet --out circles

exit status: 0 done, 1 a gate or check failed, 2 bad input or usage"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def build_parser() -> argparse.ArgumentParser:
    layout = partial(argparse.RawDescriptionHelpFormatter, max_help_position=30)
    parser = _Parser(prog="geoconf", description=ABOUT, epilog=EXAMPLES, formatter_class=layout)
    parser.add_argument("--version", action="version", version=f"geoconf {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND", title="commands")

    def command(name: str, usage: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            prog=f"geoconf {name}",
            usage=f"%(prog)s {usage} [options]",
            help=summary,
            description=summary[0].upper() + summary[1:] + ".",
            argument_default=argparse.SUPPRESS,
            formatter_class=layout,
            allow_abbrev=False,
        )

    audit = command("audit", "INPUT...", "calibrate radii on rows with true points, check them and export")
    for add in (_inputs, _reading, _calibration, _methods, _gates, _output, _layers):
        add(audit)

    apply = command("apply", "CALIBRATION INPUT...", "put saved radii on new rows")
    apply.add_argument("calibration", metavar="CALIBRATION", help="an audit's calibration.json")
    apply.add_argument("--scheduler", metavar="ADDRESS", help="run over Parquet parts on this Dask cluster")
    for add in (_inputs, _reading, _gates, _output, _layers):
        add(apply)

    sweep = command("sweep", "INPUT... --over COLUMN", "show what finer groups gain and cost")
    sweep.add_argument("--over", required=True, metavar="COLUMN[:quantile]", help="the numeric column to bin")
    sweep.add_argument("--max-bins", type=int, metavar="B", help="try 1 to B bins (default: 60)")
    for add in (_inputs, _reading, _calibration, _output):
        add(sweep)

    compare = command("compare", "OLD_DIR NEW_DIR", "pair two audits of the same rows and show what changed")
    compare.add_argument("old", metavar="OLD_DIR", help="the earlier audit's output folder")
    compare.add_argument("new", metavar="NEW_DIR", help="the later audit's output folder")
    _output(compare)
    _layers(compare)

    verify = command("verify", "DIR", "re-check exported files with other code than wrote them")
    verify.add_argument("folder", metavar="DIR", help="the output folder of audit or apply")
    _json(verify)

    inspect = command("inspect", "INPUT", "show how a file will be read")
    inspect.add_argument("source", metavar="INPUT", help="a file, or - for standard input")
    _reading(inspect)
    _json(inspect)

    self_test = command("self-test", "", "check the calibration code on synthetic data")
    self_test.add_argument("--seed", type=int, metavar="N", help="for the data and their split")
    return parser


def _inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="geocoder output; FR=FILE names its locale, - is standard input",
    )


def _reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--gazetteer", metavar="PATH", help="centroids for the input's place ids")
    add("--truth", metavar="PATH", help="true points, joined to the input by id")
    add("--column", action="append", metavar="ROLE=NAME", help=f"repeatable; roles: {' '.join(ROLES)}")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--layer", metavar="NAME", help="the layer of a GIS file, or the file in a zip")
    add("--crs", help="for projected columns, like EPSG:2056")
    add("--encoding", metavar="NAME", help="for text that is not UTF-8, UTF-16 or Windows-1252")


def _calibration(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("calibration").add_argument
    add("--coverage", metavar="LEVELS", help="like 0.9,0.95 (the default) or 90%%; the first is primary")
    add("--confidence", metavar="P", help="reach the coverage with this probability, not only on average")
    add("--candidates", type=int, metavar="K", help="guarantee the union of the first K candidates' circles")
    add("--earth", choices=EARTHS, type=str.lower, help="for distances and circles (default: sphere)")
    add(
        "--calibration-fraction",
        metavar="F",
        help="the share of rows that calibrates, up to 100%% (default: half, or all of a small locale)",
    )
    add("--seed", type=int, metavar="N", help=f"for the split (default: {DEFAULT_SEED})")


def _methods(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("beyond one radius per locale").add_argument
    add("--by", action="append", metavar="COLUMN", help="a radius for each value, such as tier; repeatable")
    add(
        "--bin",
        action="append",
        metavar="COLUMN:B[:quantile]",
        help="a radius for each of B bins; repeatable",
    )
    add("--pool-small", action="store_true", help="calibrate starved groups, or else locales, together as 'other'")
    add("--adaptive", metavar="COLUMN,...", help="scale each row's radius by a model of these columns")


def _gates(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("version and gates").add_argument
    add("--model-version", metavar="TEXT", help="the resolver's version; apply refuses any other")
    add("--max-radius", metavar="DISTANCE", help="exit 1 if a primary radius is larger, like 10km")
    add("--max-abstention", metavar="SHARE", help="exit 1 if a locale abstains more often, like 5%%")


def _output(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument("--out", metavar="DIR", default=DEFAULT_OUT, help="the folder to write (default: %(default)s)")
    group.add_argument("--overwrite", action="store_true", help="replace even files that are edited or not geoconf's")
    _json(group)


def _layers(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("layers and map").add_argument
    add("--formats", metavar="LIST", help=f"default: {','.join(DEFAULT_FORMATS)}; also parquet, csv")
    add("--tiles", metavar="URL", help="your own street map, as a {z}/{x}/{y} template")
    add("--map-columns", metavar="COLUMN,...", help="further input columns to show in the map")
    add("--map-anonymous", action="store_true", help="only counts of five or more rows, on a 1 km grid")


def _json(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
