"""Which column names the zones."""

import polars as pl

from geoconf.model.cells import as_text
from geoconf.model.headings import all_named, column_named, squashed, words
from geoconf.reading.polygons.features import Features

ZONE_COLUMNS = ("zone", "zone_id", "zone_code", "zone_name")
CODE_WORDS = ("code", "geoid", "id", "insee", "fips", "gid", "cd", "iso", "ref", "key", "codigo")
NAME_WORDS = ("name", "nom", "nombre", "nome", "naam", "nm", "label", "title", "zone")
# Numbers that a program gave the features, and that the next export may change.
COUNTERS = {"fid", "objectid", "ogcfid", "featureid", "cartodbid", "index"}


def name_column(features: Features, asked: str | None) -> pl.Series | None:
    """The column that is `asked` for; else one called zone, a unique code or id, or a name. None if none serves."""
    columns = {column.name: as_text(column) for column in features.columns}
    if asked:
        return columns[column_named(list(columns), asked, "--column zone", features.source)]
    filled = {name: cells for name, cells in columns.items() if cells.count()}
    own = [name for name in filled if squashed(name) not in COUNTERS]
    unique = [name for name in filled if _is_key(filled[name])]
    codes = _with_words(own, CODE_WORDS)
    names = _with_words(own, NAME_WORDS)
    # A code that repeats may still tell apart two towns of one name.
    n_names = filled[names[0]].n_unique() if names else 0
    choices = [
        *all_named(own, ZONE_COLUMNS),
        *(name for name in codes if name in unique),
        *(name for name in codes if filled[name].n_unique() > n_names),
        *names,
        *(name for name in own if _is_wording(filled[name])),
        *(name for name in unique if name not in own),
    ]
    return filled[choices[0]] if choices else None


def _with_words(columns: list[str], wanted: tuple[str, ...]) -> list[str]:
    """First the columns that are called just that."""
    partly = [name for word in wanted for name in columns if word in words(name)]
    return [*all_named(columns, wanted), *partly]


def _is_key(cells: pl.Series) -> bool:
    return cells.drop_nulls().n_unique() == len(cells)


def _is_wording(cells: pl.Series) -> bool:
    """Text that tells features apart, unlike a measurement or a constant."""
    is_number = cells.cast(pl.Float64, strict=False).count() == cells.count()
    return not is_number and cells.n_unique() >= min(2, len(cells))
