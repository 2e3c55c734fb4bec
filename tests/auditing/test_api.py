"""The public calls explain themselves."""

import inspect

import pytest
from samples import sample

import geoconf
from geoconf import Calibration, Result
from geoconf.options import Method

CALLS = [
    geoconf.audit,
    Calibration.load,
    Calibration.save,
    Calibration.apply,
    Calibration.apply_on_cluster,
    Result.export,
    Result.map,
    Result.disclosure,
    Result.layer,
]


@pytest.mark.parametrize("call", CALLS)
def test_every_parameter_is_named_typed_and_documented(call):
    text = inspect.getdoc(call)
    documented = text.partition("Parameters\n")[2].partition("Returns\n")[0]
    headings = [line.partition(" : ")[0] for line in documented.splitlines() if line[:1].isalpha()]
    parameters = dict(inspect.signature(call).parameters)
    parameters.pop("self", None)
    assert set(", ".join(headings).split(", ")) == set(parameters)
    assert "Returns\n" in text
    assert ">>> " in text
    for parameter in parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert parameter.annotation is not parameter.empty


def test_a_mistyped_keyword_is_pythons_own_error():
    with pytest.raises(TypeError, match=r"^audit\(\) got an unexpected keyword argument 'covrage'"):
        geoconf.audit(sample(), covrage=0.9)


def test_the_defaults_shown_are_those_that_flags_are_checked_with():
    assert Method.parse.__kwdefaults__.items() <= geoconf.audit.__kwdefaults__.items()


def test_a_calibration_shows_only_its_documented_names():
    calibration = geoconf.audit(sample()).calibration
    names = {name for name in dir(calibration) if not name.startswith("_")}
    assert names == {"load", "save", "apply", "apply_on_cluster", "model_version", "radii"}
