"""Which column plays which role."""

import pandas as pd
import pytest
from samples import sample

import geoconf


def renamed(*names):
    return sample().rename(
        columns=dict(
            zip(["true_lat", "true_lon", "resolved_lat", "resolved_lon"], names, strict=True)
        )
    )


@pytest.mark.parametrize(
    "names",
    [
        ("expected_y", "expected_x", "result_y", "result_x"),
        ("Lat (reference)", "Long (reference)", "LAT", "LONG"),
        ("latitude", "longitude", "geocoded_lat", "geocoded_lng"),
        ("CORRECTLAT", "CORRECTLON", "vendor_lat", "vendor_lon"),
    ],
)
def test_columns_are_found_by_the_names_people_use(names):
    assert geoconf.audit(renamed(*names)).placed.true_lat.equals(
        geoconf.audit(sample()).placed.true_lat
    )


@pytest.mark.parametrize(
    "names",
    [
        ("lat1", "lon1", "lat2", "lon2"),
        ("GEOMY", "GEOMX", "N", "E"),
        ("depot_lat", "depot_lon", "result_lat", "result_lon"),
    ],
)
def test_the_truth_is_never_guessed_and_the_offered_flags_work(cli, names):
    renamed(*names).to_csv("rows.csv", index=False)
    run = cli("audit", "rows.csv")
    flags = f"--column true_lat={names[0]} --column true_lon={names[1]}"
    assert run.code == 2
    assert flags in run.err
    assert cli("audit", "rows.csv", *flags.split(), "--formats", "").code == 0


def test_the_same_columns_cannot_be_both_points(cli, rows_csv):
    flags = (
        f"--column={side}_{axis}=true_{axis}"
        for side in ("true", "resolved")
        for axis in ("lat", "lon")
    )
    assert "same columns" in cli("audit", rows_csv, *flags).err


def test_rows_without_a_locale_are_counted_as_unknown():
    rows = sample()
    rows.loc[:9, "locale"] = [None, " "] * 5
    assert geoconf.audit(rows).radii.set_index("locale").n_rows["unknown"].tolist() == [10, 10]


def test_a_named_locale_outranks_the_column():
    rows = geoconf.read({"BE": sample()})
    assert set(rows.whole.rows["locale"]) == {"BE"}
    assert "locale" not in rows.source.inputs[0].roles


def test_the_users_id_outranks_the_geocoders_and_a_flag_outranks_both():
    cells = pd.DataFrame(
        {"Addr_type": ["POI"], "Score": 99, "X": 5.0, "Y": 52.0, "ResultID": 1, "ref": "r"}
    )
    assert geoconf.read(cells).whole.rows["id"].item() == "1"
    assert geoconf.read(cells.assign(uid="u")).whole.rows["id"].item() == "u"
    assert geoconf.read(cells.assign(uid="u"), columns={"id": "ref"}).whole.rows["id"].item() == "r"
