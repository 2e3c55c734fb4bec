"""Runs the checks of `geoconf.zones.consistency` on an output folder."""

from collections.abc import Iterator
from typing import Any

from geoconf.calibration.fitted import Fitted
from geoconf.verifying.faults import named
from geoconf.verifying.files import LayerFiles
from geoconf.zones.consistency import PLACED, inconsistencies


def find(files: LayerFiles, summary: dict[str, Any], fitted: Fitted) -> Iterator[str]:
    """Yield a clause for each kind of fault. `summary` is the content of summary.json."""
    if fitted.zone_trust is None:
        return
    placed = files.table("placed", PLACED)
    for fault, names in inconsistencies(placed, summary["zones"]["classes"], files.folder).items():
        yield from named(fault, names)
