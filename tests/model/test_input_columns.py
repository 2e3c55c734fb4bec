"""What the users' columns are called in the output."""

import polars as pl

from geoconf.model.input_columns import InputColumns


def test_no_two_output_names_clash_in_any_case():
    expected = {
        "Id": "input_Id",
        "ID": "id",
        "status": "input_status_2",
        "input_status": "input_status",
        "town": "town",
        "Town": "input_Town",
        "*": "input_*",
    }
    types = dict.fromkeys(expected, pl.String)
    columns = InputColumns(types, {}, {"ID": "id"}, frozenset(), frozenset(), "a.csv")
    assert columns.output_names == expected
