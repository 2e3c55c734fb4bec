"""The geocoder's tier, which keeps classes of pins apart whether or not the radii go by it."""

import polars as pl

from geoconf.options import Method
from geoconf.table.cells import as_text
from geoconf.table.fields import BLANK
from geoconf.table.input_columns import InputColumns
from geoconf.table.spelling import keys_of

ROLE = "tier"
# The tier of every row where classes do not go by tier.
UNTIERED = ""
# The tier of new rows that lack the audit's column. No label has it, as tiers are in lower case.
NOT_GIVEN = "(Not given)"


def needs_tiers(columns: InputColumns, method: Method) -> bool:
    """Whether an audit's rows have a tier that their groups do not tell apart already."""
    grouped = {column for name in method.by for column in columns.find(name, "--by")}
    return not grouped.issuperset(columns.roles.get(ROLE, []))


def with_tiers(rows: pl.DataFrame, columns: InputColumns, is_tiered: bool) -> pl.DataFrame:
    """Adds `zone_tier`."""
    if not is_tiered:
        return rows.with_columns(zone_tier=pl.lit(UNTIERED))
    if ROLE not in columns.roles:
        return rows.with_columns(zone_tier=pl.lit(NOT_GIVEN))
    cells = pl.coalesce(columns.expression(name, ROLE) for name in columns.roles[ROLE])
    keys = keys_of(as_text(rows.select(cells).to_series()))
    return rows.with_columns(zone_tier=keys.replace(UNTIERED, None).fill_null(BLANK))
