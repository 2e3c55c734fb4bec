"""The controls of each dialog, from the top down."""

from __future__ import annotations

from dataclasses import replace

from .controls import (
    POLYGONS,
    Choice,
    Control,
    Count,
    Crs,
    Fields,
    File,
    Formats,
    Layers,
    PresetCount,
    Switch,
)


def _role(role: str, label: str, advanced: bool = True, of: str = "INPUT") -> Fields:
    return Fields(f"{role.upper()}_FIELD", label, advanced, prefix=f"--column={role}=", of=of)


def _folded(control: Control) -> Control:
    """Return the same control, under Advanced."""
    return replace(control, advanced=True)


ROWS = Layers("INPUT", "Geocoder output", required=True, prefix="")
GEOMETRY = Choice(
    "GEOMETRY",
    "Its geometry is",
    prefix="--column=",
    options=(
        ("Left to geoconf to tell", ""),
        ("The geocoder's pin", "resolved_point=geometry"),
        ("The true point", "true_point=geometry"),
    ),
)
TRUTH = Layers("TRUTH", "True points, if in a layer of their own (joined by id)")
SECOND_OPINION = Layers("SECOND_OPINION", "Another geocoder's output (joined by id)", advanced=True)
LOCALE = _role("locale", "Country or region field, for a radius in each", advanced=False)
COVERAGE = Control("COVERAGE", "Share of rows that a circle should hold (default 90%,95%)")
BY = Fields("BY", "A radius for each value of", several=True)
FLAT = Switch("FLAT", "One radius for all tiers", advanced=True)
CONFIDENCE = Control("CONFIDENCE", "Reach the coverage with this probability", advanced=True)
FRACTION = Control("CALIBRATION_FRACTION", "Share of rows that calibrates", advanced=True)
SEED = Count("SEED", "Seed", advanced=True)
EARTH = Choice("EARTH", "Earth", advanced=True, options=(("Sphere", ""), ("WGS 84", "wgs84")))
READING = (
    _role("id", "Id field"),
    _role("label", "Address or query field"),
    _role("resolved_lat", "Pin's latitude or y field"),
    _role("resolved_lon", "Pin's longitude or x field"),
    _role("resolved_point", "Pin's field, if it holds the whole point"),
    _role("true_lat", "True latitude or y field"),
    _role("true_lon", "True longitude or x field"),
    _role("true_point", "True point's field, if it holds the whole point"),
    Crs("CRS", "CRS of projected coordinate fields", advanced=True),
    _role("place_id", "Place id field"),
    _role("place", "Place name field"),
    _role("tier", "Match tier field"),
    _role("score", "Score field"),
    _role("split", "Split field"),
    _role("rank", "Candidate rank field"),
    _role("truth_id", "True points: id field", of="TRUTH"),
    Fields("TRUTH_LAT", "True points: y field", True, prefix="--column=true_lat=", of="TRUTH"),
    Fields("TRUTH_LON", "True points: x field", True, prefix="--column=true_lon=", of="TRUTH"),
    Layers("MORE_TRUTH", "Further true points", advanced=True, prefix="--truth=", several=True),
    File("GAZETTEER", "Gazetteer, for place ids", advanced=True),
    Control("SHEET", "Sheet, if the input is a workbook", advanced=True),
    Control("LAYER", "Layer, if the input is a file with several", advanced=True),
    Control("ENCODING", "Encoding, if the input is a text file", advanced=True),
)
OVERLAYS = (
    Layers("BOUNDARIES", "Boundaries to cut regions to", advanced=True, kind=POLYGONS),
    Layers("ZONES", "Zones to assign rows to", advanced=True, kind=POLYGONS),
    _role("zone", "Zones: name field", of="ZONES"),
    Control("ZONE_ERROR", "Share of trusted rows that may be in the wrong zone", advanced=True),
)
GATES = (
    Control("MODEL_VERSION", "Geocoder's version", advanced=True),
    Control("MAX_RADIUS", "Fail if a radius is over, like 10km", advanced=True),
    Control("MAX_ABSTENTION", "Fail if a locale abstains more than, like 5%", advanced=True),
)
MAP = (
    Fields("MAP_COLUMNS", "Further fields to show in the map", True, several=True, joined=True),
    Switch("MAP_ANONYMOUS", "Map only counts, on a 1 km grid", advanced=True),
    Control("TILES", "Street map's {z}/{x}/{y} URL", advanced=True),
    Control("TILES_CREDIT", "Street map's credit", advanced=True),
)
FILES = (
    Formats("FORMATS", "Also write", advanced=True),
    Switch("OVERWRITE", "Replace even files that were edited", advanced=True),
)

AUDIT = (
    ROWS,
    GEOMETRY,
    TRUTH,
    LOCALE,
    COVERAGE,
    _folded(BY),
    *READING,
    SECOND_OPINION,
    *OVERLAYS,
    CONFIDENCE,
    FRACTION,
    Count("CANDIDATES", "Candidates whose circles are joined", advanced=True),
    Control("BIN", "A radius for each bin, like population:4:quantile", advanced=True),
    FLAT,
    Switch("POOL_SMALL", "Pool groups with too few labels", advanced=True),
    Fields("ADAPTIVE", "Scale radii by a model of", advanced=True, several=True, joined=True),
    EARTH,
    SEED,
    *GATES,
    *MAP,
    *FILES,
)
APPLY = (
    File("CALIBRATION", "An audit's calibration.json", required=True, prefix=""),
    ROWS,
    GEOMETRY,
    TRUTH,
    LOCALE,
    *READING,
    SECOND_OPINION,
    *OVERLAYS,
    *GATES,
    *MAP,
    *FILES,
)
SAMPLE = (
    ROWS,
    GEOMETRY,
    PresetCount("ROWS", "Rows that you can label", default=600, unless="MARGIN"),
    Control("MARGIN", "Or enough for coverage within, like 3%"),
    TRUTH,
    LOCALE,
    COVERAGE,
    BY,
    FLAT,
    Switch("UNANSWERED", "Draw rows without a pin too, for a scorecard"),
    *READING,
    SECOND_OPINION,
    CONFIDENCE,
    FRACTION,
    SEED,
    Control("TILES", "Labelling page: basemap's {z}/{x}/{y} URL", advanced=True),
    Control("TILES_CREDIT", "Labelling page: basemap's credit", advanced=True),
    Control("LOOKUP_URL", "Labelling page: your address search, with {query}", advanced=True),
)
SCORECARD = (
    Layers("INPUT", "Each geocoder's output", required=True, prefix="", several=True),
    GEOMETRY,
    TRUTH,
    LOCALE,
    Control("WITHIN", "Distances, like 20m,100m"),
    Switch("RELEASES", "The inputs are releases: numbered, or oldest first"),
    Control(
        "CLUSTERED_BY", "Field of the towns or routes, if whole ones were labelled", advanced=True
    ),
    _role("geocoder", "Geocoder field, in one table of them all"),
    *READING,
    Control("COVERAGE", "Coverage of the radius, like 90% (the default)", advanced=True),
    EARTH,
    *FILES,
)
