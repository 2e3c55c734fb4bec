"""The coordinate parser, on seeded random values."""

import numpy as np
import polars as pl
import pytest

import geoconf
from geoconf.reading.coordinates import degrees, split_cells

VALUES = np.random.default_rng(0).uniform(-90, 90, 500).round(6)
STYLES = [
    "{x}", " {x:+} ", "{x:e}", "{comma}", "{minus}{a}", "{a} {side}", "{side}{a}", "{a}°{lower}", "{x}°", "'{x}",
    "{d}°{m}'{s:.4f}\"{side}", "{d}° {m}′ {s:.4f}″ {side}", "{side} {d} {m} {s:.4f}", "{sign}{d}:{m:02}:{s:.4f}",
    "{d}º{minutes:.6f}’{side}", "{sign}{d}°{m}'{s:.4f}''",
]  # fmt: skip


def typed(style, x, sides="NS"):
    d, minutes = divmod(abs(x) * 60, 60)
    m, s = divmod(minutes * 60, 60)
    side = sides[int(x < 0)]
    parts = {
        "x": x,
        "a": abs(x),
        "d": int(d),
        "m": int(m),
        "s": s,
        "minutes": minutes,
        "side": side,
    }
    signs = {"sign": "-" * int(x < 0), "minus": "−" * int(x < 0), "comma": str(x).replace(".", ",")}
    return style.format(**parts, **signs, lower=side.lower())


@pytest.mark.parametrize("style", STYLES)
def test_each_style_reads_back(style):
    found = degrees(pl.Series([typed(style, x) for x in VALUES]), "NS").to_numpy()
    assert found == pytest.approx(VALUES, abs=1e-5 if "e}" in style else 1e-7)


@pytest.mark.parametrize(
    "text",
    [
        "2.5 E",
        "-48.5 N",
        "48°60'N",
        "48°30'61\"",
        "N48S",
        "48.5°30'",
        "1.2.3",
        "about 48",
        "48,5,1",
        "--4",
        "°",
    ],
)
def test_doubtful_text_is_not_a_number(text):
    assert degrees(pl.Series([text]), "NS").to_list() == [None]


def test_random_text_never_raises():
    rng = np.random.default_rng(1)
    cells = pl.Series(
        [
            "".join(rng.choice(list("0159.,-− °'\"NSEWe:()P;٣"), rng.integers(12)))
            for _ in range(20_000)
        ]
    )
    for column in (cells, *split_cells(cells, lon_first=False)):
        assert len(degrees(column, "NS")) == len(cells)


@pytest.mark.parametrize(
    "form",
    [
        "{y},{x}",
        "({y}, {x})",
        "{y} {x}",
        "{cy}; {cx}",
        "{cy}, {cx}",
        "POINT ({x} {y})",
        "SRID=4326;Point Z({x} {y} 9)",
        "{n} {e}",
        "{e}, {n}",
    ],
)
def test_whole_points_in_one_cell(form):
    cells = [
        form.format(
            y=y,
            x=x,
            cy=typed("{comma}", y),
            cx=typed("{comma}", x),
            n=typed(STYLES[11], y),
            e=typed(STYLES[11], x, "EW"),
        )
        for y, x in zip(VALUES, VALUES[::-1], strict=True)
    ]
    lat, lon = split_cells(pl.Series(cells), lon_first=False)
    assert degrees(lat, "NS").to_numpy() == pytest.approx(VALUES, abs=1e-7)
    assert degrees(lon, "EW").to_numpy() == pytest.approx(VALUES[::-1], abs=1e-7)


def test_one_number_is_not_a_point():
    assert degrees(split_cells(pl.Series(["48.5"]), lon_first=False)[1], "EW").to_list() == [None]


def pin_in(column, *cells):
    rows = geoconf.read(pl.DataFrame({column: cells})).whole.rows
    return rows.select("resolved_lat", "resolved_lon").row(0)


def test_wkt_is_read_in_the_srid_that_it_states():
    # ED50 lies about 140 m from WGS 84 in Paris.
    assert pin_in("geom", "SRID=4230;POINT(2.35 48.85)") == pytest.approx(
        (48.8491, 2.3487), abs=1e-4
    )
    assert pin_in("geom", "SRID=0;POINT(2.35 48.85)") == (48.85, 2.35)
    with pytest.raises(geoconf.GeoconfError, match="mixes the SRIDs"):
        pin_in("geom", "SRID=4230;POINT(2.35 48.85)", "SRID=4326;POINT(2.35 48.85)")


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("london_latlon", "51.5,-0.12"),
        ("Salon Lat/Lng", "51.5,-0.12"),
        ("london_lonlat", "-0.12,51.5"),
        ("lonlat_london", "-0.12,51.5"),
    ],
)
def test_a_heading_gives_the_order_of_a_pair(column, cell):
    assert pin_in(column, cell) == (51.5, -0.12)
