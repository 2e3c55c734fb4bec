"""The options of the public API and the command line, parsed and validated into frozen dataclasses."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Self

from geoconf import limits
from geoconf.errors import GeoconfError, listed
from geoconf.formats import DEFAULT_FORMATS, FORMAT_NAMES
from geoconf.units import Share, parse_distance, parse_probability, parse_share

PathLike = str | os.PathLike[str]
Names = str | Iterable[str]
Levels = Share | Iterable[Share]

DEFAULT_OUT = "geoconf-out"
DEFAULT_PLUGIN = "geoconf-qgis.zip"
DEFAULT_COVERAGE = (0.9, 0.95)
DEFAULT_SEED = 20260607
DEFAULT_ZONE_ERROR = Fraction(1, 10)
EARTHS = ("sphere", "wgs84")

# What `--column ROLE=NAME` can name.
ROLES = (
    "id",
    "label",
    "locale",
    "true_lat",
    "true_lon",
    "true_point",
    "resolved_lat",
    "resolved_lon",
    "resolved_point",
    "place_id",
    "place",
    "tier",
    "score",
    "split",
    "rank",
    "geocoder",
    "truth_id",
    "zone",
)


def names_of(names: Names) -> tuple[str, ...]:
    """Return the names in a list or a comma-separated string, without blanks or repeats.

    >>> names_of("gpkg, csv,,gpkg")
    ('gpkg', 'csv')
    """
    if isinstance(names, str):
        names = names.split(",")
    stripped = [name.strip() for name in names]
    return tuple(dict.fromkeys(filter(None, stripped)))


def _whole_names_of(names: Names) -> tuple[str, ...]:
    """Like `names_of`, but a string is one name: in a repeatable flag, a comma is part of a
    column's name.
    """
    if isinstance(names, str):
        names = [names]
    return names_of(names)


@dataclass(frozen=True)
class Reading:
    """How to read input files."""

    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    layer: str | None = None
    # What to read from an input that is a PostgreSQL URL.
    table: str | None = None
    query: str | None = None
    crs: str | None = None
    encoding: str | None = None
    # A gazetteer or truth file need not have the sheet or layer that is named, which may be the input's.
    is_side_file: bool = False

    def for_rows(self) -> Self:
        """Return these options without the role `zone`, which names a column of the zones layer and
        not of the input.
        """
        columns = {role: name for role, name in self.columns.items() if role != "zone"}
        return replace(self, columns=columns)

    def for_side_file(self) -> Self:
        """Return the options for a gazetteer, truth file or layer that goes with the input."""
        return replace(self, is_side_file=True)

    def __post_init__(self) -> None:
        if self.table and self.query:
            raise GeoconfError("Give --table or --query, not both.")
        unknown = [role for role in self.columns if role not in ROLES]
        if unknown:
            raise GeoconfError(
                f"--column has no role {listed(unknown)}. The roles: {listed(ROLES, 99)}."
            )


@dataclass(frozen=True)
class Binning:
    """A numeric column, cut into bins of equal width or at its quantiles."""

    column: str
    bins: int
    quantile: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse the value of `--bin`: `COLUMN:B` or `COLUMN:B:quantile`, where B is the number of
        bins.
        """
        column, _, count = text.removesuffix(":quantile").rpartition(":")
        bins = int(count) if count.isdecimal() else 0
        if not column or not 1 <= bins <= limits.BINS:
            raise GeoconfError(
                f"--bin {text} should be COLUMN:B or COLUMN:B:quantile, with B from 1 to {limits.BINS:,}."
            )
        return cls(column, bins, quantile=text.endswith(":quantile"))

    def __str__(self) -> str:
        text = f"{self.column}:{self.bins}"
        return f"{text}:quantile" if self.quantile else text


