"""What is wrong, and where: the list that an auditor reads first."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from geoconf import progress
from geoconf.calibration.fitted import Fitted
from geoconf.findings import centroids, concentration, fallbacks, namesakes, places, samples
from geoconf.findings.addresses import with_addresses
from geoconf.findings.evidence import at_distinct_true_points
from geoconf.findings.finding import MOST_OF_A_KIND, Finding
from geoconf.findings.ranking import ranked
from geoconf.model.input_columns import InputColumns


@dataclass(frozen=True)
class Findings:
    """An audit's findings in order, and a better centroid for each place that is off centre."""

    found: list[Finding]
    suggested_centroids: pl.DataFrame


def find(
    rows: pl.DataFrame, columns: InputColumns, fitted: Fitted, radii: pl.DataFrame
) -> Findings:
    """Search an audit's judged rows and its table of radii."""
    progress.report("Looking for findings")
    rows = at_distinct_true_points(rows)
    located = places.located(rows, fitted.region.error_origin)
    confused = namesakes.places_of(located)
    off_centre = centroids.places_of(located)
    defaults = fallbacks.places_of(located, rows["label"])

    is_explained = np.zeros(len(rows), bool)
    is_explained[places.row_positions(confused)] = True
    is_explained[places.row_positions(off_centre)] = True

    # A fallback point is neither a town to tell apart nor a centroid to move.
    confused = places.other_than(confused, defaults)
    off_centre = places.other_than(off_centre, defaults)
    defaults = places.with_totals(defaults.head(MOST_OF_A_KIND), located)
    is_explained[places.row_positions(defaults)] = True

    confused = with_addresses(confused, rows, columns)
    off_centre = with_addresses(off_centre, rows, columns)
    defaults = with_addresses(defaults, rows, columns)
    found = [
        *namesakes.find(confused, located),
        *centroids.find(off_centre),
        *fallbacks.find(defaults),
        *concentration.find(rows, columns, is_explained),
        *samples.find(radii, fitted, rows),
    ]
    return Findings(ranked(found), centroids.suggested(off_centre))
