"""What `self_test` returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SmallLocales:
    """What became of many locales with `size` labelled rows each."""

    n_locales: int
    size: int
    level: float
    # What a locale's radius really covers, on average.
    coverage: float
    # How far from a half the chance to calibrate lies, for the most favoured or slighted rank of latitude.
    bias: float

    def __str__(self) -> str:
        where = f"in {self.n_locales:,} locales of {self.size} rows"
        return f"target {self.level:.0%}  true     {self.coverage:.4f}  {where}"


@dataclass(frozen=True, repr=False)
class SelfTest:
    """Coverage on synthetic data. `failures` is empty if every radius covered what it promised."""

    # By level, on one large sample.
    realized: dict[float, float]
    small_locales: tuple[SmallLocales, ...]
    _failures: tuple[str, ...]
    # What it takes to pass, in words.
    standard: str

    @property
    def failures(self) -> list[str]:
        """A sentence for each fault; empty if all is well."""
        return list(self._failures)

    def __repr__(self) -> str:
        lines = [
            f"target {level:.0%}  realized {realized:.4f}"
            for level, realized in self.realized.items()
        ]
        lines += map(str, self.small_locales)
        lines += [f"FAILED: {failure}" for failure in self.failures]
        if not self.failures:
            lines.append(f"Passed: {self.standard}.")
        return "\n".join(lines)
