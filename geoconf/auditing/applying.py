"""The steps of `apply`, which are the same on one machine and on a cluster."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from geoconf import progress
from geoconf.auditing.checks import check_apply, radii_after
from geoconf.auditing.layers.centers import with_center_ids
from geoconf.auditing.layers.judged import Judged
from geoconf.auditing.overlays import datum_notices
from geoconf.auditing.summary import Summary
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.named_columns import require_columns
from geoconf.calibration.radii import radii_table
from geoconf.calibration.tally import Tally
from geoconf.model.fields import UNKNOWN
from geoconf.model.input_columns import InputColumns
from geoconf.model.spelling import Spellings
from geoconf.options import Gates
from geoconf.reading.read import Batch, Review, Rows
from geoconf.second_opinion.join import Join
from geoconf.sharing.threshold import distinct_points, merged
from geoconf.threads import ahead
from geoconf.zones.atlas import Atlas
from geoconf.zones.row_status import column_notices, with_zones
from geoconf.zones.tally import contradiction


@dataclass(frozen=True)
class Judge:
    """Gives each row of a batch its radius and status. It is small, and can be sent to a worker."""

    fitted: Fitted
    columns: InputColumns
    spellings: Spellings

    def gather(self, batches: Iterable[Batch]) -> tuple[Judged, Review, pl.DataFrame]:
        """Return the rows with their radii, the review of reading them, and their `distinct_points`."""
        reviews = []
        points: list[pl.DataFrame] = []
        polygons, trust = self.fitted.overlays.zones, self.fitted.zone_trust
        atlas = None if polygons is None else Atlas(polygons, self.fitted.region)

        def judged_batches() -> Iterator[pl.DataFrame]:
            for batch in batches:
                reviews.append(batch.review)
                rows = self._judged(batch.rows)
                points[:] = [merged([*points, distinct_points(rows, self.fitted)])]
                if atlas and trust:
                    located = atlas.located(with_center_ids(rows, self.fitted))
                    rows = with_zones(located, self.columns, atlas, trust)
                yield rows

        judged = Judged.gather(ahead(judged_batches()), self.fitted, self.columns)
        return judged, sum(reviews, Review()), points[0]

    def _judged(self, rows: pl.DataFrame) -> pl.DataFrame:
        locales = self.spellings.unify(rows["locale"], UNKNOWN)
        return self.fitted.judge(rows.with_columns(locales), self.columns)


@dataclass(frozen=True)
class Run:
    """The radii to apply, and the limits to hold the rows to."""

    saved: Fitted
    calibration_files: tuple[Path, ...]
    gates: Gates

    def on(self, rows: Rows, join: Join | None = None) -> tuple[Judged, Summary]:
        """Apply the radii on this machine, and return the rows and their summary."""
        progress.report("Applying the radii")
        batches = rows.batches()
        if join:
            batches = (Batch(join.joined(batch.rows), batch.review) for batch in batches)
        judged, review, points = self.judge_of(rows).gather(batches)
        summary = self.summarise(rows, review, judged.tally, points)
        if join:
            notices = (*join.conclude(), *summary.notices)
            summary = replace(summary, source=join.source, notices=notices)
        return judged.under(summary.fitted), summary

    def judge_of(self, rows: Rows) -> Judge:
        """Return a `Judge` for these rows, which spells their locales as the calibration does."""
        require_columns(rows.columns, self.saved.method)
        locales = self.saved.groups["locale"].unique()
        return Judge(self.saved, rows.columns, rows.spellings(known=locales))

    def summarise(self, rows: Rows, review: Review, tally: Tally, points: pl.DataFrame) -> Summary:
        """Run the checks on the counts of all the rows, and return the run's summary."""
        notices = [*rows.notices_from(review), *column_notices(rows.columns, self.saved.zone_trust)]
        radii = radii_table(tally, self.saved)
        notices += datum_notices(rows, self.saved.overlays, radii)
        checked = check_apply(self.saved, tally, radii, self.gates)
        contradicted, on_zones = contradiction(tally.zones, float(self.saved.overlays.zone_error))
        fitted = replace(self.saved, withdrawn=checked.withdrawn, contradicted=tuple(contradicted))
        return Summary(
            job="apply",
            source=rows.source,
            saved=self.saved,
            fitted=fitted,
            tally=tally,
            radii=radii_after(radii, tally, self.saved, fitted),
            points=points,
            notices=(*notices, *self.saved.overlays.notices, *checked.notices),
            failures=(*checked.failures, *on_zones),
            calibration_files=self.calibration_files,
        )
