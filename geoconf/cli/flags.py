"""The groups of flags that commands share, and the API keywords that each group fills."""

from argparse import ArgumentParser, _ActionsContainer
from typing import Any

from geoconf.errors import GeoconfError
from geoconf.formats import DEFAULT_FORMATS, FORMAT_NAMES
from geoconf.options import (
    DEFAULT_OUT,
    DEFAULT_SEED,
    EARTHS,
    ROLES,
    Gates,
    Method,
    Output,
    parse_zone_error,
)
from geoconf.paths import user_path

Flags = dict[str, Any]

READING = ("gazetteer", "truth", "sheet", "layer", "table", "query", "crs", "encoding")
CALIBRATION = ("coverage", "confidence", "candidates", "earth", "calibration_fraction", "seed")
GROUPING = ("by", "flat", "bin", "pool_small", "adaptive")
SECOND_OPINION = ("second_opinion",)
OVERLAYS = ("boundaries", "zones", "zone_error")
GATES = ("model_version", "max_radius", "max_abstention")
OUTPUT = ("formats", "overwrite", "tiles", "tiles_credit", "map_columns", "map_anonymous")
OWN_TABLE = ("annotate", "radius_column", "database", "schema")


def given(flags: Flags, *names: str) -> Flags:
    """Return those of the named flags that the user gave, as keyword arguments for the API."""
    return {name: flags[name] for name in names if name in flags}


def reading_keywords(flags: Flags) -> Flags:
    """Return the keyword arguments for `geoconf.read`, with each `--column ROLE=NAME` parsed."""
    columns = {}
    for pair in flags.get("column", []):
        role, _, name = pair.partition("=")
        if not name:
            raise GeoconfError(f"--column {pair} should be ROLE=NAME, like true_lat=Y.")
        columns[role.strip().lower()] = name
    return given(flags, *READING) | {"columns": columns}


def check_early(flags: Flags) -> None:
    """Validate the flags before any input is read, so that a typing mistake is reported at once."""
    Method.parse(**given(flags, *CALIBRATION, *GROUPING))
    Output.parse(**given(flags, *OUTPUT))
    parse_zone_error(flags.get("zone_error"), has_zones="zones" in flags)
    Gates.parse(flags.get("max_radius"), flags.get("max_abstention"))


def add_inputs(parser: ArgumentParser) -> None:
    """Add the input files, and the flags that say how to read them."""
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="geocoder output; FR=FILE names its locale, - is standard input",
    )
    add_reading(parser)


def add_reading(parser: ArgumentParser) -> None:
    """Add the flags in `READING`, and `--column`."""
    add = parser.add_argument_group("reading").add_argument
    add("--gazetteer", metavar="PATH", help="centroids for the input's place ids")
    add("--truth", action="append", metavar="PATH", help="true points, joined by id; repeatable")
    add(
        "--column",
        action="append",
        metavar="ROLE=NAME",
        help=f"repeatable; roles: {' '.join(ROLES)}",
    )
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--layer", metavar="NAME", help="the layer of a GIS file, or the file in a zip")
    add("--table", metavar="NAME", help="the table of an INPUT like postgresql://host/db")
    add("--query", metavar="SQL", help="a query to read in place of a table")
    add("--crs", help="for projected columns, like EPSG:2056")
    add("--encoding", metavar="NAME", help="for text whose encoding is not detected")


def add_calibration(parser: ArgumentParser) -> None:
    """Add the flags in `CALIBRATION`."""
    add = parser.add_argument_group("calibration").add_argument
    add(
        "--coverage",
        metavar="LEVELS",
        help="like 0.9,0.95 (the default) or 90%%; the first is primary",
    )
    add(
        "--confidence",
        metavar="P",
        help="reach the coverage with this probability, not only on average",
    )
    add(
        "--candidates",
        type=int,
        metavar="K",
        help="guarantee the union of the first K candidates' circles",
    )
    add(
        "--earth",
        choices=EARTHS,
        type=str.lower,
        help="for distances and circles (default: sphere)",
    )
    add(
        "--calibration-fraction",
        metavar="F",
        help="the share of rows that calibrates, up to 100%% (default: half, but at least 100)",
    )
    add("--seed", type=int, metavar="N", help=f"for the split (default: {DEFAULT_SEED})")


