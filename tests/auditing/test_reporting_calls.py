"""What compare, sweep, verify, inspect and self_test have in common."""

from concurrent.futures import CancelledError
from threading import Event

import pytest
from samples import sample

import geoconf

MARKUP = "<b>FR"
ROWS = sample(200, locales=["FR"]).assign(locale=MARKUP)


def audited():
    return geoconf.audit(ROWS).export("out", formats="geojson")


def inspected(**options):
    ROWS.to_csv("rows.csv", index=False)
    return geoconf.inspect("rows.csv", **options)


CALLS = {
    "compare": lambda **options: geoconf.compare(audited(), "out", **options),
    "sweep": lambda **options: geoconf.sweep(ROWS, "population", max_bins=2, **options),
    "verify": lambda **options: geoconf.verify(audited(), **options),
    "inspect": inspected,
    "self_test": geoconf.self_test,
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_reports_progress_and_stops_when_cancelled_meanwhile(name):
    cancel = Event()
    with pytest.raises(CancelledError):
        CALLS[name](on_progress=lambda step: cancel.set(), cancel=cancel)


@pytest.mark.parametrize("name", CALLS)
def test_a_mistyped_keyword_names_the_call(name):
    with pytest.raises(TypeError, match=rf"^{name}\(\) got an unexpected keyword argument 'sed'"):
        CALLS[name](sed=1)


@pytest.mark.parametrize("name", ["compare", "sweep", "inspect"])
def test_a_notebook_gets_a_table_in_which_users_text_stays_text(name):
    shown = CALLS[name]()._repr_html_()
    assert "<table" in shown
    assert "&lt;b&gt;FR" in shown
    assert MARKUP not in shown
