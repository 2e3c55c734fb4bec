"""Replies as scripts keep them: in pages, keyed, projected, and with errors among them."""

import json
from pathlib import Path

import pyproj
import pytest
from samples import EXAMPLES

import geoconf

SERVICES = sorted(path.stem for path in (EXAMPLES / "geocoders").glob("*.jsonl"))
ERRORS = [
    "<html><body>Bad Gateway</body></html>",
    "",
    429,
    {"error": "over the limit"},
    {"error": {"code": 498}},
    {"message": "Forbidden"},
    {"status": 401, "title": "Unauthorized"},
    {"meta": {"status_code": 429}, "results": {"error": {"type": "Qps"}}},
    {"geocoding": {"errors": ["timeout"]}, "features": []},
    {"something": "unforeseen"},
    [{"error": "over the limit"}],
]


def lat_of(n):
    return 45 + n / 100


def geocodio(n):
    best = {"location": {"lat": lat_of(n), "lng": 5.5}, "accuracy_type": "rooftop"}
    return {"results": [best, best | {"location": {"lat": 1.5, "lng": 1.5}}]}


def mapbox(n):
    geometry = {"type": "Point", "coordinates": [5.5, lat_of(n)]}
    about = {"mapbox_id": "a", "feature_type": "street"}
    return {"features": [{"id": "a", "geometry": geometry, "properties": about}] * 2}


def arcgis(n, wkid=4326):
    x, y = pyproj.Transformer.from_crs(4326, wkid, always_xy=True).transform(5.5, lat_of(n))
    about = {"ResultID": n, "Status": "M", "Score": 90, "Addr_type": "StreetName"}
    return {"location": {"x": x, "y": y}, "attributes": about}


def arcgis_page(numbers, wkid=4326):
    return {"spatialReference": {"wkid": wkid}, "locations": [arcgis(n, wkid) for n in numbers]}


def write(lines):
    texts = [line if isinstance(line, str) else json.dumps(line) for line in lines]
    Path("replies.jsonl").write_text("\n".join(texts))
    return "replies.jsonl"


def outcomes(lines):
    return geoconf.inspect(write(lines)).summary["outcomes"]


def audit(lines, **reading):
    truth = [f"{n},{lat_of(n) - 0.01},5.5" for n in range(1, 7)]
    Path("truth.csv").write_text("\n".join(["id,lat,lon", *truth]))
    return geoconf.audit(geoconf.read(write(lines), truth="truth.csv", **reading))


def sample_lines(service):
    lines = (EXAMPLES / "geocoders" / f"{service}.jsonl").read_text().splitlines()
    return list(map(json.loads, lines))


def sample_replies(service):
    lines = sample_lines(service)
    for line in lines:
        del line["id"]
    return [line.get("response", line) for line in lines]


PAGES = [(1, 2, 3), (4, 5), (6,)]
BATCHES = {
    "pages": [arcgis_page(page) for page in PAGES],
    "a list of pages": [[arcgis_page(page) for page in PAGES]],
    "wrapped pages": [{"id": page[0], "response": arcgis_page(page)} for page in PAGES],
    "a CRS for each page": list(map(arcgis_page, PAGES, (3857, 2154, 4230))),
    "a CRS for each line": [
        {"id": n, "response": {"spatialReference": {"wkid": wkid}, "candidates": [arcgis(n, wkid)]}}
        for n, wkid in enumerate((3857, 2154, 4230) * 2, 1)
    ],
    "a CRS for each point": [
        {"id": n, "location": arcgis(n, wkid)["location"] | {"spatialReference": {"wkid": wkid}}}
        for n, wkid in enumerate((3857, 2154, 4230) * 2, 1)
    ],
    "keyed": [{"results": {n: {"query": "a", "response": geocodio(n)} for n in range(1, 7)}}],
    "keyed pages": [{"results": {n: {"response": geocodio(n)} for n in page}} for page in PAGES],
    "pages under any key": [{"job": "a", "out": arcgis_page(page)} for page in PAGES],
    "rows under any key": [
        {"n": 6, "items": [{"id": n, "y": lat_of(n), "x": 5.5} for n in range(1, 7)]}
    ],
    "a cache by id": [{n: mapbox(n) for n in range(1, 7)}],
    "pages of rows": [
        {"data": [{"id": n, "lat": lat_of(n), "lon": 5.5} for n in page]} for page in PAGES
    ],
    "replies as text": [{"id": n, "body": json.dumps(geocodio(n))} for n in range(1, 7)],
    "one result a line": [{"id": n, "raw": geocodio(n)["results"][0]} for n in range(1, 7)],
}


