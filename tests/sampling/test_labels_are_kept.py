"""Labels come back to their rows, however the input was saved and the sheet was filled in."""

import geopandas
import numpy as np
import pandas as pd
import polars as pl
import pytest
import shapely
from samples import ROOT, sample, with_errors

import geoconf
from geoconf.reading import digests

TRUE = ["true_lat", "true_lon"]
N = 60
KNOWN = with_errors(
    pd.DataFrame(
        {
            "address": [f"{number} High Street" for number in range(N)],
            "resolved_lat": 47 + np.arange(N) // 3 / 7,
            "resolved_lon": 8.4912345,
        }
    ),
    np.arange(1.0, N + 1) * 30,
)
ROWS = KNOWN.drop(columns=TRUE)


def filled(sheet):
    points = KNOWN.set_index("address").loc[sheet.label, TRUE].to_numpy()
    return sheet.assign(true_lat=points[:, 0], true_lon=points[:, 1])


def labels(rows, truth):
    """What each labelled or skipped row was given, in the input's order."""
    read = geoconf.read(rows, truth=truth).labelled().filter(pl.col("weight").is_not_null())
    fields = ["label", "locale", "stratum", "weight", "is_skipped", "times_drawn"]
    return read.select(*fields, pl.col(TRUE).round(6)).rows()


@pytest.mark.parametrize("name", ["rows.csv", "rows.gpkg", "rows.geojson"])
def test_rows_with_no_id_survive_new_columns_and_another_format(name):
    drawn = geoconf.sample(ROWS, 30)
    sheet = filled(drawn.to_label)
    changed = ROWS.round(7).assign(checked="yes", id=range(N)).iloc[:, ::-1]
    if name == "rows.csv":
        changed.to_csv(name, index=False)
    else:
        pins = geopandas.points_from_xy(changed.pop("resolved_lon"), changed.pop("resolved_lat"))
        geopandas.GeoDataFrame(changed, geometry=pins, crs=4326).to_file(name)
    assert len(labels(ROWS, sheet)) == 30
    assert [row[0] for row in labels(name, sheet)] == [row[0] for row in labels(ROWS, sheet)]
    assert "all its cells" not in str(drawn.summary["notices"])


def test_the_digest_of_a_query_never_changes():
    pins = pl.DataFrame({"lat": [47.38, None], "lon": [8.49, None]})
    found = digests.written(digests.of_queries(pl.Series(["1 High St", "Nowhere"]), pins))
    assert found.to_list() == ["g02067808644177846415", "g11214126780298433015"]


def test_rows_that_differ_only_in_other_columns_are_repeats():
    log = pd.concat([ROWS] * 3).assign(seen=range(3 * N))
    first = filled(geoconf.sample(log, 90).to_label)
    given = {row[0]: row[5] for row in labels(log.assign(more=1), first)}
    assert given == first.label.value_counts().to_dict()
    second = geoconf.sample(geoconf.read(log, truth=first), 90).to_label
    assert set(pd.concat([first.label, second.label]).value_counts()) == {3}


@pytest.mark.parametrize("column", ["tier", "locale"])
def test_a_label_stays_in_the_stratum_that_it_was_drawn_from(column):
    rows = pd.concat([ROWS.assign(**{column: value}) for value in ("AA", "BB")])
    drawn = geoconf.sample(rows, 50)
    assert len(labels(rows, filled(drawn.to_label))) == 50
    assert "For 50 drawn rows, no id or query" in str(drawn.summary["notices"])


def test_a_sheet_of_0_2_0_joins_rows_with_no_id():
    stored = ROOT / "tests/stored/v2/labels-no-id"
    sheet = pd.read_csv(stored / "to-label.csv")
    found = {row[0]: row[-2] for row in labels(stored / "rows.csv", stored / "to-label.csv")}
    assert found == pytest.approx(dict(zip(sheet.label, sheet.true_lat, strict=True)))


