"""Formats that have no header row, as data."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Headerless:
    """A format with no header, known by the cells of one column."""

    name: str
    columns: tuple[str, ...]
    telling_column: int
    telling_pattern: str
    fewest_columns: int
    quoted: bool = True
    # What a whole record must look like too, with tabs between its cells.
    record_pattern: str = ""

    def tells(self, cell: str) -> bool:
        """Whether a cell could stand in the telling column."""
        return re.fullmatch(self.telling_pattern, cell.strip(), re.IGNORECASE) is not None

    def ends(self, line: str) -> bool:
        """Whether a line stops after the telling column, as a whole record may."""
        return re.search(f'({self.telling_pattern})"?$', line) is not None


CENSUS_BATCH = Headerless(
    "US Census batch",
    (
        "id",
        "address",
        "match",
        "match_type",
        "matched_address",
        "lon_lat",
        "tiger_line_id",
        "side",
        "state_fips",
        "county_fips",
        "tract",
        "block",
    ),
    telling_column=2,
    telling_pattern="Match|No_Match|Tie",
    fewest_columns=8,
)
GEONAMES = Headerless(
    "GeoNames",
    (
        "geonameid",
        "name",
        "asciiname",
        "alternatenames",
        "latitude",
        "longitude",
        "feature_class",
        "feature_code",
        "country_code",
        "cc2",
        "admin1_code",
        "admin2_code",
        "admin3_code",
        "admin4_code",
        "population",
        "elevation",
        "dem",
        "timezone",
        "modification_date",
    ),
    telling_column=18,
    telling_pattern=r"\d{4}-\d\d-\d\d",
    fewest_columns=19,
    quoted=False,
)
GEONAMES_POSTAL = Headerless(
    "GeoNames postal codes",
    (
        "country_code",
        "postal_code",
        "place_name",
        "admin1_name",
        "admin1_code",
        "admin2_name",
        "admin2_code",
        "admin3_name",
        "admin3_code",
        "latitude",
        "longitude",
        "accuracy",
    ),
    telling_column=0,
    telling_pattern="(?-i:[A-Z]{2})",
    fewest_columns=12,
    record_pattern=r"([^\t]*\t){9}(-?\d+\.\d+\t){2}[1-6]?$",
    quoted=False,
)
HEADERLESS = (CENSUS_BATCH, GEONAMES, GEONAMES_POSTAL)