@pytest.mark.parametrize("form", BATCHES)
def test_each_query_of_a_batch_is_one_row_in_the_right_place(form):
    placed = audit(BATCHES[form]).placed
    assert placed.error_m.tolist() == pytest.approx([1112] * 6, abs=1)


@pytest.mark.parametrize(
    ("key", "item"),
    [
        ("batch", mapbox),
        ("batchItems", lambda n: {"statusCode": 200, "response": geocodio(n)}),
        ("results", lambda n: {"query": "a", "response": geocodio(n)}),
    ],
)
def test_pages_without_ids_keep_their_queries(key, item):
    pages = [{key: list(map(item, page))} for page in PAGES]
    assert outcomes(pages) == {"placed": 6}
    assert outcomes(pages[:1]) == {"placed": 3}


def test_a_failed_page_is_invalid_and_an_empty_one_is_nothing():
    pages = [{"error": {"code": 498}}, arcgis_page(()), arcgis_page((1, 2))]
    assert outcomes(pages) == {"placed": 2, "invalid": 1}


@pytest.mark.parametrize("service", SERVICES)
def test_an_error_is_invalid_for_every_service_even_if_errors_come_first(service):
    replies = sample_replies(service)
    kept = [*ERRORS, replies[0], replies[1], replies[40], None]
    lines = [{"id": n, "response": reply} for n, reply in enumerate(kept)]
    assert outcomes(lines) == {"placed": 2, "abstained": 2, "invalid": len(ERRORS)}


@pytest.mark.parametrize("service", SERVICES)
def test_bare_replies_are_a_row_each_with_pages_of_html_among_them(service):
    replies = sample_replies(service)
    page = "<!DOCTYPE html>\n<html>\n<style>p\n{color: red}</style>\n</html>"
    lines = [page, page, replies[0], "429 Too Many Requests", {"error": "busy"}, replies[1]]
    assert outcomes(lines) == {"placed": 2, "invalid": 4}


@pytest.mark.parametrize("service", SERVICES)
def test_plain_coordinates_beside_a_reply_are_the_truth(service):
    truth = {"latitude": 47.01, "longitude": 2.02}
    lines = [sample_lines(service)[0] | truth]
    placed = geoconf.audit(write(lines)).placed
    assert placed.error_m.tolist() == pytest.approx([10], abs=0.01)


def test_the_candidates_of_one_saved_reply_are_not_rows():
    assert outcomes([geocodio(1)]) == {"placed": 1}
    assert outcomes([mapbox(1) | {"attribution": "a"}]) == {"placed": 1}


def test_rows_under_a_status_are_not_candidates():
    rows = [{"id": n, "lat": lat_of(n), "lon": 5.5} for n in range(5)]
    assert outcomes([{"status": "ok", "results": rows}]) == {"placed": 5}


def test_a_message_of_the_users_own_is_no_error():
    lines = [
        {"id": 1, "message": "ring twice", "response": geocodio(1)},
        {"id": 2, "message": "back door", "response": {"results": []}},
        {"id": 3, "status": 503, "response": None},
        {"id": 4, "error": "timed out"},
    ]
    assert outcomes(lines) == {"placed": 1, "abstained": 1, "invalid": 2}


def test_an_error_among_plain_rows_is_invalid():
    lines = [
        {"id": 1, "lat": 45.5, "lon": 5.5},
        {"id": 2, "error": "quota"},
        {"id": 3, "lat": None},
    ]
    assert outcomes(lines) == {"placed": 1, "abstained": 1, "invalid": 1}


def test_a_road_entrance_is_not_the_place():
    result = sample_replies("here")[0]["items"][0]
    truth = {"true_lat": 47.01, "true_lon": 2.02}
    for line in (result | truth, {"response": result} | truth):
        placed = geoconf.audit(write([line, line | {"id": "b"}])).placed
        assert placed.error_m.tolist() == pytest.approx([10, 10], abs=0.01)


def test_a_path_inside_an_unknown_services_results_can_be_named():
    hits = [{"geo": {"phi": lat_of(1), "lam": 5.5}, "country": "XX"}] * 2
    lines = [{"id": 1, "response": {"hits": hits}}, {"id": 2, "response": {"hits": []}}]
    with pytest.raises(geoconf.GeoconfError, match=r"result\.geo\.phi, result\.geo\.lam"):
        audit(lines)
    result = audit(
        lines, columns={"resolved_lat": "result.geo.phi", "resolved_lon": "result.geo.lam"}
    )
    assert result.placed.error_m.tolist() == pytest.approx([1112], abs=1)
    assert len(result.abstained) == 1
    assert set(result.radii.locale) == {"all"}


