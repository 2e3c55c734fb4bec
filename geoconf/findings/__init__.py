"""What is wrong, and where: the list that an auditor reads first.

An address that was ordered a hundred times is one piece of evidence about the geocoder, so every
test here counts distinct true points. A finding then lists all the rows affected, repeats too.
"""

from collections import Counter
from dataclasses import dataclass, replace

import polars as pl

from geoconf import progress
from geoconf.calibration.fitted import Fitted
from geoconf.findings import concentrations, shifts, small_samples, wrong_centroids
from geoconf.findings.finding import Finding, Kind
from geoconf.model.input_columns import InputColumns
from geoconf.model.observations import is_readable, is_repeat

# An audit can have one of these for each place or locale.
REPETITIVE = (
    Kind.FALLBACK,
    Kind.OFF_CENTRE,
    Kind.NAMESAKE,
    Kind.SHIFT,
    Kind.LOOSELY_KNOWN,
    Kind.STARVED,
)
LEADERS_OF_A_KIND = 3


@dataclass(frozen=True)
class Findings:
    """An audit's findings in order, and a better centroid for each place that is off centre."""

    found: list[Finding]
    suggested_centroids: pl.DataFrame


def find(
    rows: pl.DataFrame, columns: InputColumns, fitted: Fitted, radii: pl.DataFrame
) -> Findings:
    """Search an audit's judged rows and its table of radii for every kind of finding."""
    progress.report("Looking for findings")
    rows = rows.filter(is_readable).with_columns(is_repeat=is_repeat())
    faulty = wrong_centroids.find(rows, columns, fitted.region.error_origin)
    found = [
        *shifts.find(rows, fitted.region.error_origin, fitted.method.levels[0]),
        *faulty.found,
        *concentrations.find(rows, columns, faulty.row_numbers),
        *small_samples.find(radii, fitted, rows),
    ]
    return Findings(_ranked(found), faulty.suggested_centroids)


def _ranked(found: list[Finding]) -> list[Finding]:
    """Number the findings, with the most rows first.

    After its three largest, a repetitive kind goes to the end of the list, so that it buries no other.
    """
    seen: Counter[Kind] = Counter()
    major = []
    minor = []
    for finding in sorted(found, key=lambda each: (-each.n_rows, each.locale, each.sentence)):
        seen[finding.kind] += 1
        if finding.kind in REPETITIVE and seen[finding.kind] > LEADERS_OF_A_KIND:
            minor.append(finding)
        else:
            major.append(finding)
    minor.sort(key=lambda finding: (seen[finding.kind], finding.kind))
    return [replace(finding, id=number) for number, finding in enumerate(major + minor, 1)]
