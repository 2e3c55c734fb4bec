"""Where a project opens, against pyproj."""

import pyproj
import pytest

from geoconf.writing.qgis.project import initial_view

TO_MERCATOR = pyproj.Transformer.from_crs(4326, 3857, always_xy=True)


@pytest.mark.parametrize(
    ("box", "shown"),
    [
        ((0, 40, 20, 50), (-1, 39, 21, 51)),
        ((2, 47, 2, 47), (1.99, 46.99, 2.01, 47.01)),
        ((160, -20, 185, -10), (159, -21, 180, -9)),
        ((175, -20, 200, -10), (-180, -21, -159, -9)),
        ((0, 64.5, 10, 84.5), (-1, 63.5, 11, 85)),
    ],
)
def test_the_view_is_the_box_with_a_margin_in_web_mercator(box, shown):
    crs, corners = initial_view(box)
    assert crs == 3857
    assert corners == pytest.approx(
        TO_MERCATOR.transform(*shown[:2]) + TO_MERCATOR.transform(*shown[2:])
    )
