"""Every command: the flags that it takes, and the API call that it makes.

`geoconf --help` imports this module, so a command imports libraries only when it runs.
"""

import shlex
import shutil
import sysconfig
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import geoconf
from geoconf.cli import flags as shared
from geoconf.cli import steps
from geoconf.cli.flags import CALIBRATION, GATES, GROUPING, OUTPUT, READING, Flags, given
from geoconf.cli.terminal import say
from geoconf.errors import GeoconfError
from geoconf.formats import PAGE
from geoconf.options import DEFAULT_PLUGIN, DEFAULT_SEED, EARTHS, Labelling, Output
from geoconf.paths import shown, user_path

# The flags of `audit` that `sample` plans for, and repeats in the command that it suggests.
PLANNED = ("by", "flat", "coverage", "confidence", "calibration_fraction")
LABELLING = ("tiles", "tiles_credit", "lookup_url")
WITHIN_HELP = "like 20m,100m (default: round distances that suit the errors)"
CLUSTERED_BY_HELP = "the labels were drawn in whole towns or routes, which this column names"


@dataclass(frozen=True)
class Command:
    """One command of the `geoconf` program."""

    # The arguments in its usage line, and its line in `geoconf --help`.
    usage: str
    summary: str
    add_flags: Callable[[ArgumentParser], None]
    # Does the work and prints the result. Returns a message for each gate or check that failed.
    run: Callable[[Flags], list[str]]


def _sample_flags(parser: ArgumentParser) -> None:
    amount = parser.add_mutually_exclusive_group(required=True).add_argument
    amount("--rows", type=int, dest="n_rows", metavar="N", help="how many more rows you can label")
    amount(
        "--margin", metavar="SHARE", help="enough for true coverage this near its level, like 3%%"
    )
    parser.add_argument(
        "--seed", type=int, metavar="N", help=f"for the draw (default: {DEFAULT_SEED})"
    )
    parser.add_argument(
        "--unanswered", action="store_true", help="draw rows without a pin too, for a scorecard"
    )
    shared.add_inputs(parser)
    shared.add_second_opinion(parser)
    add = parser.add_argument_group("the audit to plan for").add_argument
    add("--by", action="append", metavar="COLUMN", help="a radius for each value; repeatable")
    add("--flat", action="store_true", help="no radius for each tier, though the input has tiers")
    add("--coverage", metavar="LEVELS", help="like 0.9,0.95 (the default)")
    add("--confidence", metavar="P", help="reach the coverage with this probability")
    add(
        "--calibration-fraction",
        metavar="F",
        help="with 100%%, every label calibrates and none tests",
    )
    add = parser.add_argument_group("the labelling page").add_argument
    add("--tiles", action="append", metavar="URL", help="a {z}/{x}/{y} basemap; repeatable")
    add("--tiles-credit", action="append", metavar="TEXT", help="whom to credit for each --tiles")
    add("--lookup-url", metavar="URL", help="your own address search, with {query} for the text")
    shared.add_folder(
        parser, overwrite="no effect here: files that may hold labels are always kept"
    )


def _sample(flags: Flags) -> list[str]:
    """Draw and export. Nothing can fail."""
    labelling = given(flags, *LABELLING)
    Labelling.parse(**labelling)
    shared.check_early({name: flags[name] for name in flags if name not in labelling})
    rows = steps.read_rows(flags)
    second = steps.read_second_opinion(rows, flags)
    result = geoconf.sample(
        rows, **second, **given(flags, "n_rows", "margin", "unanswered", "seed", *PLANNED)
    )
    if not result.summary["n_drawn"]:
        steps.show(result, flags)
        steps.remark(["\nThere is nothing more to label, so no file was written."], flags)
        return []
    sheet = result.export(flags["out"], **labelling)
    steps.show(result, flags)
    steps.remark(_next_steps(sheet, flags), flags)
    return []


def _next_steps(sheet: Path, flags: Flags) -> list[str]:
    page, project, layer = map(sheet.with_suffix, (".html", ".qgz", ".gpkg"))
    # The QGIS plugin looks for the layer's name on this line.
    lines = ["", f"Wrote {sheet.name}, {page.name}, {project.name} and {layer.name}."]
    if sheet.name != "to-label.csv":
        lines.append(
            "Earlier to-label files were kept. A top-up skips only the rows that its --truth files name."
        )
    return [
        *lines,
        "From the top down, give each row its true point, without looking at the geocoder's pin.",
        "You may stop anywhere, but a row that you pass over or mark not_found counts as a miss.",
        f"\nIn QGIS, open {project}, which fills in {layer.name}. Then run:",
        f"  {_audit_command(layer, flags)}",
        f"\nIn a browser, open {page}, and move the file that it saves over {sheet}.",
        "Or fill in that file in a spreadsheet. After either, run:",
        f"  {_audit_command(sheet, flags)}",
    ]