@dataclass(frozen=True)
class Method:
    """How to calibrate. The first level is the primary one."""

    levels: tuple[Fraction, ...]
    seed: int
    # None is the default of `SplitRule`.
    calibration_fraction: Fraction | None
    earth: str
    by: tuple[str, ...]
    # Whether the geocoder's tier is left out of `by`, unless the user names it.
    flat: bool
    bins: tuple[Binning, ...]
    pool_small: bool
    confidence: Fraction | None
    adaptive: tuple[str, ...]
    candidates: int
    # Whether the rows come with another geocoder's pins.
    second_opinion: bool

    @classmethod
    def parse(
        cls,
        *,
        coverage: Levels = DEFAULT_COVERAGE,
        seed: int = DEFAULT_SEED,
        calibration_fraction: Share | None = None,
        earth: str = "sphere",
        by: Names = (),
        flat: bool = False,
        bin: Names = (),
        pool_small: bool = False,
        confidence: Share | None = None,
        adaptive: Names = (),
        candidates: int = 1,
        second_opinion: object = None,
    ) -> Self:
        """Parse and validate the keywords of `audit`, noting only whether `second_opinion` is given."""
        return cls(
            levels=_levels(coverage),
            seed=int(seed),
            calibration_fraction=_calibration_fraction(calibration_fraction),
            earth=earth.lower(),
            by=_whole_names_of(by),
            flat=flat,
            bins=tuple(map(Binning.parse, _whole_names_of(bin))),
            pool_small=pool_small,
            confidence=_confidence(confidence),
            adaptive=names_of(adaptive),
            candidates=int(candidates),
            second_opinion=second_opinion is not None,
        )

    def __post_init__(self) -> None:
        if not 1 <= len(self.levels) <= limits.LEVELS:
            raise GeoconfError(f"--coverage takes 1 to {limits.LEVELS} levels, like 0.9,0.95.")
        if self.earth not in EARTHS:
            raise GeoconfError(f"--earth {self.earth} is unknown. Choose {' or '.join(EARTHS)}.")
        if self.candidates < 1:
            raise GeoconfError(f"--candidates {self.candidates} must be 1 or more.")
        binned = {binning.column for binning in self.bins}
        if len(binned) < len(self.bins):
            raise GeoconfError("--bin names one column twice. Keep one of the two.")

    @property
    def grouped(self) -> bool:
        """Whether a locale has several radii at each level."""
        return bool(self.by or self.bins or self.second_opinion)

    @property
    def named_columns(self) -> list[tuple[str, str]]:
        """A pair (flag, column) for each column that `--by`, `--bin` or `--adaptive` names."""
        named = [("--by", name) for name in self.by]
        named += [("--bin", binning.column) for binning in self.bins]
        named += [("--adaptive", name) for name in self.adaptive]
        return named


def _levels(coverage: Levels) -> tuple[Fraction, ...]:
    if isinstance(coverage, str):
        coverage = names_of(coverage)
    elif not isinstance(coverage, Iterable):
        coverage = [coverage]
    levels = [parse_probability(level, "--coverage") for level in coverage]
    return tuple(dict.fromkeys(levels))


def _confidence(given: Share | None) -> Fraction | None:
    if given is None:
        return None
    return parse_probability(given, "--confidence")


def parse_zone_error(given: Share | None, has_zones: bool) -> Fraction:
    """Parse `--zone-error`, the largest share of trusted rows that may be in the wrong zone."""
    if given is None:
        return DEFAULT_ZONE_ERROR
    if not has_zones:
        raise GeoconfError("--zone-error needs a layer of zones. Give one with --zones.")
    return parse_probability(given, "--zone-error")


def _calibration_fraction(given: Share | None) -> Fraction | None:
    if given is None:
        return None
    fraction = parse_share(given, "--calibration-fraction")
    if not fraction:
        raise GeoconfError(
            f"--calibration-fraction {given} leaves no row to calibrate. Write it like 0.5 or 100%."
        )
    return fraction


