"""Lines that look like rows or abstentions, and are not. All rows are synthetic."""

import json
from pathlib import Path

import pandas as pd
import pytest
from samples import sample

import geoconf

RESOLVED = ["resolved_lat", "resolved_lon"]
ROWS = sample(40, locales=["FR"], abstain=0)[["true_lat", "true_lon", *RESOLVED]]


def read(given):
    return geoconf.read(given).whole.rows


def outcomes(given):
    return read(given)["outcome"].to_list()


def save_replies(replies):
    lines = [json.dumps({"id": at, "response": reply}) for at, reply in enumerate(replies)]
    Path("replies.jsonl").write_text("\n".join(lines))
    return "replies.jsonl"


@pytest.mark.parametrize("prefix", ["", "row "])
@pytest.mark.parametrize(
    "summary", ["\n" + ROWS.describe().to_csv(), "\nService,n,p50,95%,max\nOurs,40,12,45,60\n"]
)
def test_a_summary_with_short_names_is_not_placed(summary, prefix):
    rows = ROWS.rename(index=lambda at: f"{prefix}{at}")
    Path("rows.csv").write_text(rows.to_csv(index_label="id") + summary)
    found = outcomes("rows.csv")
    assert found[:40] == ["placed"] * 40
    assert set(found[40:]) == {"invalid"}


def test_a_shifted_line_is_seen_after_a_trip_through_pandas():
    rows = ROWS.assign(**{"Unnamed: 4": None})
    rows.loc[0] = [12.0, *ROWS.loc[0]]
    rows.to_csv("rows.csv", index=False)
    assert outcomes("rows.csv") == ["invalid"] + ["placed"] * 39


@pytest.mark.parametrize(
    ("column", "text", "outcome"),
    [
        ("status", "REQUEST_DENIED", "invalid"),
        ("http_status", "503", "invalid"),
        ("Geocode error", "Connection reset", "invalid"),
        ("status", "ZERO_RESULTS", "abstained"),
        ("status", "active", "abstained"),
        ("error", "Address could not be found", "abstained"),
        ("error", "None", "abstained"),
        ("account_status", "over limit", "abstained"),
    ],
)
def test_a_tables_own_status_tells_errors_from_no_match(column, text, outcome):
    rows = ROWS.assign(**{column: text})
    rows.loc[0, RESOLVED] = None
    assert outcomes(rows) == [outcome] + ["placed"] * 39


@pytest.mark.parametrize("failure", [{"success": False}, {"errorCode": 17}])
def test_a_reply_that_says_it_failed_is_invalid(failure):
    found = {"hits": [{"lat": 48.85, "lon": 2.35}]}
    nothing = {"hits": [], "success": True, "errorCode": 0}
    path = save_replies([found, nothing, {"hits": [], **failure}])
    assert outcomes(path) == ["placed", "abstained", "invalid"]


def test_results_in_a_list_within_a_list():
    place = {"entityType": "Address", "point": {"type": "Point", "coordinates": [48.85, 2.35]}}
    replies = [{"resourceSets": [{"resources": found}]} for found in ([place], [])]
    rows = read(save_replies([*replies, {"statusCode": 401, "resourceSets": []}]))
    assert rows["outcome"].to_list() == ["placed", "abstained", "invalid"]
    assert rows.select(RESOLVED).row(0) == (48.85, 2.35)


def test_a_path_within_such_results_can_be_named():
    path = save_replies([{"sets": [{"hits": [{"geo": {"phi": 48.85, "lam": 2.35}}]}]}] * 2)
    columns = {"resolved_lat": "result.geo.phi", "resolved_lon": "result.geo.lam"}
    rows = geoconf.read(path, columns=columns).whole.rows
    assert rows.select(RESOLVED).row(0) == (48.85, 2.35)


def test_the_cure_for_json_in_a_csv_cell_works():
    reply = json.dumps({"hits": [{"lat": 48.8512, "lon": 2.3512}]})
    table = pd.DataFrame({"id": [1, 2], "response": reply})
    table.to_csv("replies.csv", index=False)
    with pytest.raises(geoconf.GeoconfError, match=r"response holds JSON.*JSON Lines"):
        read("replies.csv")
    table.to_json("replies.jsonl", orient="records", lines=True)
    assert read("replies.jsonl")["resolved_lat"].to_list() == [48.8512, 48.8512]


def test_a_lone_mark_in_a_one_cell_point_abstains():
    cells = pd.DataFrame({"resolved_point": ["48.85,2.35", "48.9,2.4", "-999", "-9999.0", "48.85"]})
    assert outcomes(cells) == ["placed", "placed", "abstained", "abstained", "invalid"]
