"""What geoconf writes, it can read back."""

import errno
import sys

import pytest
from samples import sample

import geoconf
from geoconf.writing.formats.geopackage.database import failure
from geoconf.writing.reopen import Exported


@pytest.mark.parametrize("column", ["ROWID", "_rowid_", "OGR_GEOMETRY", "ogr_geometry"])
def test_a_column_named_like_a_reserved_word_verifies(column):
    folder = geoconf.audit(sample().assign(**{column: 5000})).export("out", formats="gpkg")
    assert geoconf.verify(folder).failures == []
    assert len(Exported.open(folder).layer("placed", {"id": str}))


def test_ids_with_a_guarding_apostrophe_find_their_partners():
    rows = sample(abstain=0)
    rows["id"] = [f"{'-=@+'[at % 4]}a{at}" for at in range(len(rows))]
    folder = geoconf.audit(rows).export("out", formats="csv")
    assert "'=a1," in (folder / "placed.csv").read_text("utf-8")
    joined = geoconf.read(
        rows.drop(columns=["true_lat", "true_lon"]), truth=folder / "placed.csv"
    ).whole.rows
    assert joined["true_lat"].count() == len(rows)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_file_that_cannot_grow_is_not_called_malformed(tmp_path):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, usual[1]))
    try:
        error = failure(tmp_path / "a.gpkg", Exception("database disk image is malformed"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert error.errno == errno.EFBIG
