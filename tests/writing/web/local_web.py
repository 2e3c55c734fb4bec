"""The web as the pages know it, answered from local copies."""

import io
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from browsing import colour_at
from filelock import FileLock
from PIL import Image

CACHE = Path(__file__).parents[3] / "node_modules" / ".cache" / "geoconf"
ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}


def npm_file(package, path):
    """A file of an npm package, which is fetched once."""
    folder = CACHE / package.replace("/", "-")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not any(folder.glob("*.tgz")):
            _fetch(package, folder)
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        return archive.extractfile(f"package/{path}").read()


def _fetch(package, folder):
    npm = shutil.which("npm") or pytest.skip("no npm on PATH")
    run = subprocess.run([npm, "pack", package], cwd=folder, capture_output=True, text=True)
    if run.returncode:
        pytest.skip(f"npm could not fetch {package}: {run.stderr}")


def answer(page, pattern, body, content_type):
    def fulfil(route):
        route.fulfill(body=body, content_type=content_type, headers=ANY_ORIGIN)

    page.route(re.compile(pattern), fulfil)


def png(colour):
    picture = io.BytesIO()
    Image.new("RGB", (256, 256), colour).save(picture, "PNG")
    return picture.getvalue()


def wait_for_colour(page, point, colour):
    """Tiles fade in."""
    for _ in range(30):
        if colour_at(page, *point) == colour:
            return
        page.wait_for_timeout(100)
    assert colour_at(page, *point) == colour


def forget_requests(visit, *starts):
    """Expected requests, and the browser's reports of those that were made to fail, are no problem."""
    visit.problems[:] = [each for each in visit.problems if not each.startswith(starts)]
