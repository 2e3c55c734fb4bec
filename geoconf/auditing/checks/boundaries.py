"""Where the boundaries saved nothing, and why."""

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.calibration.splitting import FEWEST_CHOOSING_ROWS
from geoconf.errors import listed
from geoconf.regions.cut import Cut


def boundary_notices(fitted: Fitted) -> list[str]:
    """A note for the groups that keep plain circles, and for those whose cut regions came out no smaller."""
    if not isinstance(fitted.region, Cut):
        return []
    name = pl.format("{} {}", "locale", "group_name") if fitted.method.grouped else pl.col("locale")
    saved = pl.col("areas_saved").list.first()
    groups = fitted.region.groups.filter(saved.is_not_null()).with_columns(name=name)
    was_chosen = pl.col("n_choosing") > 0
    is_cut = pl.col("outside_weight") > 1
    cases = {
        "Too few labelled rows to try the boundaries in {}, so the circles there are plain. "
        f"It takes about {4 * FEWEST_CHOOSING_ROWS}.": ~was_chosen,
        "The boundaries did not help in {}, so the circles there are plain. They help where nearly all true "
        "points lie in their pin's polygon, and most of a circle does not.": was_chosen & ~is_cut,
        "The boundaries did not help in {}: at the primary level the cut regions came out no smaller than "
        "plain circles.": is_cut & (saved <= 0),
    }
    notices = []
    for sentence, applies in cases.items():
        names = groups.filter(applies)["name"]
        if len(names):
            notices.append(sentence.format(listed(names, 6)))
    return notices
