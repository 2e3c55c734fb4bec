import os
from dataclasses import dataclass

import pytest
from postgres_server import postgres  # noqa: F401
from samples import sample

from geoconf.cli import main

SLOW_FIXTURES = {"browser", "cluster", "postgres"}
# Any test whose id holds one of these. The doctests still run each public call.
SLOW_NAMES = (
    "qgis",
    "_claims.py",
    "calibration/test_guarantee.py",
    "calibration/test_covariate_shift.py",
    "calibration/test_methods.py",
    "cli/test_endings.py",
    "cli/test_terminal.py",
    "stats/test_statistics.py",
    "writing/folder/test_folder.py",
    "sharing/",
    "findings/test_",
    "reading/containers/test_container_limits.py",
    "comparing/test_compare.py",
    "auditing/test_drift.py",
    "sampling/test_sample.py",
    "comparing/test_scorecard",
    "verifying/test_self_test",
    "sweeping/test_sweep.py",
    "regions/test_cut.py",
    "test_quoted_line_breaks_across_blocks",
    "tests/test_project.py",
    "zones/test_zone_evidence.py",
    "zones/test_zone_trust.py",
)
# Any test whose id holds one of these is left to CI, as are those marked `long` one by one.
LONG_NAMES = (
    "comparing/test_compare_claims.py",
    "comparing/test_scorecard_weights.py",
    "auditing/test_cluster.py",
    "plugin/test_qgis_plugin.py",
    "test_the_commands_in_the_docs_run",
    "test_the_airports_script_makes_the_example",
    "web/test_map_cuts.py",
    "web/test_map_folium.py",
    "web/test_map_layout.py",
    "web/test_map_streets.py",
    "web/test_map_zones.py",
)


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def said(self):
        """Everything printed, as one line."""
        return " ".join((self.out + self.err).split())


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        capsys.readouterr()
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return Run(code, *capsys.readouterr())

    return run


@pytest.fixture
def rows_csv(tmp_path):
    sample().to_csv(tmp_path / "rows.csv", index=False)
    return "rows.csv"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        is_named = any(name in item.nodeid for name in SLOW_NAMES)
        if is_named or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if any(name in item.nodeid for name in LONG_NAMES):
            item.add_marker(pytest.mark.long)


def pytest_sessionfinish(session):
    """CI sets GEOCONF_NO_SKIPS, so that a missing Chromium, QGIS or fiona cannot pass unseen."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", [])
    if excused := os.environ.get("GEOCONF_MAY_LACK"):
        skipped = [report for report in skipped if excused not in report.longrepr[-1]]
    if skipped and os.environ.get("GEOCONF_NO_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
