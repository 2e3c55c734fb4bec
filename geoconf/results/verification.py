"""What `verify` returns."""

from dataclasses import dataclass
from typing import Any

from geoconf.units import counted


@dataclass(frozen=True, repr=False)
class Verification:
    """The formats that were `checked`, and what was wrong with them."""

    checked: tuple[str, ...]
    n_rows: int
    _failures: tuple[str, ...]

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
        }

    def __repr__(self) -> str:
        if self.failures:
            return "\n".join(f"FAILED: {failure}" for failure in self.failures)
        return (
            f"Verified {' and '.join(self.checked)}: {counted(self.n_rows)} accounted for, every polygon valid and "
            "as wide as its radius, and every covered row inside its own."
        )
