"""The map of a comparison."""

from browsing import expect, legend, search
from samples import sample

import geoconf


def test_the_comparisons_map(visit):
    old = sample()
    for name, rows in (("old", old), ("new", old.assign(resolved_lat=old.resolved_lat + 0.01))):
        geoconf.audit(rows).export(name, formats="gpkg")
    comparison = geoconf.compare("old", "new")
    page = visit(comparison.export("out") / "compare.html")
    assert legend(page) == comparison.changes.change.value_counts().to_dict()
    search(page, comparison.changes.id[0])
    expect(page.locator("#card")).to_contain_text(
        f"Error before{comparison.changes.old_error_m[0]:.0f} m"
    )
