"""`apply` over Parquet parts on a Dask cluster, with the same batch function as on one machine."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add, call
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import polars as pl

from geoconf import progress
from geoconf.auditing.applying import Judge, Run
from geoconf.auditing.layers import centers, spool
from geoconf.auditing.layers.judged import circles_layer
from geoconf.auditing.saved import metadata_of
from geoconf.auditing.summary import Summary
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.tally import Tally
from geoconf.errors import GeoconfError, optional_module
from geoconf.model.layer import Layer
from geoconf.model.number_types import NumberEvidence
from geoconf.reading.read import Part, Review, Rows
from geoconf.sharing.threshold import merged
from geoconf.writing.folder import Folder
from geoconf.writing.formats import geoparquet

CONNECT_SECONDS = 10
POLL_SECONDS = 0.02


def apply(
    run: Run, rows: Rows, scheduler: str, folder: Folder, map_columns: Sequence[str]
) -> Summary:
    """Write the layers to `folder` from the cluster at `scheduler`, and the summaries from here."""
    parts = rows.parts()
    folder.check()
    for name in map_columns:
        rows.columns.find(name, "--map-columns")
    with (
        _client(scheduler) as client,
        folder.staging(["radii.csv", "calibration.json"]) as stage,
        TemporaryDirectory(dir=stage.parent) as scratch,
    ):
        tasks = _Tasks(run.judge_of(rows), stage, Path(scratch))
        written = _map(client, tasks.write_rows, parts, "rows")
        tallies, reviews, points, n_centers, evidence = zip(*written, strict=True)
        summary = run.summarise(rows, reduce(add, reviews), reduce(add, tallies), merged(points))
        numbers = reduce(add, evidence)
        newly_doubted = summary.fitted.doubted_locales - run.saved.doubted_locales
        types_differ = any(own.types != numbers.types for own in evidence)
        if newly_doubted or types_differ:
            # Some parts were written on less knowledge than all the rows give.
            rewrite = partial(tasks.write_rows, checked=summary.fitted, numbers=numbers)
            _map(client, rewrite, parts, "rows again")
        # Circles come last: they say which guarantees are withdrawn, and that takes every row to know.
        write_circles = partial(tasks.write_circles, fitted=summary.fitted, n_parts=len(parts))
        _map(client, write_circles, centers.id_ranges(sum(n_centers)), "circles")
        for name, write in summary.writers(map_columns).items():
            write(stage / name)
    return summary


class _Written(NamedTuple):
    tally: Tally
    review: Review
    points: pl.DataFrame
    n_centers: int
    numbers: NumberEvidence


@dataclass(frozen=True)
class _Tasks:
    """What workers do. A task can be run again: each file appears whole, under a fixed name."""

    judge: Judge
    stage: Path
    scratch: Path

    def write_rows(
        self,
        number: int,
        part: Part,
        checked: Fitted | None = None,
        numbers: NumberEvidence | None = None,
    ) -> _Written:
        """Write one part of each row layer, and set its centres aside."""
        judged, review, points = self.judge.gather(part.batches())
        judged = replace(judged, numbers=numbers or judged.numbers)
        for layer in judged.under(checked or self.judge.fitted).row_layers():
            self._write(layer, number)
        own_centers = pl.concat(judged.centers())
        store = partial(spool.stored, own_centers, searchable=True)
        self._atomically(self._centers_path(number), store)
        return _Written(judged.tally, review, points, len(own_centers), judged.numbers)

    def write_circles(
        self, number: int, ids: tuple[int, int], fitted: Fitted, n_parts: int
    ) -> None:
        """Write the circles of one range of centre ids, from all the parts."""
        paths = map(self._centers_path, range(n_parts))
        set_aside = [pl.scan_parquet(path, glob=False) for path in paths]
        circles = centers.merged_range(set_aside, ids)
        self._write(circles_layer(lambda: [circles], fitted), number)

    def _centers_path(self, number: int) -> Path:
        return self.scratch / f"centers-{number}"

    def _write(self, layer: Layer, number: int) -> None:
        target = self.stage / layer.name / f"part-{number:05}.parquet"
        metadata = metadata_of(self.judge.fitted)
        self._atomically(target, partial(geoparquet.write, layer, metadata))

    def _atomically(self, target: Path, write: Callable[[Path], object]) -> None:
        if not self.scratch.is_dir():
            raise GeoconfError(
                "A Dask worker cannot see the output folder. Put --out on a file system they all share."
            )
        draft = self.scratch / uuid.uuid4().hex
        write(draft)
        target.parent.mkdir(exist_ok=True)
        draft.replace(target)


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


def _map(client: Any, task: Callable[..., Any], items: Sequence[Any], what: str) -> list[Any]:
    """`task(number, item)` for each item, in order."""
    # The task may hold polygons, so it travels once. Unlike scattered data, a result outlives a dead worker.
    shared = client.submit(_itself, task, pure=False)
    pending = {}
    for number, item in enumerate(items):
        future = client.submit(call, shared, number, item, pure=False)
        pending[future] = number
    results = {}
    try:
        progress.report(f"Waiting for the cluster to write {what}")
        for future, result in _as_finished(client, list(pending)):
            number = pending.pop(future)
            results[number] = result
            progress.report(f"Writing {what}: {len(results):,} of {len(items):,} parts")
    finally:
        client.cancel(list(pending))
    return [results[number] for number in sorted(results)]


def _itself(task: Callable[..., Any]) -> Callable[..., Any]:
    return task


def _as_finished(client: Any, futures: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Results are fetched as they come, so a worker that dies later takes none with it."""
    distributed = optional_module("distributed", "dask")
    finished = distributed.as_completed(futures, with_results=True, loop=client.loop)
    for _ in futures:
        # Not a blocking wait, which could not be cancelled while the cluster has no free worker.
        while not finished.has_ready():
            progress.checkpoint()
            time.sleep(POLL_SECONDS)
        yield next(finished)
