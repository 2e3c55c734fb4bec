"""Saved radii, put on new rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import polars as pl

from geoconf.calibration import storage
from geoconf.calibration.fitted import Fitted
from geoconf.errors import GeoconfError
from geoconf.inputs.containers.table import ahead
from geoconf.inputs.read import Review, Rows, as_rows
from geoconf.jobs import checks
from geoconf.layers.judged import Judged
from geoconf.layers.tally import Tally
from geoconf.options import Gates, PathLike
from geoconf.results.result import Result
from geoconf.results.summary import Summary
from geoconf.table.fields import UNKNOWN
from geoconf.table.input_columns import InputColumns
from geoconf.table.spelling import Spellings
from geoconf.units import Share


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Fitted):
    """The radii of one version of one resolver."""

    # The file that it came from, which is never written over.
    paths: list[Path] = field(default_factory=list)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """From a calibration.json, or from the folder that holds it."""
        file = Path(path) / storage.FILE_NAME if Path(path).is_dir() else Path(path)
        loaded = storage.load(cls, file)
        loaded.paths.append(file)
        return loaded

    def save(self, path: PathLike) -> None:
        Path(path).write_bytes(storage.to_json(self).encode())

    def __repr__(self) -> str:
        return f"<geoconf.Calibration of {self.groups['locale'].n_unique()} locales, {self.guarantee_text()}>"

    def apply(
        self,
        rows: Any,
        *,
        model_version: str | None = None,
        max_radius: str | float | None = None,
        max_abstention: Share | None = None,
    ) -> Result:
        """Put the radii on `rows`: what `read` returns, or anything that it reads. Memory stays flat."""
        gates = Gates.parse(max_radius, max_abstention)
        self.require_version(model_version)
        rows = as_rows(rows)
        spellings = self.spellings(rows)
        reviews = []

        def batches() -> Iterator[pl.DataFrame]:
            for batch in rows.batches():
                reviews.append(batch.review)
                yield self.judge_batch(batch.rows, rows.columns, spellings)

        judged = Judged.gather(ahead(batches()), self, rows.columns)
        summary = self.summarise(rows, sum(reviews, Review()), judged.tally, gates)
        return Result(replace(judged, fitted=summary.fitted), summary)

    def apply_on_cluster(self, rows: Any, scheduler: str, out: PathLike, **options: Any) -> Summary:
        """`apply` and `export` in one, over Parquet on a Dask cluster that shares a file system with this machine.

        Takes the options of `apply`, and `overwrite`. Returns what has a `summary` and `failures`.
        """
        from geoconf.jobs.cluster import run

        self.require_version(options.pop("model_version", None))
        gates = Gates.parse(options.pop("max_radius", None), options.pop("max_abstention", None))
        return run(self, as_rows(rows), scheduler, Path(out), gates, **options)

    @property
    def metadata(self) -> dict[str, str]:
        """What every exported layer says of itself."""
        return {} if self.model_version is None else {"model_version": self.model_version}

    def require_version(self, model_version: str | None) -> None:
        if model_version is not None and str(model_version) != self.model_version:
            saved = "no stated version" if self.model_version is None else f"version {self.model_version}"
            raise GeoconfError(
                f"These radii were calibrated for {saved} of the resolver, not for version {model_version}, and "
                f"guarantee nothing for another. Audit that version, with --model-version {model_version}."
            )

    def spellings(self, rows: Rows) -> Spellings:
        return rows.spellings(known=self.groups["locale"].unique())

    def judge_batch(self, batch: pl.DataFrame, columns: InputColumns, spellings: Spellings) -> pl.DataFrame:
        return self.judge(batch.with_columns(spellings.unify(batch["locale"], UNKNOWN)), columns)

    def summarise(self, rows: Rows, review: Review, tally: Tally, gates: Gates) -> Summary:
        notices = rows.notices_from(review)
        checked = checks.check_apply(self, tally, gates)
        fitted = replace(self, withdrawn=checked.withdrawn)
        return Summary("apply", rows, self, fitted, tally, [*notices, *checked.notices], checked.failures)
