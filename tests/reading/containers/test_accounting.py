"""Each record of a text file or sheet is a row, or is set aside with a reason."""

import random
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import geoconf
from geoconf.reading.containers.csv import blocks

NAMES = ["id", "address", "true_lat", "true_lon", "resolved_lat", "resolved_lon", "note"]
BOTH = pytest.mark.parametrize("name", ["rows.csv", "rows.xlsx"])


def records(count, seed=0):
    chance = random.Random(seed)
    made = []
    for number in range(1, count + 1):
        lat = chance.uniform(44, 48)
        lon = chance.uniform(2, 8)
        points = [f"{value:.5f}" for value in (lat, lon, lat + 0.01, lon)]
        made.append([str(number), f"Mill Lane {number}", *points, ""])
    return made


def read(name, lines):
    if name.endswith(".csv"):
        Path(name).write_text("".join(",".join(line) + "\n" for line in lines), "utf-8")
    else:
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append([cell or None for cell in line])
        book.save(name)
    return geoconf.read(name).whole.rows


def slid(record):
    return [record[0], "Mill Lane", f" {record[0]}", *record[2:]]


DAMAGE = {
    "a comma in the address": lambda record: [slid(record)],
    "the same, with the blank last cell left off": lambda record: [slid(record)[:-1]],
    "the header again": lambda record: [NAMES],
    "units": lambda record: [["", "", "deg", "deg", "deg", "deg", ""]],
    "dashes": lambda record: [["", "", "-", "-", "-", "-", ""]],
    "a note": lambda record: [["Checked by hand up to here"]],
    "an empty line": lambda record: [[]],
}
ENDINGS = [
    [],
    [[], ["", "", "under 1 km", "under 5 km", "under 50 km"], ["", "", "0.2", "0.4", "0.6", "0.8"]],
    [[], ["metric", "value"], ["placed", "50"], ["worst", "12.5"]],
    [[], ["Summary"], ["rows", "50"]],
]


@BOTH
@pytest.mark.parametrize("seed", range(15))
def test_damage_never_adds_loses_or_moves_a_row(name, seed):
    chance = random.Random(seed)
    sound = []
    lines = []
    for record in records(chance.randint(30, 130), seed):
        if chance.random() < 0.15:
            lines += chance.choice(list(DAMAGE.values()))(record)
        else:
            lines.append(record)
            sound.append(record)
    lines += ENDINGS[seed % len(ENDINGS)]
    rows = read(name, [NAMES, *lines])
    placed = rows.filter(outcome="placed")
    set_aside = rows.filter(outcome="invalid")
    assert placed["id"].to_list() == [record[0] for record in sound]
    assert placed["true_lat"].to_list() == [float(record[2]) for record in sound]
    assert set_aside["reason"].count() == len(list(filter(None, lines))) - len(sound)


@BOTH
@pytest.mark.parametrize("count", [20, 150])
@pytest.mark.parametrize("second", [[*NAMES[:2], *NAMES[4:6], *NAMES[2:4]], [*NAMES, "tier"]])
def test_a_second_header_with_other_columns_is_refused(name, count, second):
    with pytest.raises(geoconf.GeoconfError, match="second header"):
        read(name, [NAMES, *records(count), second, *records(20)])


@BOTH
def test_a_blank_record_abstains_where_a_file_holds_only_points(name):
    rows = read(name, [["lat", "lon"], ["", ""], ["45.1", "2.1"], ["", ""], ["45.2", "2.2"]])
    assert rows["outcome"].to_list() == ["abstained", "placed"] * 2


def test_an_unnamed_index_keeps_a_blank_row():
    lines = [["", "name", "lat", "lon"], ["0", "a", "45.1", "2.1"], ["1", "", "", ""]]
    assert read("rows.csv", lines)["outcome"].to_list() == ["placed", "abstained"]


@BOTH
def test_a_table_with_no_header_is_refused(name):
    with pytest.raises(geoconf.GeoconfError, match="no header"):
        read(name, records(20))


@pytest.mark.parametrize("block", [2000, 10**6])
def test_an_unnamed_column_that_is_filled_late_is_kept(monkeypatch, block):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block)
    lines = [[*line, ""] for line in [NAMES, *records(150)]]
    lines[-1][-1] = "late"
    assert read("rows.csv", lines)["in:column_8"][-1] == "late"


@pytest.mark.parametrize("closed_at", [4, 20])
def test_a_stray_quote_is_refused_where_rows_have_no_decimals(closed_at):
    lines = [[str(number), "Mill Lane", "45", "2"] for number in range(30)]
    lines[3][1] = '"Mill Lane'
    lines[closed_at][1] = '"Mill Lane"'
    with pytest.raises(geoconf.GeoconfError, match="line 5: a quote opens"):
        read("rows.csv", [["id", "address", "lat", "lon"], *lines])


