"""Turning what geoconf prints into Processing's progress bar and log."""

from __future__ import annotations

import re
from collections.abc import Mapping

from qgis.core import QgsProcessingFeedback

PROGRESS = "progress: "
FAILED = "FAILED: "
NOTE = "Note: "
# From here on, `sample` prints commands that name the temporary copy of a layer.
FOR_A_TERMINAL = "In QGIS, open "
AFTER_SAMPLE = (
    "Hide the layer of pins, and label to_label with its action Label. "
    "Then run Audit on the same input, with to_label as True points."
)
# geoconf names its steps, and cannot know how long each will take.
PERCENT_AT = {"Reading": 10, "Unpacking": 10, "Writing": 70}
PERCENT_BETWEEN = 40
# A note or failure goes on in the indented lines below it.
PASSAGE = re.compile(rf"^(?:(?:{FAILED}|{NOTE}).*(?:\n +.*)*|.+)", re.MULTILINE)
COMPLAINT = re.compile(r"^geoconf( [a-z]+)?: .*", re.MULTILINE | re.DOTALL)


class Log:
    """Collects geoconf's output, and shows progress lines at once. `names` maps each temporary
    copy's path to its layer's name.
    """

    def __init__(self, feedback: QgsProcessingFeedback, names: Mapping[str, str]) -> None:
        self._feedback = feedback
        self._names = names
        self._lines: list[str] = []

    def take(self, line: str) -> None:
        """Handle one line of geoconf's output."""
        for path, name in self._names.items():
            line = line.replace(path, name)
        if line.startswith(PROGRESS):
            self._show_step(line[len(PROGRESS) :])
        else:
            self._lines.append(line)

    @property
    def failures(self) -> list[str]:
        """The gates and checks that failed."""
        failed = [each for each in self._passages() if each.startswith(FAILED)]
        return [_unwrapped(each[len(FAILED) :]) for each in failed]

    def mentions(self, file_name: str) -> bool:
        """Whether geoconf said that it wrote this file."""
        return any(line.startswith("Wrote ") and file_name in line for line in self._lines)

    def complaint(self, status: int) -> str:
        """Why a run gave no result, in geoconf's own words."""
        text = "\n".join(self._lines)
        own = COMPLAINT.search(text)
        if own:
            return own.group()
        return f"geoconf ended with status {status}.\n{text}"

    def show_report(self) -> None:
        """The report, with its notes as warnings and its failures last, as errors."""
        for passage in self._passages():
            if passage.startswith(NOTE):
                self._feedback.pushWarning(_unwrapped(passage))
            elif passage.startswith(FOR_A_TERMINAL):
                self._feedback.pushInfo(AFTER_SAMPLE)
                break
            elif not passage.startswith(FAILED):
                self._feedback.pushConsoleInfo(_aligned(passage))
        for failure in self.failures:
            self._feedback.reportError(FAILED + failure)

    def _passages(self) -> list[str]:
        return PASSAGE.findall("\n".join(self._lines))

    def _show_step(self, step: str) -> None:
        percent = PERCENT_AT.get(step.partition(" ")[0], PERCENT_BETWEEN)
        self._feedback.setProgressText(step)
        self._feedback.setProgress(max(percent, self._feedback.progress()))


def _unwrapped(passage: str) -> str:
    return " ".join(passage.split())


def _aligned(line: str) -> str:
    """The log is HTML, which would close the gaps between a table's columns."""
    return line.replace("  ", "\N{NO-BREAK SPACE}\N{NO-BREAK SPACE}")