def _audit_command(sheet: Path, flags: Flags) -> str:
    wanted = given(flags, *READING, "column", *shared.SECOND_OPINION, *PLANNED)
    wanted["truth"] = [*flags.get("truth", []), sheet]
    words = ["geoconf", "audit", *flags["inputs"]]
    for name, values in wanted.items():
        for value in values if isinstance(values, list) else [values]:
            words.append("--" + name.replace("_", "-"))
            if value is not True:
                words.append(str(value))
    return shlex.join(shown(word) if "://" in word else word for word in words)


def _audit_flags(parser: ArgumentParser) -> None:
    shared.add_inputs(parser)
    shared.add_second_opinion(parser)
    shared.add_calibration(parser)
    shared.add_grouping(parser)
    shared.add_overlays(parser)
    shared.add_gates(parser)
    shared.add_output(parser)
    shared.add_own_table(parser)


def _audit(flags: Flags) -> list[str]:
    """Audit and export. Returns the gates and checks that failed."""
    shared.check_early(flags)
    rows = steps.read_rows(flags)
    overlays = steps.read_overlays(rows, flags)
    second = steps.read_second_opinion(rows, flags)
    options = given(flags, *CALIBRATION, *GROUPING, *GATES)
    return steps.run_and_export(
        partial(geoconf.audit, rows, **second, **overlays, **options), flags
    )


def _apply_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "calibration", metavar="CALIBRATION", type=user_path, help="an audit's calibration.json"
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run over Parquet parts on this Dask cluster"
    )
    shared.add_inputs(parser)
    shared.add_second_opinion(parser)
    shared.add_overlays(parser)
    shared.add_gates(parser)
    shared.add_output(parser)
    shared.add_own_table(parser)


def _apply(flags: Flags) -> list[str]:
    """Apply and export. Returns the gates and checks that failed."""
    from geoconf.auditing.apply import check_folder

    shared.check_early(flags)
    calibration = geoconf.Calibration.load(flags["calibration"])
    check_folder(calibration, flags["out"], overwrite="overwrite" in flags)
    if "scheduler" in flags:
        return _run_on_cluster(calibration, flags)
    rows = steps.read_rows(flags)
    overlays = steps.read_overlays(rows, flags, calibration)
    second = steps.read_second_opinion(rows, flags)
    job = partial(calibration.apply, rows, **second, **overlays, **given(flags, *GATES))
    return steps.run_and_export(job, flags)


def _run_on_cluster(calibration: "geoconf.Calibration", flags: Flags) -> list[str]:
    if "second_opinion" in flags:
        raise GeoconfError("--scheduler cannot join a second opinion. Leave out --scheduler.")
    wants_other_formats = flags.get("formats", "parquet") != "parquet"
    if wants_other_formats or given(
        flags, "tiles", "tiles_credit", "map_anonymous", *shared.OWN_TABLE
    ):
        raise GeoconfError(
            "--scheduler writes only GeoParquet. Leave out --formats, --tiles, --map-anonymous, "
            "--annotate and --database."
        )
    rows = steps.read_rows(flags)
    keywords = given(flags, *GATES, "overwrite", "map_columns")
    keywords |= steps.read_overlays(rows, flags, calibration)
    result = calibration.apply_on_cluster(rows, flags["scheduler"], flags["out"], **keywords)
    failures = steps.conclude(result, flags)
    steps.remark(result.disclosure(), flags)
    return failures


def _sweep_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--over", required=True, metavar="COLUMN[:quantile]", help="the numeric column to bin"
    )
    parser.add_argument("--max-bins", type=int, metavar="B", help="try 1 to B bins (default: 60)")
    shared.add_inputs(parser)
    shared.add_calibration(parser)
    shared.add_folder(parser)


def _sweep(flags: Flags) -> list[str]:
    """Sweep and export. Returns what failed."""
    shared.check_early(flags)
    rows = steps.read_rows(flags)
    result = geoconf.sweep(rows, flags["over"], **given(flags, "max_bins", *CALIBRATION))
    result.export(flags["out"], **given(flags, "overwrite"))
    return steps.conclude(result, flags, to_open=["sweep.html"])