def test_odd_rows_are_still_rows():
    lines = [[f"shop {number}", "45.1234", "2.1234", "0.912"] for number in range(40)]
    lines[2][0] = lines[-1][0] = "Total"
    lines[5][1] = "45"
    lines[-4][1:] = ["not found", "no match", ""]
    rows = read("rows.csv", [["name", "lat", "lon", "score"], *lines])
    assert rows["outcome"].to_list() == ["placed"] * 36 + ["abstained"] + ["placed"] * 3


@pytest.mark.parametrize(("last", "stray"), [("roof", "0.93"), ("0.912", " 12"), ("", "12")])
def test_a_shift_is_seen_whatever_the_last_column_holds(last, stray):
    lines = [["Mill Lane", "45.1234", "2.1234", last] for _ in range(20)]
    lines[7] = ["Mill Lane", stray, "45.1234", "2.1234"]
    rows = read("rows.csv", [["address", "lat", "lon", "remark"], *lines])
    assert rows.filter(outcome="invalid")["row_no"].to_list() == [8]


def test_a_word_for_an_id_starts_no_summary():
    lines = records(40)
    lines[-4] = ["new", "Mill Lane"]
    assert "invalid" not in read("rows.csv", [NAMES, *lines])["outcome"].to_list()


def test_figures_below_a_table_are_no_abstentions():
    lines = [[f"shop {number}", "Mill Lane", "45.1234", "2.1234"] for number in range(9)]
    rows = read("rows.csv", [["id", "address", "lat", "lon"], *lines, [], ["match rate", "0.95"]])
    assert rows["outcome"].to_list() == ["placed"] * 9 + ["invalid"]


def test_a_second_header_with_other_names_is_refused():
    lines = [["1", "45.1234", "2.1234"]] * 5
    with pytest.raises(geoconf.GeoconfError, match="second header"):
        read("rows.csv", [["id", "lat", "lon"], *lines, ["id", "X", "Y"], *lines])


ODD_TEXTS = [
    "STD", "MAX", "Total", "Mean", "sum", "Average of all", "Summary", "95%", "id", "address", "lat",
    "lon", "X", "Y", "country", "deg", "km", "-", "---", "NA", "count:", "Gesamt", "12",
]  # fmt: skip
SAVERS = {"csv": "to_csv", "xlsx": "to_excel", "parquet": "to_parquet"}


def audited(frame, suffix, **options):
    name = f"rows.{suffix}"
    getattr(frame, SAVERS[suffix])(name, index=False)
    rows = geoconf.read(name)
    outcomes = dict(rows.whole.rows.select("in:note", "outcome").rows())
    return outcomes, pd.DataFrame(geoconf.audit(rows, **options).radii)


@pytest.mark.parametrize("suffix", SAVERS)
@pytest.mark.parametrize("seed", range(3))
def test_any_order_container_and_ids_give_the_same_radii(suffix, seed):
    chance = random.Random(seed)
    lines = records(50, seed)
    for number, line in enumerate(lines):
        line[4] = f"{float(line[2]) + chance.expovariate(50):.5f}"
        line[6] = f"row {number}"
        if number % 7 == 0:
            line[4:6] = [None, None]
    plain = pd.DataFrame(lines, columns=NAMES)
    shuffled = plain.sample(frac=1, random_state=seed)
    ids = [f"a{number}" for number in range(50 - len(ODD_TEXTS))]
    ids += chance.sample(ODD_TEXTS, len(ODD_TEXTS))
    renamed = shuffled.assign(id=ids, address=chance.choices(ODD_TEXTS, k=50))

    # The split hashes the ids, so under other ids the radii agree only if every row calibrates.
    for other, options in ((shuffled, {}), (renamed, {"calibration_fraction": "100%"})):
        outcomes, radii = audited(plain, "csv", **options)
        other_outcomes, other_radii = audited(other, suffix, **options)
        assert other_outcomes == outcomes
        assert other_radii["radius_m"].tolist() == radii["radius_m"].tolist()


@BOTH
def test_rows_below_a_blank_line_or_an_unreadable_row_are_still_rows(name):
    lines = records(40)
    lines[-8][2:6] = ["cannot find", "see notes", "", ""]
    lines[-2][2:6] = lines[-1][2:6] = [""] * 4
    rows = read(name, [NAMES, *lines[:-5], [], *lines[-5:-2], [], *lines[-2:]])
    assert rows["outcome"].to_list()[-7:] == ["placed"] * 5 + ["abstained"] * 2
