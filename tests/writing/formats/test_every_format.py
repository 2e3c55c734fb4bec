"""What every registered format must do. A new format is tested here without a further line."""

import json
import subprocess
import sys
import zipfile

import polars as pl
import pytest
import shapely
from samples import sample

import geoconf
from geoconf.formats import LAYER_FORMATS
from geoconf.model.layer import point_at, table_layer
from geoconf.writing.formats import driver_of
from geoconf.writing.reopen import Exported

pytestmark = pytest.mark.parametrize("form", LAYER_FORMATS, ids=lambda form: form.name)

ROWS = pl.DataFrame(
    {
        "row_no": [1, 2, 3, 4],
        "query": ["=1+1", 'Zürich, "HB"\n2', "2020-01-02", None],
        "pin_lat": [47.25, -90.0, 0.125, None],
        "pin_lon": [8.5, 180.0, -0.5, None],
    }
)


@pytest.fixture(scope="module")
def audit():
    rows = sample(120, locales=["FR"])
    rows.loc[0, "true_lat"] = 999
    return geoconf.audit(rows)


@pytest.mark.parametrize("n_rows", [0, 4])
def test_a_layer_reads_back_as_it_was_written(form, n_rows, tmp_path):
    rows = ROWS.head(n_rows)
    path = tmp_path / form.file_name("placed")
    driver = driver_of(form)
    driver.write(table_layer("placed", rows, point_at("pin")), {}, path)
    read = Exported(tmp_path, {}).layer("placed", {**rows.schema, "absent": pl.String})
    assert read.equals(rows.with_columns(absent=pl.lit(None, pl.String)))
    if form.has_geometry:
        wkb = [
            each for batch in driver.read(path, "placed", ["row_no"], True) for each in batch.wkb
        ]
        points = [*shapely.points([(8.5, 47.25), (180, -90), (-0.5, 0.125)]), None]
        assert list(shapely.from_wkb(wkb)) == points[:n_rows]


def test_verify_reads_it_and_misses_no_lost_row(form, audit):
    out = audit.export("out", formats=form.name)
    if not form.has_geometry:
        with pytest.raises(geoconf.GeoconfError, match="no layers with geometry"):
            geoconf.verify(out)
        return
    verification = geoconf.verify(out)
    assert (verification.checked, verification.failures) == ((form.title,), [])
    summary = json.loads((out / "summary.json").read_bytes())
    summary["counts"]["rows"] += 1
    (out / "summary.json").write_text(json.dumps(summary))
    assert geoconf.verify(out).failures == [f"{form.title}: rows that are lost: 121."]


def test_compare_finds_the_same_in_it_as_in_parquet(form, audit):
    out = audit.export("out", formats=form.name)
    reference = audit.export("reference", formats="parquet")
    expected = geoconf.compare(reference, reference).summary["locales"]
    assert geoconf.compare(reference, out).summary["locales"] == expected


def test_a_damaged_file_gets_a_message(form, audit):
    out = audit.export("out", formats=form.name)
    (out / form.file_name("placed")).write_bytes(b'a\n"\xff,,\n')
    with pytest.raises(geoconf.GeoconfError, match="placed cannot be read"):
        geoconf.compare(out, out)


def test_the_help_and_the_plugin_offer_it(form, cli):
    for command in ("audit", "apply", "compare", "scorecard"):
        assert form.name in cli(command, "--help").said.partition("--formats LIST")[2]
    with zipfile.ZipFile(geoconf.qgis_plugin()) as plugin:
        assert form.name in plugin.read("geoconf_qgis/formats.txt").decode().split()


def test_its_driver_loads_pandas_only_if_it_says_so(form):
    program = (
        "import sys, geoconf.writing.dataset, geoconf.writing.reopen;"
        f"import geoconf.writing.formats.{form.module};"
        "print('pandas' in sys.modules)"
    )
    loads_pandas = subprocess.check_output([sys.executable, "-c", program]).strip() == b"True"
    assert loads_pandas == form.imports_pandas
