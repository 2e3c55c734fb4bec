"""The examples in docstrings run as they would at the top of a checkout, but write to a scratch folder."""

from pathlib import Path

import pytest

import geoconf

EXAMPLES = Path(__file__).resolve().parent / "examples"


@pytest.fixture(autouse=True)
def doctests_see_the_examples(request, doctest_namespace):
    if not isinstance(request.node, pytest.DoctestItem):
        return
    scratch = request.getfixturevalue("tmp_path")
    (scratch / "examples").symlink_to(EXAMPLES)
    request.getfixturevalue("monkeypatch").chdir(scratch)
    doctest_namespace["geoconf"] = geoconf
