"""Text in each encoding."""

from pathlib import Path

import pandas as pd
import pytest
from saved_rows import BODY, CLEAN, ROWS, assert_refused, assert_same

import geoconf


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(encoding):
    Path("rows.csv").write_bytes(CLEAN.encode(encoding))
    assert_same("rows.csv")


def test_an_accent_far_into_the_file_and_a_named_encoding():
    for encoding, word, given in (("cp1252", "Straße €", None), ("cp1251", "Улица", "cp1251")):
        text = pd.Series(["x" * 3000] * 149 + [word])
        ROWS.assign(address=text).to_csv("rows.csv", index=False, encoding=encoding)
        assert_same(geoconf.read("rows.csv", encoding=given), text)


def test_a_bad_byte_in_a_late_ragged_line_is_refused(cli):
    Path("rows.csv").write_bytes((CLEAN + BODY * 30).encode() + b"x,\xff\n")
    assert_refused(cli("audit", "rows.csv"), "not utf-8 text throughout")
