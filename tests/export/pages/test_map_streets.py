"""The street map, which loads only when asked for."""

import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browsing import expect, mapped
from PIL import Image
from samples import sample


@pytest.fixture
def tiles():
    Image.new("RGB", (256, 256), "lime").save(png := io.BytesIO(), "PNG")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(png.getvalue())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_users_tiles_load_only_on_a_click(visit, tiles):
    mapped(sample(), tiles=tiles + "{z}/{x}/{y}.png")
    page = visit("out/map.html")
    assert visit.problems == []
    page.get_by_role("button", name="Street map").click()
    expect(page.locator("#streets")).to_have_attribute("aria-pressed", "true")
    page.wait_for_timeout(500)  # tiles fade in
    assert Image.open(io.BytesIO(page.screenshot())).convert("RGB").getpixel((900, 700)) == (
        0,
        255,
        0,
    )
    assert all(url.startswith(tiles) for url in visit.problems)
    visit.problems.clear()


def test_a_street_map_that_cannot_load_says_so(visit):
    mapped(sample())
    page = visit("out/map.html")
    page.get_by_role("button", name="Street map").click()
    expect(page.locator("#streets-message")).to_contain_text("could not load")
    visit.problems.clear()
