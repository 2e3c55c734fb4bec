"""Turn a geocoder's pins into honest circles.

`read` opens a geocoder's output, `audit` calibrates radii on it, and `Calibration.apply` puts them on new rows.

>>> result = geoconf.audit("examples/airports.csv")
>>> result.export("out", formats="gpkg").name
'out'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from geoconf.errors import GeoconfError
from geoconf.version import __version__

if TYPE_CHECKING:
    from geoconf.comparing.compare import Comparison, compare
    from geoconf.comparing.scorecard import Scorecard, scorecard
    from geoconf.inputs.read import Rows, read
    from geoconf.jobs.apply import Calibration, Result
    from geoconf.jobs.audit import audit
    from geoconf.jobs.inspect import inspect
    from geoconf.jobs.qgis_plugin import qgis_plugin
    from geoconf.jobs.sample import sample
    from geoconf.jobs.selftest import self_test
    from geoconf.jobs.sweep import sweep
    from geoconf.jobs.verify import verify
    from geoconf.results.sample import Sample
    from geoconf.results.sweep import Sweep

__all__ = [
    "Calibration",
    "Comparison",
    "GeoconfError",
    "Result",
    "Rows",
    "Sample",
    "Scorecard",
    "Sweep",
    "__version__",
    "audit",
    "compare",
    "inspect",
    "qgis_plugin",
    "read",
    "sample",
    "scorecard",
    "self_test",
    "sweep",
    "verify",
]

# Loaded on first use, so that `geoconf --help` imports no library.
_HOMES = {
    "Calibration": "jobs.apply",
    "Comparison": "comparing.compare",
    "Result": "jobs.apply",
    "Rows": "inputs.read",
    "Sample": "results.sample",
    "Scorecard": "comparing.scorecard",
    "Sweep": "results.sweep",
    "audit": "jobs.audit",
    "compare": "comparing.compare",
    "inspect": "jobs.inspect",
    "qgis_plugin": "jobs.qgis_plugin",
    "read": "inputs.read",
    "sample": "jobs.sample",
    "scorecard": "comparing.scorecard",
    "self_test": "jobs.selftest",
    "sweep": "jobs.sweep",
    "verify": "jobs.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'geoconf' has no attribute {name!r}")
    home = import_module(f"geoconf.{_HOMES[name]}")
    return getattr(home, name)


def __dir__() -> list[str]:
    return __all__
