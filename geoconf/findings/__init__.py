"""What is wrong, and where: the list that an auditor reads first."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from geoconf import progress
from geoconf.calibration.fitted import Fitted
from geoconf.findings import centroids, concentration, namesakes, places, samples
from geoconf.findings.evidence import without_copies
from geoconf.findings.finding import Finding
from geoconf.table.input_columns import InputColumns


@dataclass(frozen=True)
class Findings:
    """An audit's findings, largest first, and a better centroid for each place that is off centre."""

    found: list[Finding]
    suggested_centroids: pl.DataFrame


def find(
    rows: pl.DataFrame, columns: InputColumns, fitted: Fitted, radii: pl.DataFrame
) -> Findings:
    """Search an audit's judged rows and its table of radii."""
    progress.report("Looking for findings")
    rows = without_copies(rows)
    located = places.located(rows)
    confused = namesakes.places_of(located)
    off_centre = centroids.places_of(located)

    is_explained = np.zeros(len(rows), bool)
    is_explained[places.row_positions(confused)] = True
    is_explained[places.row_positions(off_centre)] = True

    found = [
        *namesakes.find(confused, located),
        *centroids.find(off_centre),
        *concentration.find(rows, columns, is_explained),
        *samples.find(radii, fitted),
    ]
    found.sort(key=_largest_first)
    numbered = [replace(finding, id=number) for number, finding in enumerate(found, 1)]
    return Findings(numbered, centroids.suggested(off_centre))


def _largest_first(finding: Finding) -> tuple[int, str, str]:
    return -finding.n_rows, finding.locale, finding.sentence