def add_grouping(parser: ArgumentParser) -> None:
    """Add the flags in `GROUPING`."""
    add = parser.add_argument_group("groups within a locale").add_argument
    add(
        "--by",
        action="append",
        metavar="COLUMN",
        help="a radius for each value, as for the geocoder's tier by default; repeatable",
    )
    add("--flat", action="store_true", help="no radius for each tier, though the input has tiers")
    add(
        "--bin",
        action="append",
        metavar="COLUMN:B[:quantile]",
        help="a radius for each of B bins; repeatable",
    )
    add(
        "--pool-small",
        action="store_true",
        help="calibrate groups, or else locales, with too few labels together as 'other'",
    )
    add(
        "--adaptive",
        metavar="COLUMN,...",
        help="scale each row's radius by a model of these columns",
    )


def add_second_opinion(parser: ArgumentParser) -> None:
    """Add the flag in `SECOND_OPINION`."""
    parser.add_argument(
        "--second-opinion",
        metavar="INPUT",
        help="another geocoder's output for the same ids; the gap between the pins sets each row's radius",
    )


def add_overlays(parser: ArgumentParser) -> None:
    """Add the flags in `OVERLAYS`."""
    add = parser.add_argument_group("polygon layers").add_argument
    add("--boundaries", metavar="LAYER", help="cut each region to the polygon that holds its pin")
    add("--zones", metavar="LAYER", help="give each row its zone, and say whether to trust it")
    add(
        "--zone-error",
        metavar="SHARE",
        help="how many trusted rows may be in the wrong zone (default: 10%%)",
    )


def add_gates(parser: ArgumentParser) -> None:
    """Add the flags in `GATES`."""
    add = parser.add_argument_group("version and gates").add_argument
    add("--model-version", metavar="TEXT", help="the geocoder's version; apply refuses any other")
    add("--max-radius", metavar="DISTANCE", help="exit 1 if a primary radius is larger, like 10km")
    add(
        "--max-abstention", metavar="SHARE", help="exit 1 if a locale abstains more often, like 5%%"
    )


def add_folder(
    parser: ArgumentParser, overwrite: str = "replace even files that are edited or not geoconf's"
) -> None:
    """Add `--out`, `--overwrite` with this help text, `--details` and `--json`."""
    group = parser.add_argument_group("output")
    group.add_argument(
        "--out",
        metavar="DIR",
        type=user_path,
        default=DEFAULT_OUT,
        help="the folder to write (default: %(default)s)",
    )
    group.add_argument(
        "--overwrite",
        action="store_true",
        help=overwrite,
    )
    add_json(group)


def add_output(parser: ArgumentParser, of_rows: bool = True) -> None:
    """Add the folder's flags and those in `OUTPUT`. Without `of_rows`, `--map-columns` and
    `--map-anonymous` are left out.
    """
    add_folder(parser)
    group = parser.add_argument_group("layers and map")
    add = group.add_argument
    add_formats(group)
    add("--tiles", metavar="URL", help="your own street map, as a {z}/{x}/{y} template")
    add("--tiles-credit", metavar="TEXT", help="whom the map credits for those tiles")
    if not of_rows:
        return
    add("--map-columns", metavar="COLUMN,...", help="further input columns to show in the map")
    add(
        "--map-anonymous",
        action="store_true",
        help="no cell's text in the map or summary.md; only counts of five or more points, on a 1 km grid",
    )


def add_formats(parser: _ActionsContainer) -> None:
    """Add `--formats`, whose help lists every registered format."""
    others = ", ".join(name for name in FORMAT_NAMES if name not in DEFAULT_FORMATS)
    parser.add_argument(
        "--formats", metavar="LIST", help=f"default: {','.join(DEFAULT_FORMATS)}; also {others}"
    )


def add_details(parser: _ActionsContainer) -> None:
    """Add `--details`. Every command that reports takes it, even one that has no more to print."""
    parser.add_argument(
        "--details", action="store_true", help="print every figure, not only the answer"
    )


def add_own_table(parser: ArgumentParser) -> None:
    """Add the flags in `OWN_TABLE`."""
    add = parser.add_argument_group("your own table, and PostGIS").add_argument
    add(
        "--annotate",
        metavar="PATH",
        help="write the input's own table with its radii: CSV, Parquet or GeoPackage",
    )
    add(
        "--radius-column",
        metavar="NAME",
        help="also fill this column's blanks with the radius in whole metres",
    )
    add("--database", metavar="URL", help="write the layers and that table to PostGIS")
    add("--schema", metavar="NAME", help="the schema to write there (default: geoconf)")


def add_json(parser: _ActionsContainer) -> None:
    """Add `--details` and `--json` to a parser or to one of its groups."""
    add_details(parser)
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
