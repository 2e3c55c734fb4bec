"""A canary in every cell and folder must stay out of the files that are made to be sent on."""

from pathlib import Path

import numpy as np
from contests import contest

import geoconf


def test_no_canary_reaches_a_shared_file():
    # The last 30 rows are visits to one home, which is a locale of its own.
    lat = np.r_[np.linspace(40, 41, 60), np.full(30, 45)]
    locale = ["FR"] * 60 + ["canary close"] * 30
    Path("canary").mkdir()
    for name, metres in (("old", 9), ("new", 9000)):
        rows = contest({name: np.full(90, metres)}, lat, lat, locale=locale)
        rows = rows.drop(columns="geocoder").astype({"resolved_lat": object})
        rows = rows.assign(id="canary" + rows.id.astype(str), address="1 Canary Road")
        if name == "new":
            rows.loc[3, "resolved_lat"] = "canary text"
        rows.to_csv(f"canary/{name}.csv", index=False)
        geoconf.audit(f"canary/{name}.csv").export(f"canary/{name}", formats="csv")

    card = geoconf.scorecard("canary/old.csv", "canary/new.csv", releases=True)
    comparison = geoconf.compare("canary/old", "canary/new", fail_if_worse=True)
    assert "canary text" in str(card)
    assert "canary close" in card.verdict
    assert "canary close" in " ".join(comparison.failures)

    card.export("out", formats="html")
    comparison.export("out", formats="html")
    for name in ("scorecard.html", "scorecard.md", "compare.md"):
        text = Path("out", name).read_text("utf-8")
        assert "canary" not in text.lower(), name
        assert all(words in text for words in ("FR", "locale B", "withheld")), name
