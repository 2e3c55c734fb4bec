"""Replacing a run's files all together, and only those that are geoconf's to replace."""

import json
import math
import shutil
import threading
import zlib
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import filelock
import polars as pl

from geoconf import progress
from geoconf.errors import GeoconfError, listed

WORK = ".geoconf-work"
# Every audit writes it, and no apply does.
AUDIT_ONLY = "findings.csv"
SQLITE_SIDECARS = ("-wal", "-shm", "-journal")

Writers = dict[str, Callable[[Path], object]]


@dataclass(frozen=True)
class Folder:
    path: Path
    # An audit, a sweep and a comparison can share a folder; each keeps a manifest of its own files.
    job: str
    overwrite: bool
    inputs: Collection[Path]
    # `apply` writes under an audit's names, but cannot make its findings or its calibration again.
    spares_audit: bool = False

    @classmethod
    def of_run(cls, path: Path, job: str, overwrite: bool, inputs: Collection[Path]) -> Self:
        """For an audit or an apply, which share a manifest."""
        return cls(path, "audit", overwrite, inputs, spares_audit=job == "apply")

    def check(self) -> None:
        """Refuse now, before any long work, what the folder's earlier run already rules out."""
        self._doomed([], changed_since=math.inf)

    def publish(self, writers: Writers) -> None:
        """Write these files, several at a time, in place of the job's earlier ones."""
        stop = threading.Event()
        with self.staging(writers) as stage, progress.watched(cancel=stop), progress.thread_pool(3) as pool:
            try:
                for done in as_completed([pool.submit(_write, name, writers[name], stage) for name in writers]):
                    done.result()
            finally:
                stop.set()

    @contextmanager
    def staging(self, expected: Collection[str]) -> Iterator[Path]:
        """A folder to write in. On success its files replace the earlier ones; else nothing changes."""
        work, created = self.path / WORK, not self.path.exists()
        if not created and not self.path.is_dir():
            raise GeoconfError(f"{self.path} is a file, not a folder. Choose another --out.")
        try:
            work.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(work / "lock", timeout=0):
                try:
                    self._recover()
                    (work / "lock").touch()
                    self._doomed(expected, changed_since=0)
                    (work / "new").mkdir()
                    yield work / "new"
                    self._commit()
                finally:
                    self._recover()
                    shutil.rmtree(work, ignore_errors=True)
        except filelock.Timeout as error:
            raise GeoconfError(f"Another run is writing to {self.path}. Wait, or choose another --out.") from error
        except (OSError, pl.exceptions.ComputeError) as error:
            raise GeoconfError(
                f"Cannot write to {self.path}: {getattr(error, 'strerror', None) or error}. Any earlier output is "
                "untouched. Check the disk's free space and the folder's permissions, or choose another --out."
            ) from error
        finally:
            with suppress(OSError):
                if created:
                    self.path.rmdir()

    @property
    def _manifest(self) -> str:
        return f".geoconf-{self.job}.json"

    def _written_before(self) -> dict[str, str]:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            files = json.loads((self.path / self._manifest).read_bytes())["files"]
            return {name: digest for name, digest in files.items() if _stays_inside(self.path, name)}
        return {}

    def _doomed(self, new: Collection[str], changed_since: float) -> list[str]:
        """The present files that these would replace or leave stale. Refuses any that must stay."""
        before = self._written_before()
        doomed = [name for name in dict.fromkeys([*new, *before]) if (self.path / name).exists()]
        inputs = {path.resolve() for path in self.inputs}
        if needed := [name for name in doomed if (self.path / name).resolve() in inputs]:
            raise GeoconfError(
                f"{self.path / needed[0]} is an input of this run, and writing here would replace it. "
                "Choose another --out."
            )
        if folders := [name for name in doomed if (self.path / name).is_dir()]:
            raise GeoconfError(f"{self.path / folders[0]} is a folder. Move it, or choose another --out.")
        sidecars = [name + end for name in doomed for end in SQLITE_SIDECARS if (self.path / (name + end)).exists()]
        if not self.overwrite:
            if self.spares_audit and AUDIT_ONLY in before and set(before) & set(doomed):
                raise GeoconfError(
                    f"{self.path} holds an audit, and `apply` would delete its findings and replace its calibration. "
                    "Choose another --out, or pass --overwrite to replace it."
                )
            if live := [name for name in sidecars if not name.endswith("-shm") and (self.path / name).stat().st_size]:
                raise self._refusal(live, "holds edits from a program that has the GeoPackage open")
            if foreign := [name for name in doomed if name not in before]:
                raise self._refusal(foreign, "was not written by geoconf")
            touched = (name for name in doomed if (self.path / name).stat().st_mtime >= changed_since)
            if edited := [name for name in touched if _digest(self.path / name) != before[name]]:
                raise self._refusal(edited, "has been edited since geoconf wrote it")
        return doomed + sidecars

    def _refusal(self, names: list[str], why: str) -> GeoconfError:
        others = f" (likewise {listed(names[1:], 5)})" if names[1:] else ""
        return GeoconfError(
            f"{self.path / names[0]} {why}{others}. Move it, choose another --out, or pass --overwrite to replace it."
        )

    def _commit(self) -> None:
        """Only renames are left by now, and the plan lets `_recover` undo them if they are cut short."""
        work = self.path / WORK
        new = sorted(path.relative_to(work / "new").as_posix() for path in (work / "new").rglob("*") if path.is_file())
        with ThreadPoolExecutor(2) as pool:
            digests = dict(zip(new, pool.map(_digest, (work / "new" / name for name in new)), strict=True))
        (work / "new" / self._manifest).write_text(json.dumps({"format_version": 1, "files": digests}, indent=1))
        old = (
            self._doomed(new, changed_since=(work / "lock").stat().st_mtime)
            + [self._manifest] * (self.path / self._manifest).exists()
        )
        new.append(self._manifest)
        (work / "plan.part").write_text(json.dumps({"old": old, "new": new}))
        (work / "plan.part").rename(work / "plan")
        for name in old:
            _move(self.path / name, work / "old" / name)
        for name in new:
            _move(work / "new" / name, self.path / name)
        (work / "plan").unlink()
        for folder in {(self.path / name).parent for name in old} - {self.path}:
            with suppress(OSError):
                folder.rmdir()

    def _recover(self) -> None:
        work = self.path / WORK
        if (work / "plan").exists():
            plan = json.loads((work / "plan").read_bytes())
            for name in plan["new"]:
                if _stays_inside(self.path, name) and not (work / "new" / name).exists():
                    _move(self.path / name, work / "new" / name)
            for name in plan["old"]:
                if _stays_inside(self.path, name) and (work / "old" / name).exists():
                    _move(work / "old" / name, self.path / name)
            (work / "plan").unlink()
        for part in ("new", "old"):
            shutil.rmtree(work / part, ignore_errors=True)


def text_file(text: Callable[[], str]) -> Callable[[Path], object]:
    return lambda path: path.write_bytes(text().encode(errors="replace"))


def _write(name: str, writer: Callable[[Path], object], stage: Path) -> None:
    progress.checkpoint()
    progress.report(f"Writing {name}")
    writer(stage / name)


def _stays_inside(folder: Path, name: str) -> bool:
    return (folder / name).parent.resolve().is_relative_to(folder.resolve())


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)


def _digest(path: Path) -> str:
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
        return f"{file.tell()}:{checksum:08x}"
