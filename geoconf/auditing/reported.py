"""The summary, notes and failures of a result, whether it was made on one machine or on a cluster."""

from dataclasses import dataclass
from typing import Any

from geoconf.auditing.summary import Summary
from geoconf.model.printed import Printed
from geoconf.model.report import Report


@dataclass(frozen=True, repr=False, eq=False)
class Reported(Printed):
    """The part of a result that needs no rows."""

    _summary: Summary

    @property
    def _report(self) -> Report:  # type: ignore[override]
        """The printed report. It is a property because it has to wait for the search for findings."""
        return self._summary.report

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return self._summary.document()

    @property
    def notices(self) -> list[str]:
        """The notes: things that deserve a look, but do not fail the run."""
        return list(map(str, self._summary.notices))

    @property
    def failures(self) -> list[str]:
        """The gates and checks that failed. They are listed here, never raised."""
        return list(map(str, self._summary.failures))


@dataclass(frozen=True, repr=False, eq=False)
class ClusterResult(Reported):
    """What `apply_on_cluster` returns. Its layers are on disk."""

    _map_columns: tuple[str, ...]

    def disclosure(self) -> list[str]:
        """What summary.md withholds, as sentences."""
        return self._summary.withheld(self._map_columns)