@pytest.mark.parametrize("ids", [{}, {"id": [f"{number:03}" for number in range(N)]}])
def test_a_new_point_with_only_an_id_labels_its_drawn_row(ids):
    rows = ROWS.assign(**ids)
    path = geoconf.sample(rows, 30).export().with_suffix(".gpkg")
    layer = geopandas.read_file(path, layer="to_label")
    # The third row is passed over, and the last ten are not reached.
    done = filled(layer).iloc[:20].drop(index=2)
    points = shapely.points(done.true_lon, done.true_lat)
    added = geopandas.GeoDataFrame({"id": done.id}, geometry=points, crs=4326)
    added.to_file(path, layer="to_label", mode="a")
    typed = layer.drop(columns="geometry").assign(true_lat=done.true_lat, true_lon=done.true_lon)
    assert labels(rows, path) == labels(rows, pd.DataFrame(typed))
    assert [row[4] for row in labels(rows, path)].count(True) == 1


@pytest.mark.parametrize("name", ["back.csv", "back.gpkg"])
@pytest.mark.parametrize("cell", TRUE)
def test_a_pair_in_one_cell_is_read(name, cell):
    pairs = ["47.38, 8.49", "47.38 8.49", "(47.38,8.49)", "47,38; 8,49", "47,38, 8,49"]
    pairs += ["47°22'48\"N 8°29'24\"E", "8.49 E, 47.38 N", "47.38\t8.49", "POINT (8.49 47.38)"]
    sheet = geoconf.sample(ROWS, len(pairs) + 2).to_label.astype(dict.fromkeys(TRUE, object))
    sheet[cell] = [*pairs, "47,38", None]
    sheet.loc[len(pairs) + 1, TRUE] = ["47.38", "8.49"]
    if name == "back.csv":
        sheet.to_csv(name, index=False)
    else:
        geopandas.GeoDataFrame(sheet, geometry=[None] * len(sheet), crs=4326).to_file(name)
    assert [row[-2:] for row in labels(ROWS, name)] == [(47.38, 8.49)] * (len(pairs) + 1)


@pytest.mark.parametrize(("blank", "twin"), [(".csv", ".gpkg"), (".gpkg", ".csv")])
def test_a_blank_sheet_names_its_labelled_twin(blank, twin):
    path = geoconf.sample(ROWS, 20).export()
    blank, twin = path.with_suffix(blank), path.with_suffix(twin)
    if twin == path:
        filled(pd.read_csv(path)).to_csv(path, index=False)
    else:
        filled(geopandas.read_file(twin, layer="to_label")).to_file(twin, layer="to_label")
    with pytest.raises(geoconf.GeoconfError, match=f"still blank.*--truth .*{twin.name}"):
        geoconf.read(ROWS, truth=blank)
    assert len(labels(ROWS, [blank, twin])) == 20


def test_several_peoples_ranges_read_as_one_sheet():
    whole = filled(geoconf.sample(ROWS, 30).to_label)
    whole.loc[14, [*TRUE, "not_found"]] = [None, None, "x"]
    whole.loc[26:, TRUE] = None
    names = ["ann.csv", "bo.csv", "cy.csv"]
    for at, name in enumerate(names):
        own = whole.assign(note="by the gate, near 47.1, 8.2")
        own.loc[own.index // 10 != at, [*TRUE, "not_found", "note"]] = None
        own.to_csv(name, index=False)
    assert labels(ROWS, names[::-1]) == labels(ROWS, whole)
    assert len(labels(ROWS, names)) == 26


def test_points_placed_in_qgis_are_read_when_the_id_column_is_named():
    rows = sample(60, abstain=0)
    unlabelled = rows.drop(columns=["true_lat", "true_lon"])
    geoconf.sample(unlabelled, 60).export("labels")
    sheet = geopandas.read_file("labels/to-label.gpkg", layer="to_label")
    known = rows.set_index(rows.id.astype(str)).loc[sheet.id]
    sheet = sheet.set_geometry(geopandas.points_from_xy(known.true_lon, known.true_lat), crs=4326)
    sheet.to_file("filled.gpkg")
    read = geoconf.read(unlabelled, truth="filled.gpkg", columns={"truth_id": "id"})
    assert geoconf.audit(read).placed.true_lat.tolist() == rows.true_lat.tolist()


def test_a_row_with_a_time_keeps_the_digest_that_0_2_0_gave_it():
    cells = {"seen": [pd.Timestamp("2026-05-01 12:30")]}
    pins = geopandas.points_from_xy([2], [48])
    geopandas.GeoDataFrame(cells, geometry=pins, crs=4326).to_file("rows.gpkg")
    assert geoconf.sample("rows.gpkg", 1).to_label.sample_id[0] == "g02136676607310546782"