@dataclass(frozen=True)
class Output:
    """What to write, and what the map may show."""

    formats: tuple[str, ...]
    overwrite: bool
    tiles: str | None
    tiles_credit: str
    map_columns: tuple[str, ...]
    map_anonymous: bool

    @classmethod
    def parse(
        cls,
        *,
        formats: Names = DEFAULT_FORMATS,
        overwrite: bool = False,
        tiles: str | None = None,
        tiles_credit: str | None = None,
        map_columns: Names = (),
        map_anonymous: bool = False,
    ) -> Self:
        """Parse and validate the keywords of `export`."""
        return cls(
            formats=tuple(name.lower() for name in names_of(formats)),
            overwrite=overwrite,
            tiles=tiles,
            tiles_credit=tiles_credit or "",
            map_columns=names_of(map_columns),
            map_anonymous=map_anonymous,
        )

    def __post_init__(self) -> None:
        unknown = [name for name in self.formats if name not in FORMAT_NAMES]
        if unknown:
            raise GeoconfError(
                f"--formats has no {listed(unknown)}. Choose from {listed(FORMAT_NAMES)}."
            )
        if self.tiles:
            _check_tile_template(self.tiles)
        if self.tiles_credit and not self.tiles:
            raise GeoconfError(
                "--tiles-credit credits your own --tiles. The default street map has its credit already."
            )


@dataclass(frozen=True)
class Tiles:
    """A basemap: its URL template, and whom to credit."""

    url: str
    credit: str


@dataclass(frozen=True)
class Labelling:
    """The basemaps that the labelling page offers, and the user's own site for looking up a row."""

    tiles: tuple[Tiles, ...]
    lookup_url: str | None

    @classmethod
    def parse(
        cls, *, tiles: Names = (), tiles_credit: Names = (), lookup_url: str | None = None
    ) -> Self:
        """Parse and validate the keywords of `Sample.export`."""
        urls = _whole_names_of(tiles)
        credits = [tiles_credit] if isinstance(tiles_credit, str) else list(tiles_credit)
        if len(credits) <= 1:
            if credits and not urls:
                raise GeoconfError("--tiles-credit credits your own --tiles. Give those too.")
            credits = (credits or [""]) * len(urls)
        if len(credits) != len(urls):
            raise GeoconfError("Give one --tiles-credit for each --tiles, or one for them all.")
        return cls(tuple(map(Tiles, urls, credits)), lookup_url)

    def __post_init__(self) -> None:
        for tiles in self.tiles:
            _check_tile_template(tiles.url)
        if self.lookup_url and not re.match(r"https?://[^/{}]+/.*\{query\}", self.lookup_url):
            raise GeoconfError(
                "--lookup-url takes a web address with {query} where the row's text goes, "
                "like https://example.org/search?q={query}."
            )


def _check_tile_template(url: str) -> None:
    """Refuse a URL that Leaflet cannot fill in."""
    placeholders = set(re.findall(r"\{[^{}]*\}", url))
    # The row is {y}, or {-y} where tiles count from the south.
    rows = {"{y}", "{-y}"}
    unknown = sorted(placeholders - {"{z}", "{x}", "{s}", "{r}"} - rows)
    if unknown:
        raise GeoconfError(
            f"--tiles has {listed(unknown)}, which the map cannot fill in. It knows {{z}}, {{x}}, "
            "{y}, {-y}, {s} and {r}. Write any other value, such as a key, into the URL."
        )
    if not (placeholders >= {"{z}", "{x}"} and placeholders & rows):
        raise GeoconfError(
            "--tiles takes a URL template, like https://example.org/{z}/{x}/{y}.png."
        )


@dataclass(frozen=True)
class Gates:
    """The user's limits on the radius and the abstention rate. A run that exceeds one fails."""

    max_radius_m: float | None = None
    max_abstention: Fraction | None = None

    @classmethod
    def parse(cls, max_radius: str | float | None, max_abstention: Share | None) -> Self:
        """Parse a distance like `10km` and a share like `5%`. None sets no limit."""
        radius_m, abstention = None, None
        if max_radius is not None:
            radius_m = parse_distance(max_radius, "--max-radius")
        if max_abstention is not None:
            abstention = parse_share(max_abstention, "--max-abstention")
        return cls(radius_m, abstention)
