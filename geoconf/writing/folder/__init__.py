"""Writing an output folder atomically: all of a run's files are replaced, or none.

Files that the user added or edited are replaced only with `--overwrite`, and the run's inputs
never.
"""

import math
import shutil
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import filelock
import polars as pl

from geoconf import progress
from geoconf.errors import GeoconfError
from geoconf.paths import user_path
from geoconf.writing.folder import manifest
from geoconf.writing.folder.overwrite_protection import Replacing
from geoconf.writing.folder.rollback import Swap

WRITING_THREADS = 4

Writer = Callable[[Path], object]
# By the name of the file that each one writes.
Writers = dict[str, Writer]


@dataclass(frozen=True)
class Folder:
    """The output folder of one job, with the rules for what may be replaced in it."""

    path: Path
    # An audit, a sweep and a comparison can share a folder; each keeps a manifest of its own files.
    job: str
    overwrite: bool
    inputs: Collection[Path]
    # `apply` writes under an audit's names, but cannot make its findings or its calibration again.
    spares_audit: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", user_path(self.path))

    @classmethod
    def of_run(cls, path: Path, job: str, overwrite: bool, inputs: Collection[Path]) -> Self:
        """Return the folder for an audit or an apply. They write the same files, and so share a
        manifest.
        """
        return cls(path, "audit", overwrite, inputs, spares_audit=job == "apply")

    def check(self) -> None:
        """Raise `GeoconfError` before any long work if this run may not replace the folder's
        earlier run.
        """
        self._replaced_by([], edits_since=math.inf)

    def publish(self, writers: Writers) -> None:
        """Write these files, several at a time, in place of the job's earlier ones."""
        digests: dict[str, str] = {}
        with self.staging(writers, digests) as stage:
            _write_all(writers, stage, digests)

    @contextmanager
    def staging(self, expected: Collection[str], digests: Mapping[str, str] = {}) -> Iterator[Path]:
        """Yield a temporary folder to write in. If the block succeeds, its files replace the
        earlier run's.

        `expected` names files that will be written, so that a conflict is refused before any work.
        `digests` may be filled meanwhile with checksums that need not be computed again.
        """
        swap = Swap(self.path)
        with self._locked(swap) as started:
            if not self.overwrite:
                swap.refuse_undoing_edits()
            swap.undo()
            try:
                self._replaced_by(expected, edits_since=-math.inf)
                swap.stage.mkdir()
                # In full, so that no writer takes a name such as `zip:out` for a URL.
                yield swap.stage.absolute()
                self._commit(swap, started, digests)
            finally:
                swap.undo()
                shutil.rmtree(swap.work, ignore_errors=True)

    @contextmanager
    def _locked(self, swap: Swap) -> Iterator[float]:
        """Lock the folder against other runs, and turn write errors into `GeoconfError`.

        Yields the time at which the lock was taken, by the file system's clock.
        """
        is_new = not self.path.exists()
        if not is_new and not self.path.is_dir():
            raise GeoconfError(f"{self.path} is a file, not a folder. Choose another --out.")
        lock = swap.work / "lock"
        try:
            swap.work.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(lock, timeout=0):
                lock.touch()
                yield lock.stat().st_mtime
        except filelock.Timeout as error:
            raise GeoconfError(
                f"Another run is writing to {self.path}. Wait, or choose another --out."
            ) from error
        except (OSError, pl.exceptions.ComputeError) as error:
            raise self._write_failure(error, swap) from error
        finally:
            # Windows keeps the folder for as long as its lock is open.
            with suppress(OSError):
                swap.work.rmdir()
            if is_new:
                # It goes only if it is still empty.
                with suppress(OSError):
                    self.path.rmdir()

    def _write_failure(self, error: Exception, swap: Swap) -> GeoconfError:
        cause = getattr(error, "strerror", None) or error
        earlier = swap.describe_earlier_output()
        if isinstance(error, PermissionError) and error.filename2:
            # Windows renames no file that a program has open.
            return GeoconfError(
                f"Cannot replace {Path(error.filename).name} in {self.path}: {cause}. {earlier} "
                "Close it in QGIS or whichever program has it open, check its permissions, or choose another --out."
            )
        return GeoconfError(
            f"Cannot write to {self.path}: {cause}. {earlier} "
            "Check the disk's free space and the folder's permissions, or choose another --out."
        )

    def _replaced_by(self, new: Collection[str], edits_since: float) -> list[str]:
        """Return the existing files that the `new` ones would replace or make stale. Raises
        `GeoconfError` if one must be kept.
        """
        replacing = Replacing(self.path, manifest.read(self.path, self.job), new)
        replacing.refuse_inputs(self.inputs)
        replacing.refuse_folders()
        if not self.overwrite:
            if self.spares_audit:
                replacing.refuse_audit()
            replacing.refuse_others_work(edits_since)
        return replacing.files + replacing.sidecars

    def _commit(self, swap: Swap, started: float, digests: Mapping[str, str]) -> None:
        new = swap.staged()
        manifest.write(swap.stage, self.job, new, digests)
        # Files that are older than this run were checked before it wrote anything.
        old = self._replaced_by(new, edits_since=started)
        listing = manifest.name_for(self.job)
        if (self.path / listing).exists():
            old.append(listing)
        swap.commit(old, [*new, listing])


def text_file(text: Callable[[], str]) -> Writer:
    """Return a writer that calls `text` and saves the result as UTF-8."""

    def write(path: Path) -> None:
        path.write_bytes(text().encode(errors="replace"))

    return write


def _write_all(writers: Writers, stage: Path, digests: dict[str, str]) -> None:
    """Run the writers in a thread pool, and record each file's checksum in `digests`. The first
    failure cancels the rest.
    """

    def write(name: str) -> None:
        progress.report(f"Writing {name}")
        writers[name](stage / name)
        digests[name] = manifest.digest_of(stage / name)

    stop = threading.Event()
    with progress.watched(cancel=stop), progress.thread_pool(WRITING_THREADS) as pool:
        try:
            tasks = [pool.submit(write, name) for name in writers]
            pending = set(tasks)
            while pending:
                # Polars's signal handler restarts a wait that has no timeout, and Ctrl-C would go unheard.
                done, pending = wait(pending, timeout=0.1, return_when=FIRST_EXCEPTION)
                for task in done:
                    task.result()
        finally:
            stop.set()
