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
    from geoconf.auditing.apply import Calibration, Result
    from geoconf.auditing.audit import audit
    from geoconf.comparing.compare import Comparison, compare
    from geoconf.comparing.scorecard import Scorecard, scorecard
    from geoconf.plugin.packaging import qgis_plugin
    from geoconf.reading.inspect import inspect
    from geoconf.reading.read import Rows, read
    from geoconf.sampling.result import Sample
    from geoconf.sampling.sample import sample
    from geoconf.sweeping.result import Sweep
    from geoconf.sweeping.sweep import sweep
    from geoconf.verifying.selftest import self_test
    from geoconf.verifying.verify import verify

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
    "Calibration": "auditing.apply",
    "Comparison": "comparing.compare",
    "Result": "auditing.apply",
    "Rows": "reading.read",
    "Sample": "sampling.result",
    "Scorecard": "comparing.scorecard",
    "Sweep": "sweeping.result",
    "audit": "auditing.audit",
    "compare": "comparing.compare",
    "inspect": "reading.inspect",
    "qgis_plugin": "plugin.packaging",
    "read": "reading.read",
    "sample": "sampling.sample",
    "scorecard": "comparing.scorecard",
    "self_test": "verifying.selftest",
    "sweep": "sweeping.sweep",
    "verify": "verifying.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'geoconf' has no attribute {name!r}")
    home = import_module(f"geoconf.{_HOMES[name]}")
    return getattr(home, name)


def __dir__() -> list[str]:
    return __all__
