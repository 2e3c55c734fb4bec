"""What was swept, and what it showed of one locale."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from geoconf.sweeping.binning import Binned, Sample

QUANTILE = ":quantile"


@dataclass(frozen=True)
class Over:
    """The column to bin, and how."""

    column: str
    by_quantile: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `COLUMN` or `COLUMN:quantile`."""
        return cls(text.removesuffix(QUANTILE), text.endswith(QUANTILE))

    @property
    def suffix(self) -> str:
        """What follows the column in `--over`, and the count in `--bin`."""
        return QUANTILE if self.by_quantile else ""

    def __str__(self) -> str:
        return self.column + self.suffix


class Limit(StrEnum):
    """What keeps a locale from more bins."""

    BLANK = "blank column"
    CONSTANT = "constant column"
    MAX_BINS = "--max-bins"
    ROWS = "too few rows"


@dataclass(frozen=True)
class SweptLocale:
    """One locale under 1, 2, 3... bins."""

    name: str
    sample: Sample
    tried: list[Binned]
    safe_bins: int
    # Its bins are safe, but the group of its blank values is not.
    starves_blanks: bool

    @classmethod
    def of(cls, name: str, sample: Sample, tried: list[Binned], fewest: int) -> Self:
        """A bin starves with under `fewest` calibration rows."""
        safe_bins = sample.safe_bins(tried, fewest)
        starves_blanks = safe_bins > 0 and tried[0].starves_the_blanks(fewest)
        return cls(name, sample, tried, safe_bins, starves_blanks)

    @property
    def n_placed(self) -> int:
        """How many of its rows are placed."""
        return len(self.sample.values)

    @property
    def limit(self) -> Limit:
        """Why `safe_bins` is no larger."""
        if self.sample.is_blank:
            return Limit.BLANK
        if self.sample.is_constant and self.safe_bins > 0:
            return Limit.CONSTANT
        if self.safe_bins == len(self.tried):
            return Limit.MAX_BINS
        return Limit.ROWS
