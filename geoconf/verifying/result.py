"""What `verify` returns."""

from dataclasses import dataclass
from typing import Any

from geoconf.units import counted


@dataclass(frozen=True, repr=False)
class Verification:
    """The formats that were `checked`, what was wrong with them, and what was `left_out`."""

    checked: tuple[str, ...]
    n_rows: int
    _failures: tuple[str, ...]
    left_out: tuple[str, ...] = ()

    @property
    def failures(self) -> list[str]:
        """A sentence for each fault; empty if all is well."""
        return list(self._failures)

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "job": "verify",
            "passed": not self.failures,
            "checked": list(self.checked),
            "failures": list(self.failures),
            "left_out": list(self.left_out),
        }

    def __repr__(self) -> str:
        notes = [f"Left out: {sentence}" for sentence in self.left_out]
        return "\n".join([self._verdict(), *notes])

    def _verdict(self) -> str:
        if self.failures:
            return "\n".join(f"FAILED: {failure}" for failure in self.failures)
        return (
            f"Verified {' and '.join(self.checked)}: {counted(self.n_rows)} accounted for, every polygon valid and "
            "as wide as its radius, and every covered row inside its own."
        )
