"""What `verify` returns."""

from dataclasses import dataclass
from typing import Any

from geoconf.units import counted


@dataclass(frozen=True)
class Verification:
    """The formats that were `checked`, and a sentence for each fault. `failures` is empty if all is well."""

    checked: list[str]
    n_rows: int
    failures: list[str]

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "job": "verify",
            "passed": not self.failures,
            "checked": list(self.checked),
            "failures": list(self.failures),
        }

    def __str__(self) -> str:
        if self.failures:
            return "\n".join(f"FAILED: {failure}" for failure in self.failures)
        return (
            f"Verified {' and '.join(self.checked)}: {counted(self.n_rows)} accounted for, every polygon valid and "
            "as wide as its radius, and every covered row inside its own."
        )
