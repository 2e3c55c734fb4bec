"""The Python that has QGIS."""

import os
import shutil
import subprocess

import pytest

PYTHON = os.environ.get("GEOCONF_QGIS_PYTHON", "/usr/bin/python3")


def skip_without_qgis():
    trial = [PYTHON, "-c", "import qgis.core"]
    if not shutil.which(PYTHON) or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip(f"{PYTHON} has no QGIS: install python3-qgis, or set GEOCONF_QGIS_PYTHON")
