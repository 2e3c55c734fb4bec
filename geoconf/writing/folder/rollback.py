"""Swapping staged files with the earlier run's, as a journalled transaction of renames.

A plan of the renames is saved first. Every old file is then moved out before any new one moves in,
so two runs' files never mix. Deleting the plan commits the swap. A run that finds a plan rolls that
swap back.
"""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from geoconf.writing.folder.manifest import stays_inside
from geoconf.writing.folder.overwrite_protection import refuse_any

WORK = ".geoconf-work"


@dataclass(frozen=True)
class Swap:
    """The swap in one output folder. Its state is all on disk, so it can be rolled back after the
    process is killed.
    """

    folder: Path

    @property
    def work(self) -> Path:
        """The hidden folder that holds all of that state."""
        return self.folder / WORK

    @property
    def stage(self) -> Path:
        """Where the new files are written."""
        return self.work / "new"

    @property
    def is_cut_short(self) -> bool:
        """Whether renames were begun, and neither finished nor undone."""
        try:
            return self._plan.exists()
        except PermissionError:
            return False

    def describe_earlier_output(self) -> str:
        """Return a sentence that tells the user where the earlier output is, after a run stopped
        before it committed.
        """
        if self.is_cut_short:
            return f"Some earlier output is set aside in {self.work}, and the next run here puts it back."
        return "Any earlier output is untouched."

    def staged(self) -> list[str]:
        """The new files' names."""
        files = [path for path in self.stage.rglob("*") if path.is_file()]
        return sorted(path.relative_to(self.stage).as_posix() for path in files)

    def commit(self, old: list[str], new: list[str]) -> None:
        """Set the `old` files aside, and move the `new` ones in."""
        draft = self.work / "plan.part"
        draft.write_text(json.dumps({"old": old, "new": new}))
        draft.rename(self._plan)
        for name in old:
            _move(name, self.folder, self._aside)
        for name in new:
            _move(name, self.stage, self.folder)
        self._plan.unlink()
        self._remove_emptied_folders(old)

    def refuse_undoing_edits(self) -> None:
        """Refuse if `undo` would lose a file that someone saved after the swap was cut short."""
        if not self.is_cut_short:
            return
        begun = self._plan.stat().st_mtime
        edited = []
        for name in sorted({*self._arrived(), *self._departed()}):
            path = self.folder / name
            if path.exists() and path.stat().st_mtime > begun:
                edited.append(name)
        refuse_any(self.folder, edited, "has been edited since a run was cut short here")

    def undo(self) -> None:
        """Roll back any unfinished swap, and delete the staged and set-aside files. It is safe to
        interrupt and to repeat.
        """
        if self.is_cut_short:
            for name in self._arrived():
                self._take_back(name)
            for name in self._departed():
                _move(name, self._aside, self.folder)
            self._plan.unlink()
        shutil.rmtree(self.stage, ignore_errors=True)
        shutil.rmtree(self._aside, ignore_errors=True)

    @property
    def _aside(self) -> Path:
        return self.work / "old"

    @property
    def _plan(self) -> Path:
        return self.work / "plan"

    def _planned(self, side: str) -> list[str]:
        plan = json.loads(self._plan.read_bytes())
        return [name for name in plan[side] if stays_inside(self.folder, name)]

    def _arrived(self) -> list[str]:
        return [name for name in self._planned("new") if not (self.stage / name).exists()]

    def _departed(self) -> list[str]:
        return [name for name in self._planned("old") if (self._aside / name).exists()]

    def _take_back(self, name: str) -> None:
        try:
            _move(name, self.folder, self.stage)
        except FileNotFoundError:
            # Someone deleted it. Without a stand-in, a second undo would take the restored file for the new one.
            (self.stage / name).touch()

    def _remove_emptied_folders(self, old: list[str]) -> None:
        for name in old:
            with suppress(OSError):
                (self.folder / name).parent.rmdir()


def _move(name: str, source: Path, target: Path) -> None:
    destination = target / name
    destination.parent.mkdir(parents=True, exist_ok=True)
    (source / name).replace(destination)
