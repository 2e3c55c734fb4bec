"""`apply` over Parquet parts on a Dask cluster, with the same batch function as on one machine."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import polars as pl

from geoconf import progress
from geoconf.errors import GeoconfError, optional_module
from geoconf.export.folder import Folder
from geoconf.export.formats import geoparquet
from geoconf.inputs.read import Part, Review, Rows
from geoconf.layers import centers, spool
from geoconf.layers.judged import Judged, circles_layer
from geoconf.layers.layer import Layer
from geoconf.layers.tally import Tally
from geoconf.options import Gates, Names, names_of
from geoconf.results.summary import Summary
from geoconf.table.input_columns import InputColumns
from geoconf.table.spelling import Spellings

if TYPE_CHECKING:
    from geoconf.jobs.apply import Calibration

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class _Job:
    """What every task needs. Tasks can be run again: each file appears whole, under a fixed name."""

    calibration: "Calibration"
    columns: InputColumns
    spellings: Spellings
    stage: Path
    scratch: Path

    def apply_part(self, number: int, part: Part) -> tuple[Tally, Review, int]:
        reviews = []

        def batches() -> Iterator[pl.DataFrame]:
            for batch in part.batches():
                reviews.append(batch.review)
                yield self.calibration.judge_batch(batch.rows, self.columns, self.spellings)

        judged = Judged.gather(batches(), self.calibration, self.columns)
        for layer in judged.row_layers():
            self._write(layer, number)
        own = pl.concat(judged.centers())
        self._atomically(self._centers_path(number), lambda path: spool.stored(own, path, searchable=True))
        return judged.tally, sum(reviews, Review()), len(own)

    def draw_circles(self, number: int, ids: tuple[int, int], n_parts: int) -> None:
        partial = [pl.scan_parquet(self._centers_path(part), glob=False) for part in range(n_parts)]
        merged = centers.merged_range(partial, ids)
        self._write(circles_layer(lambda: [merged], self.calibration), number)

    def _centers_path(self, number: int) -> Path:
        return self.scratch / f"centers-{number}"

    def _write(self, layer: Layer, number: int) -> None:
        target = self.stage / layer.name / f"part-{number:05}.parquet"
        self._atomically(target, lambda path: geoparquet.write(layer, self.calibration.metadata, path))

    def _atomically(self, target: Path, write: Callable[[Path], object]) -> None:
        if not self.scratch.is_dir():
            raise GeoconfError("A Dask worker cannot see the output folder. Put --out on a file system they all share.")
        draft = self.scratch / uuid.uuid4().hex
        write(draft)
        target.parent.mkdir(exist_ok=True)
        draft.replace(target)


def run(
    calibration: "Calibration",
    rows: Rows,
    scheduler: str,
    out: Path,
    gates: Gates,
    overwrite: bool = False,
    map_columns: Names = (),
) -> Summary:
    parts = rows.parts()
    folder = Folder.of_run(out.resolve(), "apply", overwrite, [*rows.source.paths, *calibration.paths])
    folder.check()
    shown = names_of(map_columns)
    for name in shown:
        rows.columns.find(name, "--map-columns")
    with _client(scheduler) as client, folder.staging(["radii.csv", "calibration.json"]) as stage:
        with TemporaryDirectory(dir=stage.parent) as scratch:
            job = _Job(
                calibration,
                rows.columns,
                calibration.spellings(rows),
                stage,
                Path(scratch),
            )
            tasks = list(enumerate(parts))
            tallies, reviews, n_centers = zip(*_gathered(client, job.apply_part, tasks, "rows"), strict=True)
            summary = calibration.summarise(rows, reduce(add, reviews), reduce(add, tallies), gates)
            job = replace(job, calibration=replace(calibration, withdrawn=summary.fitted.withdrawn))
            ranges = enumerate(centers.id_ranges(sum(n_centers)))
            _gathered(client, job.draw_circles, [(*each, len(parts)) for each in ranges], "circles")
        for name, write in summary.writers(shown).items():
            write(stage / name)
    return summary


@contextmanager
def _client(scheduler: str) -> Iterator[Any]:
    distributed = optional_module("distributed", "dask")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GeoconfError(
            f"No Dask scheduler answers at {scheduler}. Check the address, like tcp://HOST:8786."
        ) from error
    with client:
        try:
            yield client
        except distributed.KilledWorker as error:
            raise GeoconfError(
                "One part killed every Dask worker that tried it. Give the workers more memory, or the input "
                "smaller row groups."
            ) from error


def _gathered(client: Any, function: Callable[..., Any], tasks: list[tuple[Any, ...]], what: str) -> list[Any]:
    """Results are fetched as they come, so a worker that dies later takes none with it."""
    distributed = optional_module("distributed", "dask")
    futures = {client.submit(function, *task, pure=False): at for at, task in enumerate(tasks)}
    results: dict[int, Any] = {}
    progress.report(f"Waiting for the cluster to write {what}")
    try:
        for future, result in distributed.as_completed(futures, with_results=True, loop=client.loop):
            results[futures.pop(future)] = result
            progress.report(f"Writing {what}: {len(results):,} of {len(tasks):,} parts")
    finally:
        client.cancel(list(futures))
    return [results[at] for at in range(len(tasks))]
