"""`geoconf apply`, on this machine or on a cluster."""

from argparse import ArgumentParser

import geoconf
from geoconf.cli import flags as shared
from geoconf.cli import steps
from geoconf.cli.flags import GATES, Flags, given
from geoconf.errors import GeoconfError
from geoconf.paths import user_path

USAGE = "CALIBRATION INPUT..."
SUMMARY = "put saved radii on new rows"


def add_flags(parser: ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument(
        "calibration", metavar="CALIBRATION", type=user_path, help="an audit's calibration.json"
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run over Parquet parts on this Dask cluster"
    )
    shared.add_inputs(parser)
    shared.add_overlays(parser)
    shared.add_gates(parser)
    shared.add_output(parser)


def run(flags: Flags) -> list[str]:
    """Apply and export. Returns the gates and checks that failed."""
    from geoconf.auditing.apply import check_folder

    shared.check_early(flags)
    calibration = geoconf.Calibration.load(flags["calibration"])
    check_folder(calibration, flags["out"], overwrite="overwrite" in flags)
    if "scheduler" in flags:
        return _run_on_cluster(calibration, flags)
    rows = steps.read_rows(flags)
    overlays = steps.read_overlays(rows, flags, calibration)
    result = calibration.apply(rows, **overlays, **given(flags, *GATES))
    return steps.export_layers(result, flags)


def _run_on_cluster(calibration: "geoconf.Calibration", flags: Flags) -> list[str]:
    wants_other_formats = flags.get("formats", "parquet") != "parquet"
    if wants_other_formats or given(flags, "tiles", "tiles_credit", "map_anonymous"):
        raise GeoconfError(
            "--scheduler writes only GeoParquet. Leave out --formats, --tiles and --map-anonymous."
        )
    rows = steps.read_rows(flags)
    keywords = given(flags, *GATES, "overwrite", "map_columns")
    keywords |= steps.read_overlays(rows, flags, calibration)
    result = calibration.apply_on_cluster(rows, flags["scheduler"], flags["out"], **keywords)
    failures = steps.conclude(result, flags)
    steps.remark(result.disclosure(), flags)
    return failures
