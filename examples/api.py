"""Audit a resolver dump from Python, then put its radii on production rows.

usage: python examples/api.py   (writes to geoconf-out/)
"""

from pathlib import Path

import geoconf

DATA = Path(__file__).parent / "synthetic"
GAZETTEER = DATA / "gazetteer.db"

rows = geoconf.read(DATA / "dump-v1.json", gazetteer=GAZETTEER)
result = geoconf.audit(rows, coverage=[0.9, 0.95], model_version="1")
print(result.radii[["locale", "coverage", "radius_m", "realized"]])
print(*result.findings.sentence, sep="\n")
result.export("geoconf-out/audit")

calibration = geoconf.Calibration.load("geoconf-out/audit/calibration.json")
new_rows = geoconf.read(DATA / "production.csv", gazetteer=GAZETTEER)
production = calibration.apply(new_rows, on_progress=print)
print(production.circles[["place", "coverage", "radius_m", "n_rows", "geometry"]].head())
production.export("geoconf-out/production")
