"""Which of the users' text columns can be given as numbers, with nothing lost."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

import polars as pl
import polars.selectors as cs

from geoconf.model.fields import INPUT
from geoconf.model.headings import words
from geoconf.model.input_columns import InputColumns
from geoconf.model.numbers import COUNT_WORDS, DERIVED_WORDS
from geoconf.model.observations import is_readable

NumberTypes = Mapping[str, type[pl.DataType]]

# Spreadsheets keep 15 digits, and JavaScript a little more.
DIGITS = 15
WHOLE = rf"0|-?[1-9][0-9]{{0,{DIGITS - 1}}}"
DECIMAL = rf"(?:-0|{WHOLE})\.[0-9]+"
# Only as Python and R print it, since `1e5` and `12E3` may be codes.
SCIENTIFIC = r"-?[1-9](?:\.[0-9]{1,16})?e[+-][0-9]{2}"
NUMBER = f"^(?:{WHOLE}|{DECIMAL}|{SCIENTIFIC})$"
PADDED = r"\.[0-9]+0$"
VERSION_LIKE = r"^[1-9][0-9]?(?:\.[0-9]{2})?$"
MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", r"\N"})
GLANCE_ROWS = 64

NAMING_ROLES = ("id", "label", "locale", "place", "place_id")
CODE_WORDS = frozenset(
    {"id", "uid", "geoid", "geonameid", "code", "codigo", "código", "fips", "insee", "ags", "ssn", "sku",
     "zip", "zipcode", "postcode", "postal", "postalcode", "pincode", "plz", "postleitzahl", "cp", "cep",
     "phone", "telephone", "téléphone", "telefon", "telefono", "teléfono", "tel", "mobile", "fax", "msisdn",
     "version", "release"}
)  # fmt: skip
# With one of these, a heading such as `zip_population` names a quantity after all.
QUANTITY_WORDS = COUNT_WORDS | DERIVED_WORDS | {"count", "score", "distance", "area", "lat", "lon"}


@dataclass(frozen=True)
class Forms:
    """The ways in which one column's cells are written, from which its type is decided."""

    # Up to two of the cells that are no plain number, with "" for a blank.
    others: frozenset[str] = frozenset()
    has_numbers: bool = False
    has_fractions: bool = False
    has_excess_digits: bool = False
    # Such as 0.90 or 1.10.
    has_padding: bool = False
    has_non_versions: bool = False
    decimal_places: frozenset[int] = frozenset()

    def __add__(self, other: "Forms") -> "Forms":
        united = {name: seen | getattr(other, name) for name, seen in vars(self).items()}
        united["others"] = frozenset(sorted(united["others"])[:2])
        return Forms(**united)

    @property
    def number_type(self) -> type[pl.DataType] | None:
        """The numeric type that loses nothing, or None if the column must stay text."""
        # A null can stand for one way of writing that a value is missing, but not for two.
        fits_null = len(self.others) <= 1 and self.others <= MISSING
        if not self.has_numbers or not fits_null or self.has_excess_digits:
            return None
        is_fixed_format = len(self.decimal_places) == 1 and self.has_non_versions
        if self.has_padding and not is_fixed_format:
            return None
        return pl.Float64 if self.has_fractions else pl.Int64


@dataclass(frozen=True)
class NumberEvidence:
    """The `Forms` of each text column, by its prefixed name. They can be added across batches."""

    forms: dict[str, Forms] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: pl.DataFrame, columns: InputColumns) -> Self:
        """Examine the readable rows. A column whose first cells are clearly text is read no further."""
        names = _open_to_numbers(columns)
        if not names:
            return cls()
        readable = rows.lazy().filter(is_readable).select(names)
        counts = readable.select(cs.integer().count()).collect()
        forms = {count.name: Forms(has_numbers=count.item() > 0) for count in counts}
        glanced = _other_cells(readable.drop(forms).head(GLANCE_ROWS).collect())
        forms |= {name: Forms(cells) for name, cells in glanced.items() if cells - MISSING}
        texts = readable.drop(forms).collect()
        for name, cells in _other_cells(texts).items():
            forms[name] = Forms(cells)
        hopeful = [name for name in texts.columns if forms[name].others <= MISSING]
        for name, of_numbers in _number_forms(texts.select(hopeful)):
            forms[name] += of_numbers
        return cls(forms)

    def __add__(self, other: "NumberEvidence") -> "NumberEvidence":
        forms = dict(self.forms)
        for name, seen in other.forms.items():
            forms[name] = forms.get(name, Forms()) + seen
        return NumberEvidence(forms)

    @property
    def types(self) -> NumberTypes:
        """The type of each column that can be numbers."""
        found = {name: forms.number_type for name, forms in self.forms.items()}
        return {name: kind for name, kind in found.items() if kind}


