"""Real Chromium, which may reach nothing but loopback."""

import os
import re
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    names = [os.environ.get("GEOCONF_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("no Chromium on PATH: install it, or set GEOCONF_CHROMIUM")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a file. Requests beyond loopback are stopped, and like console errors they fail the test."""
    contexts, problems = [], []

    def open_page(path, fragment="", ready=True, **options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1300, "height": 800}} | options)
        )
        page = contexts[-1].new_page()
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        page.on(
            "request",
            lambda request: request.url.startswith("http") and problems.append(request.url),
        )
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        page.goto(Path(path).resolve().as_uri() + fragment)
        if ready:
            page.wait_for_selector("html[data-ready=true]", state="attached")
        return page

    open_page.problems = problems
    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