def _compare_flags(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD_DIR", help="the earlier audit's output folder")
    parser.add_argument("new", metavar="NEW_DIR", help="the later audit's output folder")
    parser.add_argument(
        "--fail-if-worse",
        action="store_true",
        help="exit 1 if any locale is worse, mixed, missing or cannot be judged",
    )
    parser.add_argument("--within", metavar="DISTANCES", help=WITHIN_HELP)
    parser.add_argument("--clustered-by", metavar="COLUMN", help=CLUSTERED_BY_HELP)
    shared.add_output(parser, of_rows=False)


def _compare(flags: Flags) -> list[str]:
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


def _scorecard_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a file or audit folder for each geocoder, or one table of them all",
    )
    add("--within", metavar="DISTANCES", help=WITHIN_HELP)
    add(
        "--releases", action="store_true", help="the inputs are releases: numbered, or oldest first"
    )
    add("--clustered-by", metavar="COLUMN", help=CLUSTERED_BY_HELP)
    add("--coverage", metavar="LEVEL", help="of the radius (default: 0.9)")
    add("--earth", choices=EARTHS, type=str.lower, help="for distances (default: sphere)")
    shared.add_formats(parser)
    shared.add_reading(parser)
    shared.add_folder(parser)


def _scorecard(flags: Flags) -> list[str]:
    """Rank and export. Returns what failed."""
    shared.check_early(flags)
    if given(flags, "table", "query"):
        raise GeoconfError(
            "A scorecard has several inputs. Name each one's table in its URL, like URL?table=NAME."
        )
    options = given(flags, "within", "releases", "clustered_by", "coverage", "earth")
    result = geoconf.scorecard(*flags["inputs"], **options, **shared.reading_keywords(flags))
    steps.remark(result.descriptions, flags)
    result.export(flags["out"], **given(flags, "formats", "overwrite"))
    return steps.conclude(result, flags, to_open=["scorecard.html"])


def _verify_flags(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the output folder of audit or apply")
    shared.add_json(parser)


def _verify(flags: Flags) -> list[str]:
    """Check the folder. Returns the checks that failed."""
    result = geoconf.verify(flags["folder"])
    steps.show(result, flags)
    return list(result.failures)


def _inspect_flags(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="INPUT", help="a file, or - for standard input")
    shared.add_reading(parser)
    shared.add_json(parser)


def _inspect(flags: Flags) -> list[str]:
    """Describe the file. If it is refused, first show what can be seen of it."""
    from geoconf.reading.inspect import glimpse

    reading = shared.reading_keywords(flags)
    try:
        inspection = geoconf.inspect(flags["source"], **reading)
    except GeoconfError:
        seen = glimpse(flags["source"], **reading)
        if seen is not None:
            steps.show(seen, flags)
        raise
    steps.show(inspection, flags)
    return []


def _self_test_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, metavar="N", help="for the data and their split")
    shared.add_details(parser)


def _self_test(flags: Flags) -> list[str]:
    """Run the checks. Returns those that failed."""
    result = geoconf.self_test(**given(flags, "seed"))
    say(result)
    return list(result.failures)


def _qgis_plugin_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        dest="zip",
        metavar="FILE",
        default=DEFAULT_PLUGIN,
        help="the zip to write (default: %(default)s)",
    )


def _qgis_plugin(flags: Flags) -> list[str]:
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


COMMANDS = {
    "sample": Command(
        "INPUT... --rows N | --margin 3%%", "choose the rows to label", _sample_flags, _sample
    ),
    "audit": Command(
        "INPUT...",
        "calibrate radii on rows with true points, check them and export",
        _audit_flags,
        _audit,
    ),
    "apply": Command("CALIBRATION INPUT...", "put saved radii on new rows", _apply_flags, _apply),
    "sweep": Command(
        "INPUT... --over COLUMN", "show what finer groups gain and cost", _sweep_flags, _sweep
    ),
    "compare": Command(
        "OLD_DIR NEW_DIR",
        "pair two audits of the same rows and show what changed",
        _compare_flags,
        _compare,
    ),
    "scorecard": Command(
        "INPUT...",
        "rank several geocoders, or releases, on the same rows",
        _scorecard_flags,
        _scorecard,
    ),
    "verify": Command(
        "DIR", "re-check exported files with other code than wrote them", _verify_flags, _verify
    ),
    "inspect": Command("INPUT", "show how a file will be read", _inspect_flags, _inspect),
    "self-test": Command(
        "", "check the calibration code on synthetic data", _self_test_flags, _self_test
    ),
    "qgis-plugin": Command(
        "", "write the Processing plugin for QGIS", _qgis_plugin_flags, _qgis_plugin
    ),
}