@pytest.mark.parametrize(
    "fields",
    [
        {"response": {"results": [{"id": n, "lat": 45.5, "lon": 5.5} for n in range(3)]}},
        {"lat": 45.5, "lon": 5.5, "data": {"home": {"lat": 1.5}, "work": {"lat": 2.5}}},
        {"lat": 45.5, "lon": 5.5, "rows": [{"a": 1}, {"a": 2}]},
        {"lat": 45.5, "lon": 5.5, "response": "Paris", "message": "a note"},
    ],
)
def test_a_line_that_is_one_query_stays_one_row(fields):
    assert outcomes([{"case": 1} | fields, {"case": 2} | fields]) == {"placed": 2}


def test_a_file_of_nothing_but_errors_is_refused_as_that():
    lines = [{"id": n, "response": {"error": "bad key"}} for n in range(3)]
    with pytest.raises(geoconf.GeoconfError, match=r"only errors.*bad key"):
        outcomes(lines)


def test_half_a_point_in_a_result_is_invalid():
    half = {"results": [{"location": {"lat": None, "lng": 5.5}, "accuracy_type": "rooftop"}]}
    assert outcomes([geocodio(1), half]) == {"placed": 1, "invalid": 1}


def test_errors_are_invalid_under_any_key_that_holds_one_result():
    kept = [{"position": {"lat": 45.5, "lng": 5.5}}, {"error": "busy"}, "<html>", None]
    lines = [{"id": n, "mine": reply} for n, reply in enumerate(kept)]
    assert outcomes(lines) == {"placed": 1, "abstained": 1, "invalid": 2}


def test_a_cache_keyed_by_the_query_has_a_row_for_each():
    cache = {"1 Point Road": geocodio(1), "Gold": {"results": []}, "Paris": geocodio(2)}
    assert outcomes([cache]) == {"placed": 2, "abstained": 1}


def geoapify(n):
    about = {"result_type": "building", "rank": {"confidence": 1}}
    return {"query": {"text": "a"}, "lat": lat_of(n), "lon": 5.5} | about


@pytest.mark.parametrize("wrapper", [{}, {"page": 1}, {"job": "a"}, {"id": "job-1"}])
@pytest.mark.parametrize("pages", [PAGES, PAGES[::-1], [range(1, 7)]])
@pytest.mark.parametrize("item", [geoapify, mapbox])
def test_a_batch_that_is_a_bare_list_has_a_row_for_each_query(wrapper, pages, item):
    lines = [list(map(item, page)) for page in pages]
    if item is mapbox:
        lines = [line if len(line) > 1 else line[0] for line in lines]
    if wrapper:
        lines = [wrapper | {"response": line} for line in lines]
    assert outcomes(lines) == {"placed": 6}


@pytest.mark.parametrize(
    ("found", "nothing"),
    [
        (geocodio(1), {"results": [], "error": "Could not geocode address. No matches found."}),
        (geocodio(1), {"error": "No matches found"}),
        (sample_replies("nominatim")[0][0], {"error": "Unable to geocode"}),
    ],
)
def test_no_match_in_a_geocoders_own_words_is_no_error(found, nothing):
    lines = [{"id": n, "response": each} for n, each in enumerate([found, nothing, ERRORS[3]])]
    assert outcomes(lines) == {"placed": 1, "abstained": 1, "invalid": 1}


@pytest.mark.parametrize("key", ["response", "raw", "bing", None])
def test_bings_point_has_its_latitude_first_wherever_it_is_kept(key):
    results = [
        {"entityType": "Address", "point": {"type": "Point", "coordinates": [lat_of(n), 5.5]}}
        for n in range(1, 7)
    ]
    lines = [{"id": n} | ({key: each} if key else each) for n, each in enumerate(results, 1)]
    assert audit(lines).placed.error_m.tolist() == pytest.approx([1112] * 6, abs=1)


def geojson(coordinates):
    return {"type": "Point", "coordinates": coordinates}


@pytest.mark.parametrize(
    "points",
    [
        [geojson([5.5, 45.5]), geojson([]), geojson(["east", "north"])],
        [geojson([5.5, 45.5]), None, geojson("5")],
        [geojson([5.5, 45.5]), "not found", "5.5 x"],
        [geojson([5.5, 45.5]), None, {"type": "Polygon", "coordinates": "ring"}],
        [{"x": 5.5, "y": 45.5}, {"x": "NaN", "y": "NaN"}, {"x": "east", "y": "north"}],
    ],
)
def test_unreadable_text_in_a_point_is_invalid(points):
    lines = [{"id": n, "geometry": point} for n, point in enumerate(points)]
    assert outcomes(lines) == {"placed": 1, "abstained": 1, "invalid": 1}
