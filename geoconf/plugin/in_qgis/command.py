"""Finding the geoconf command, and running it apart from QGIS."""

from __future__ import annotations

import os
import queue
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsProcessingException, QgsProcessingFeedback

from .log import Log

SETTING = "GEOCONF_COMMAND"
SETTING_LABEL = "Path of the geoconf command"
WHERE_TO_SET = f"Settings > Options > Processing > Providers > geoconf > {SETTING_LABEL}"
# Windows would run a .bat or .cmd file through its shell.
SUFFIX = ".exe" if os.name == "nt" else ""
# These would make geoconf load QGIS's Python, libraries or grids in place of its own.
QGIS_VARIABLES = (
    "PYTHON", "__PYVENV", "GDAL_", "OGR_", "CPL_", "GEOTIFF_", "PROJ_", "QGIS_", "QT_", "OSGEO4W_",
    "LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_",
)  # fmt: skip
POLL_SECONDS = 0.1
CLEANING_SECONDS = 10


def find() -> str:
    """The command that the setting names, or else the one on the path."""
    chosen: str | None = ProcessingConfig.getSetting(SETTING)
    if chosen:
        found = shutil.which(os.path.expanduser(chosen))  # noqa: PTH111
        problem = f"{chosen} is not a program"
    else:
        # pipx and uv install there, and a QGIS started from an icon does not have it on its path.
        folders = [*os.get_exec_path(), str(Path.home() / ".local" / "bin")]
        found = shutil.which(f"geoconf{SUFFIX}", path=os.pathsep.join(folders))
        problem = "The geoconf command was not found"
    if found and found.lower().endswith(SUFFIX):
        return found
    raise QgsProcessingException(
        f"{problem}. Install geoconf outside QGIS, with Python 3.11 or later: run `pipx install .` in its "
        f"source folder, or `pip install .` in a virtual environment. Then give its path in {WHERE_TO_SET}."
    )


def run(words: list[str], log: Log, feedback: QgsProcessingFeedback) -> int:
    """Run to the end, or until cancelled, and return the exit status."""
    process = _start(words)
    try:
        for line in _lines(process, feedback):
            log.take(line)
    finally:
        _end(process)
    return process.returncode


def _start(words: list[str]) -> subprocess.Popen[str]:
    try:
        return subprocess.Popen(
            words,
            env=_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, ValueError) as error:
        raise QgsProcessingException(
            f"{words[0]} could not be started ({error}). Check {WHERE_TO_SET}."
        ) from error


def _environment() -> dict[str, str]:
    kept = {name: text for name, text in os.environ.items() if not name.startswith(QGIS_VARIABLES)}
    qgis_root = os.environ.get("OSGEO4W_ROOT")
    if qgis_root:
        folders = [each for each in os.get_exec_path() if Path(qgis_root) not in Path(each).parents]
        kept["PATH"] = os.pathsep.join(folders)
    return {**kept, "PYTHONIOENCODING": "utf-8", "GEOCONF_PROGRESS": "1"}


def _lines(process: subprocess.Popen[str], feedback: QgsProcessingFeedback) -> Iterator[str]:
    """Yield the process's output lines until it ends or is cancelled. A thread reads them, so that
    Cancel works while it is silent.
    """
    lines: queue.Queue[str | None] = queue.Queue()
    threading.Thread(target=_pump, args=(process.stdout, lines), daemon=True).start()
    while not feedback.isCanceled():
        try:
            line = lines.get(timeout=POLL_SECONDS)
        except queue.Empty:
            continue
        if line is None:
            process.wait()
            return
        yield line


def _pump(stream: IO[str], lines: queue.Queue[str | None]) -> None:
    with stream:
        for line in stream:
            lines.put(line.rstrip("\n"))
    lines.put(None)


def _end(process: subprocess.Popen[str]) -> None:
    """Ask the process to stop, so that it removes its half-written files, and kill it if it does
    not. It may have ended already.
    """
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(CLEANING_SECONDS)
    process.kill()
    process.wait()
