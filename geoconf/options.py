"""What users can ask for, checked once and then carried whole."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Self

from geoconf import limits
from geoconf.errors import GeoconfError, listed
from geoconf.units import Share, parse_distance, parse_probability, parse_share

PathLike = str | os.PathLike[str]
Names = str | Iterable[str]

DEFAULT_OUT = "geoconf-out"
DEFAULT_SEED = 20260607
EARTHS = ("sphere", "wgs84")
FORMATS = ("gpkg", "geojson", "html", "parquet", "csv")
DEFAULT_FORMATS = FORMATS[:3]

# What `--column ROLE=NAME` can name.
ROLES = (
    "id", "label", "locale", "true_lat", "true_lon", "true_point", "resolved_lat", "resolved_lon",
    "resolved_point", "place_id", "place", "tier", "score", "split", "rank", "truth_id",
)  # fmt: skip


def names_of(names: Names) -> tuple[str, ...]:
    """A list, or one comma-separated string, without repeats."""
    parts = names.split(",") if isinstance(names, str) else names
    return tuple(dict.fromkeys(part.strip() for part in parts if part.strip()))


@dataclass(frozen=True)
class Reading:
    """How to read input files."""

    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    layer: str | None = None
    crs: str | None = None
    encoding: str | None = None
    # A gazetteer or truth file need not have the sheet or layer that is named, which may be the input's.
    is_side_file: bool = False

    def for_side_file(self) -> Self:
        return replace(self, encoding=None, is_side_file=True)

    def __post_init__(self) -> None:
        if unknown := set(self.columns) - set(ROLES):
            raise GeoconfError(f"--column has no role {listed(unknown)}. The roles: {listed(ROLES, 99)}.")


@dataclass(frozen=True)
class Binning:
    column: str
    bins: int
    quantile: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        column, _, bins = text.removesuffix(":quantile").rpartition(":")
        if not (column and bins.isdecimal() and 1 <= int(bins) <= limits.BINS):
            raise GeoconfError(
                f"--bin {text} should be COLUMN:B or COLUMN:B:quantile, with B from 1 to {limits.BINS:,}."
            )
        return cls(column, int(bins), text.endswith(":quantile"))

    def __str__(self) -> str:
        return f"{self.column}:{self.bins}{':quantile' if self.quantile else ''}"


@dataclass(frozen=True)
class Method:
    """How to calibrate. The first level is the primary one."""

    levels: tuple[Fraction, ...]
    seed: int
    # None is half of each locale, or all of one that its half would leave unbounded.
    calibration_fraction: Fraction | None
    earth: str
    by: tuple[str, ...]
    bins: tuple[Binning, ...]
    pool_small: bool
    confidence: Fraction | None
    adaptive: tuple[str, ...]
    candidates: int

    @classmethod
    def parse(
        cls,
        *,
        coverage: Share | Iterable[Share] = (0.9, 0.95),
        seed: int = DEFAULT_SEED,
        calibration_fraction: Share | None = None,
        earth: str = "sphere",
        by: Names = (),
        bin: Names = (),
        pool_small: bool = False,
        confidence: Share | None = None,
        adaptive: Names = (),
        candidates: int = 1,
    ) -> Self:
        coverage = names_of(coverage) if isinstance(coverage, str) else coverage
        levels = coverage if isinstance(coverage, Iterable) else [coverage]
        return cls(
            levels=tuple(dict.fromkeys(parse_probability(level, "--coverage") for level in levels)),
            seed=int(seed),
            calibration_fraction=_calibration_fraction(calibration_fraction),
            earth=earth.lower(),
            by=names_of([by] if isinstance(by, str) else by),
            bins=tuple(map(Binning.parse, names_of([bin] if isinstance(bin, str) else bin))),
            pool_small=pool_small,
            confidence=None if confidence is None else parse_probability(confidence, "--confidence"),
            adaptive=names_of(adaptive),
            candidates=int(candidates),
        )

    def __post_init__(self) -> None:
        if not 1 <= len(self.levels) <= limits.LEVELS:
            raise GeoconfError(f"--coverage takes 1 to {limits.LEVELS} levels, like 0.9,0.95.")
        if self.earth not in EARTHS:
            raise GeoconfError(f"--earth {self.earth} is unknown. Choose {' or '.join(EARTHS)}.")
        if self.candidates < 1:
            raise GeoconfError(f"--candidates {self.candidates} must be 1 or more.")
        if len({binning.column for binning in self.bins}) < len(self.bins):
            raise GeoconfError("--bin names one column twice. Keep one of the two.")

    @property
    def grouped(self) -> bool:
        return bool(self.by or self.bins)

    @property
    def named_columns(self) -> list[tuple[str, str]]:
        """Each column that a radius depends on, after the flag that names it."""
        named = [("--by", name) for name in self.by]
        named += [("--bin", binning.column) for binning in self.bins]
        return named + [("--adaptive", name) for name in self.adaptive]


def _calibration_fraction(given: Share | None) -> Fraction | None:
    if given is None:
        return None
    fraction = parse_share(given, "--calibration-fraction")
    if not fraction:
        raise GeoconfError(f"--calibration-fraction {given} leaves no row to calibrate. Write it like 0.5 or 100%.")
    return fraction


@dataclass(frozen=True)
class Output:
    """What to write, and what the map may show."""

    formats: tuple[str, ...]
    overwrite: bool
    tiles: str | None
    map_columns: tuple[str, ...]
    map_anonymous: bool

    @classmethod
    def parse(
        cls,
        *,
        formats: Names = DEFAULT_FORMATS,
        overwrite: bool = False,
        tiles: str | None = None,
        map_columns: Names = (),
        map_anonymous: bool = False,
    ) -> Self:
        chosen = tuple(name.lower() for name in names_of(formats))
        return cls(chosen, overwrite, tiles, names_of(map_columns), map_anonymous)

    def __post_init__(self) -> None:
        if unknown := set(self.formats) - set(FORMATS):
            raise GeoconfError(f"--formats has no {listed(unknown)}. Choose from {listed(FORMATS)}.")
        if self.tiles and not all(part in self.tiles for part in ("{z}", "{x}", "y}")):
            raise GeoconfError("--tiles takes a URL template, like https://example.org/{z}/{x}/{y}.png.")
        if self.map_anonymous and self.map_columns:
            raise GeoconfError("--map-anonymous shows no single rows, so it cannot show --map-columns.")


@dataclass(frozen=True)
class Gates:
    """Limits that make a run fail."""

    max_radius_m: float | None = None
    max_abstention: Fraction | None = None

    @classmethod
    def parse(cls, max_radius: str | float | None, max_abstention: Share | None) -> Self:
        return cls(
            None if max_radius is None else parse_distance(max_radius, "--max-radius"),
            None if max_abstention is None else parse_share(max_abstention, "--max-abstention"),
        )