def typed(name: str, columns: InputColumns, types: NumberTypes) -> pl.Expr:
    """An input column's cells: as numbers if it is among `types`, and else as they were read."""
    cells = pl.col(INPUT + name)
    if INPUT + name not in types:
        return cells.cast(columns.types[name])
    return cells.cast(types[INPUT + name], strict=False).fill_nan(None)


def compacted(rows: pl.DataFrame, columns: InputColumns) -> pl.DataFrame:
    """Text columns of plain whole numbers, held as such in a quarter of the memory. Cast to text, they are as before.

    >>> texts = pl.DataFrame({"in:a": ["7", None], "in:b": ["07", "8"]})
    >>> columns = InputColumns(dict.fromkeys("ab", pl.String), {}, {}, frozenset(), frozenset(), "")
    >>> compacted(texts, columns).dtypes
    [Int32, String]
    """
    has_role = {INPUT + name for names in columns.roles.values() for name in names}
    texts = rows.select(name for name in _open_to_numbers(columns) if name not in has_role)
    whole = texts.cast(pl.Int32, strict=False)
    hopeful = [cells.name for cells in whole if cells.count() == texts[cells.name].count()]
    printed = whole.select(hopeful).cast(pl.String)
    return rows.with_columns(
        whole[cells.name] for cells in printed if cells.equals(texts[cells.name])
    )


def _open_to_numbers(columns: InputColumns) -> list[str]:
    """The text columns, less those whose role or heading says that they name things."""
    naming = set(columns.stand_ins)
    for role in NAMING_ROLES:
        naming.update(columns.roles.get(role, ()))
    texts = [name for name, kind in columns.types.items() if kind == pl.String]
    return [INPUT + name for name in texts if name not in naming and not _is_code(name)]


def _is_code(name: str) -> bool:
    heading = set(words(name))
    return bool(heading & CODE_WORDS) and not heading & QUANTITY_WORDS


def _other_cells(texts: pl.DataFrame) -> dict[str, frozenset[str]]:
    cells = pl.all()
    is_number = cells.str.contains(NUMBER).fill_null(False)
    others = cells.filter(~is_number).fill_null("").str.strip_chars()
    found = texts.select(others.unique().head(2).implode())
    return {column.name: frozenset(column.to_list()[0]) for column in found}


def _number_forms(texts: pl.DataFrame) -> Iterable[tuple[str, Forms]]:
    """Yield the `Forms` of columns that hold only numbers and missing values."""
    cells = pl.all()
    has_numbers = _holding(texts, cells.str.contains("[0-9]"))
    # `None` is the one missing value with an e in it, and there no sign follows.
    has_fractions = _holding(texts, cells.str.contains(r"\.|e[+-]"))
    has_non_versions = _holding(texts, _is_no_version(cells))
    fractional = texts.select(has_fractions)
    has_excess_digits = _holding(fractional, _loses_digits(cells))
    has_padding = _holding(fractional, cells.str.contains(PADDED))
    places = fractional.select(_decimal_places(cells).drop_nulls().unique().implode())
    for name in has_numbers:
        counts = places[name].to_list()[0] if name in places else ()
        forms = Forms(
            has_numbers=True,
            has_fractions=name in has_fractions,
            has_excess_digits=name in has_excess_digits,
            has_padding=name in has_padding,
            has_non_versions=name in has_non_versions,
            decimal_places=frozenset(counts),
        )
        yield name, forms


def _holding(texts: pl.DataFrame, test: pl.Expr) -> list[str]:
    """The columns in which some cell passes the test."""
    return [column.name for column in texts.select(test.any()) if column.item()]


def _is_no_version(cells: pl.Expr) -> pl.Expr:
    return cells.str.contains(r"\.[0-9]") & ~cells.str.contains(VERSION_LIKE)


def _loses_digits(cells: pl.Expr) -> pl.Expr:
    """For the long decimals: whether a float would print as another number."""
    long = cells.filter(cells.str.len_bytes() > DIGITS + 1)
    decimals = long.filter(~long.str.contains("e", literal=True))
    printed = decimals.cast(pl.Float64, strict=False).cast(pl.String)
    return printed.str.strip_chars_end("0") != decimals.str.strip_chars_end("0")


def _decimal_places(cells: pl.Expr) -> pl.Expr:
    return cells.str.len_bytes() - cells.str.find(".", literal=True) - 1
