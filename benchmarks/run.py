"""Time whole processes, and print the tables of docs/performance.md. Linux or macOS.

usage: python benchmarks/run.py [peer] [scaling] [streaming] [--only PATTERN] [--peer SCRIPT] [--runs N]
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

HERE = Path(__file__).resolve().parent
GEOCONF = [sys.executable, "-m", "geoconf"]
BYTES_A_UNIT = 1 if sys.platform == "darwin" else 1024
SIZES = (10_000, 1_000_000)

PEER = [
    (100_000, "rows.csv", "gpkg,geojson,html"),
    (200_000, "rooftop.csv", "gpkg,geojson"),
    (1_000_000, "rows.csv", "geojson"),
    (1_000_000, "rows.csv", "gpkg"),
]
API = "import geoconf; r = geoconf.audit(geoconf.read('rows.csv')); "
SCALING = {
    "audit": "audit rows.csv",
    "Parquet input": "audit rows.parquet",
    "one centroid per row": "audit rooftop.csv",
    "`--earth wgs84`": "audit rows.csv --earth wgs84",
    "every circle on the antimeridian": "audit antimeridian.csv",
    "5,000 groups": "audit grouped.csv --by district",
    "JSON dump, gazetteer of 5 million": "audit dump.json --gazetteer gazetteer.db",
    "200 input columns": "audit wide.csv",
    "workbook": "audit rows.xlsx",
    "`--adaptive`": "audit rows.csv --adaptive population",
    "calibration and findings, no layers": "audit rows.csv --formats=",
    "`--second-opinion`": "audit rows.csv --second-opinion second.csv",
    "`--annotate`": "audit rows.csv --annotate out/own.csv",
    "sweep": "sweep rows.csv --over population",
    "apply": "apply old/calibration.json rows.csv",
    "compare": "compare old new",
    "verify": "verify old",
    "the test for unlike labels": "audit partly.csv --formats=",
    "sample": "sample unlabelled.csv --rows 600",
    "scorecard of three": "scorecard vendors.csv",
    "`--boundaries`": "audit doors.csv --boundaries towns.parquet",
    "apply `--boundaries`, a pin each": "apply cut/calibration.json pins.csv --boundaries towns.parquet",
    "`--zones`": "audit doors.csv --zones towns.parquet",
    "API: the test for unlike labels": "import geoconf; geoconf.audit('partly.csv').failures",
    "API: sample": "import geoconf; geoconf.sample('unlabelled.csv', 600).to_label",
    "API: scorecard of three": "import geoconf; geoconf.scorecard('vendors.csv').table",
    "API: boundaries": "import geoconf; geoconf.audit('doors.csv', boundaries='towns.parquet').circles",
    "API: zones": "import geoconf; geoconf.audit('doors.csv', zones='towns.parquet').placed",
    "API: read, audit, export": API + "r.export('out')",
    "API: read, audit, circles and placed": API + "r.circles, r.placed",
}
STREAMING = [
    ("shared.parquet", "parquet"), ("shared.csv", "parquet"), ("shared.csv", "csv"), ("shared.csv", "geojson"),
    ("shared.csv", "gpkg,geojson,html"), ("checked.parquet", "gpkg,geojson,html"), ("distinct.parquet", "parquet,html"),
]  # fmt: skip


def prepare(command, n):
    """Make what a command reads, in another process so that this one stays small."""
    for name in re.findall(
        r"\w+\.(?:csv|parquet|xlsx|db|json)", re.sub(r"\w+/[\w.]+", "", command)
    ):
        if not Path(name).exists():
            subprocess.run([sys.executable, HERE / "synthetic.py", name, str(n)], check=True)
    for folder, seed in (("old", "1"), ("new", "2")):
        if f" {folder}" in command and not Path(folder).exists():
            prepare("rows.csv", min(n, SIZES[-1]))
            measure([*GEOCONF, "audit", "rows.csv", "--seed", seed, "--out", folder])
    if " cut/" in command and not Path("cut").exists():
        audit = "audit doors.csv --boundaries towns.parquet --formats="
        prepare(audit, n)
        measure([*GEOCONF, *audit.split(), "--out", "cut"])


def measure(command):
    """Seconds, and peak memory in MB. The system reports it, since watching would take time from a busy core."""
    shutil.rmtree("out", ignore_errors=True)
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss * BYTES_A_UNIT / 1e6


def geoconf(command):
    if command.startswith("import"):
        return [sys.executable, "-c", command]
    if command.startswith("verify"):
        return [*GEOCONF, *command.split()]
    return [*GEOCONF, *command.split(), "--out", "out"]


def line(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def head(*cells):
    print()
    line(*cells)
    line(":--", *["--:"] * (len(cells) - 1))


def folder_for(n):
    Path(str(n)).mkdir(exist_ok=True)
    return chdir(str(n))


def peer(options):
    head("`geoconf audit`", "GeoPandas", "geoconf", "Ratio", "GeoPandas memory", "geoconf memory")
    for n, source, formats in PEER:
        with folder_for(n):
            prepare(source, n)
            both = (
                [sys.executable, options.peer, source, "out", formats],
                geoconf(f"audit {source} --formats {formats}"),
            )
            runs = [[*measure(both[0]), *measure(both[1])] for _ in range(options.runs)]
        theirs, their_mb, ours, our_mb = map(statistics.median, zip(*runs, strict=True))
        times = (f"{theirs:.1f} s", f"{ours:.1f} s", f"{theirs / ours:.1f}×")
        kind = "rows with a pin each" if source == "rooftop.csv" else "rows"
        line(f"{n:,} {kind}, {formats}", *times, f"{their_mb:,.0f} MB", f"{our_mb:,.0f} MB")
    seconds, mb = measure(
        [*GEOCONF, "audit", HERE.parent / "examples" / "airports.csv", "--out", "out"]
    )
    line("The README's example", "", f"{seconds:.1f} s", "", "", f"{mb:,.0f} MB")


def scaling(options):
    head("Job", *(f"{n:,} rows" for n in SIZES), "Peak memory")
    for name, command in SCALING.items():
        if re.search(options.only, name):
            results = []
            for n in SIZES:
                with folder_for(n):
                    prepare(command, n)
                    results.append(measure(geoconf(command)))
            line(name, *(f"{seconds:.1f} s" for seconds, _ in results), f"{results[-1][1]:,.0f} MB")


def streaming(options):
    head("`apply`, 10,000,000 rows", "`--formats`", "Time", "Rows a second", "Peak memory")
    for source, formats in STREAMING:
        command = f"apply old/calibration.json {source} --formats {formats}"
        if re.search(options.only, command):
            with folder_for(10_000_000):
                prepare(command, 10_000_000)
                seconds, mb = measure(geoconf(command))
            line(source, formats, f"{seconds:.1f} s", f"{1e7 / seconds:,.0f}", f"{mb:,.0f} MB")


if __name__ == "__main__":
    tables = {table.__name__: table for table in (peer, scaling, streaming)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--only", default="", help="only the lines that match this pattern")
    parser.add_argument(
        "--peer", type=lambda path: Path(path).resolve(), default=HERE / "baseline.py"
    )
    parser.add_argument(
        "--runs", type=int, default=3, help="alternating runs for each line of the first table"
    )
    parser.add_argument("--keep", help="a folder in which inputs are kept from one run to the next")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, chdir(chosen.keep or scratch):
        for table in chosen.tables:
            tables[table](chosen)
