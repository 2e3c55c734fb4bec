"""A field is declared once, and the layers follow the declaration."""

import polars as pl
import pytest
from samples import sample

import geoconf
from geoconf.model import fields


@pytest.mark.parametrize("layer", ["placed", "truth", "misses", "abstained"])
def test_a_layer_has_its_fields_in_order_with_their_types(layer):
    folder = geoconf.audit(sample(), coverage=0.9).export("out", formats="parquet")
    (path,) = folder.rglob(f"{layer}.parquet")
    written = list(pl.read_parquet_schema(path).items())
    declared = [(field.name, field.type) for field in fields.fields_of(layer)]
    assert written[: len(declared)] == declared


def test_an_input_column_named_like_any_field_survives():
    roles = {"id", "locale", "split", "status", "candidate_rank", *fields.COORDINATES}
    names = sorted(set(fields.ROW_FIELDS) - roles)
    placed = geoconf.audit(sample().assign(**dict.fromkeys(names, "mine"))).placed
    assert (placed[[f"input_{name}" for name in names]] == "mine").all(axis=None)
