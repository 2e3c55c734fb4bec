"""Overwrite protection: which files a run would replace, and the checks that refuse to lose the
user's work.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from geoconf.errors import GeoconfError, listed
from geoconf.paths import user_path
from geoconf.writing.folder.manifest import matches

# Every audit writes it, and no apply does.
AUDIT_ONLY = "findings.csv"
# SQLite's index of its log, which holds no edits itself.
SHARED_MEMORY = "-shm"
SQLITE_SIDECARS = ("-wal", SHARED_MEMORY, "-journal")


@dataclass(frozen=True)
class Replacing:
    """The replacement of a folder's earlier run, whose manifest is `written`, by the files named in
    `new`.
    """

    folder: Path
    written: Mapping[str, str]
    new: Collection[str]

    @property
    def files(self) -> list[str]:
        """The present files that the new ones would replace or leave stale."""
        names = dict.fromkeys([*self.new, *self.written])
        return self._present(names)

    @property
    def sidecars(self) -> list[str]:
        """SQLite's journal and log files beside those files. If they stayed, SQLite would replay
        them into the new GeoPackage.
        """
        names = [name + ending for name, ending in product(self.files, SQLITE_SIDECARS)]
        return self._present(names)

    def refuse_inputs(self, inputs: Collection[Path]) -> None:
        """Raise `GeoconfError` if a file to be replaced is one of this run's inputs."""
        needed = {user_path(path).resolve() for path in inputs}
        for name in self.files:
            path = self.folder / name
            if path.resolve() in needed:
                raise GeoconfError(
                    f"{path} is an input of this run, and writing here would replace it. Choose another --out."
                )

    def refuse_folders(self) -> None:
        """Raise `GeoconfError` if a folder has the name of a file to be written."""
        for name in self.files:
            path = self.folder / name
            if path.is_dir():
                raise GeoconfError(f"{path} is a folder. Move it, or choose another --out.")

    def refuse_audit(self) -> None:
        """Refuse if the earlier run was an audit, and any of its files is left."""
        if AUDIT_ONLY in self.written and self._present(self.written):
            raise GeoconfError(
                f"{self.folder} holds an audit, and `apply` would delete its findings and replace its calibration. "
                "Choose another --out, or pass --overwrite to replace it."
            )

    def refuse_others_work(self, edits_since: float) -> None:
        """Raise `GeoconfError` if a file to be replaced is not geoconf's, was edited, or has
        unsaved edits.

        Checksums are compared only for files modified at or after the time `edits_since`.
        """
        unsaved = [name for name in self.sidecars if self._holds_edits(name)]
        refuse_any(self.folder, unsaved, "holds edits from a program that has the GeoPackage open")
        foreign = [name for name in self.files if name not in self.written]
        refuse_any(self.folder, foreign, "was not written by geoconf")
        edited = [name for name in self.files if self._is_edited(name, edits_since)]
        refuse_any(self.folder, edited, "has been edited since geoconf wrote it")

    def _present(self, names: Collection[str]) -> list[str]:
        return [name for name in names if (self.folder / name).exists()]

    def _holds_edits(self, sidecar: str) -> bool:
        if sidecar.endswith(SHARED_MEMORY):
            return False
        return (self.folder / sidecar).stat().st_size > 0

    def _is_edited(self, name: str, since: float) -> bool:
        path = self.folder / name
        if path.stat().st_mtime < since:
            return False
        return not matches(path, self.written[name])


def refuse_any(folder: Path, names: list[str], why: str) -> None:
    """Raise `GeoconfError` if `names` is not empty. The message is the first file's path followed
    by `why`.
    """
    if not names:
        return
    first, *others = names
    if others:
        why += f" (likewise {listed(others, 5)})"
    raise GeoconfError(
        f"{folder / first} {why}. Move it, choose another --out, or pass --overwrite to replace it."
    )
