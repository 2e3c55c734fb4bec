"""What is wrong, and where: the list that an auditor reads first."""

from dataclasses import dataclass

import polars as pl

from geoconf import progress
from geoconf.calibration.fitted import Fitted
from geoconf.findings import concentration, places, samples
from geoconf.findings.finding import Finding
from geoconf.findings.slices import evidence
from geoconf.table.input_columns import InputColumns


@dataclass(frozen=True)
class Findings:
    found: list[Finding]
    suggested_centroids: pl.DataFrame


def find(rows: pl.DataFrame, columns: InputColumns, fitted: Fitted, radii: pl.DataFrame) -> Findings:
    progress.report("Looking for findings")
    rows = evidence(rows)
    survey = places.Survey(rows)
    found = [
        *survey.namesakes(),
        *survey.off_centre(),
        *concentration.find(rows, columns, survey.explained()),
        *samples.find(radii, fitted),
    ]
    found.sort(key=lambda finding: (-finding.n_rows, finding.locale, finding.sentence))
    return Findings(found, survey.suggested_centroids())
