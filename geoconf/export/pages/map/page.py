"""The Folium map."""

import html
from importlib.resources import files
from typing import Any

import folium
from branca.element import Element, Figure

from geoconf.export.pages import rendering
from geoconf.export.pages.map import plots
from geoconf.export.pages.map.content import MapContent
from geoconf.export.pages.map.packing import packed
from geoconf.export.report import Line

MOST_POINTERS = 300


class _OfflineMap(folium.Map):
    """A map that links to no script or style on the web."""

    def __init__(self) -> None:
        super().__init__(
            tiles=None, control_scale=False, zoom_control="topright", zoom_snap=0.125, max_zoom=20
        )
        self.default_js = []
        self.default_css = []
        self.glyphicons_css = ""

    def get_name(self) -> str:
        """The name that main.js and map.css know. Folium's random one would also make two saves differ."""
        return "map_geoconf"


class _Verbatim(Element):
    """branca runs an element's output through Jinja again, which would evaluate users' text."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text

    def render(self, **kwargs: Any) -> str:
        """The text as it was given."""
        return self.text


def folium_map(content: MapContent, tiles: str | None) -> folium.Map:
    """The whole page. `tiles` is the URL template of a street map, which loads only when the reader asks."""
    page = _OfflineMap()
    figure = page.get_root()
    assert isinstance(figure, Figure)
    figure.title = html.escape(content.report.title)
    figure.header.add_child(_Verbatim(_head()), name="geoconf")
    figure.html.add_child(_Verbatim(_body(content, tiles)), name="geoconf")
    return page


def _head() -> str:
    leaflet = files("xstatic.pkg.leaflet") / "data"
    styles = (leaflet / "leaflet.css").read_text("utf-8")
    styles += rendering.stylesheet("map/map.css")
    styles += (rendering.FOLDER / "map/rows.css").read_text("utf-8")
    source = (leaflet / "leaflet.js").read_text("utf-8")
    # A browser's tools would request the source map.
    library, _, _ = source.partition("//# sourceMappingURL")
    return f'<link rel="icon" href="data:,"><style>{styles}</style><script>{library}</script>'


def _body(content: MapContent, tiles: str | None) -> str:
    panel = rendering.rendered(
        "map/panel.html",
        content=content,
        report=content.report,
        locales=_by_locale(content.report.lines),
        pointers=content.pointers[:MOST_POINTERS],
        plots=content.plots,
        width=plots.WIDTH,
        height=plots.HEIGHT,
    )
    data = f'<script type="application/json" id="geoconf-data">{packed(content, tiles)}</script>'
    return panel + data + rendering.script("map/js/main.js")


def _by_locale(lines: list[Line]) -> list[tuple[str, list[Line]]]:
    """Each locale with its lines, largest first."""
    grouped: dict[str, list[Line]] = {}
    for line in lines:
        grouped.setdefault(line.locale, []).append(line)

    def n_rows(locale: str) -> int:
        return sum(line.n_rows for line in grouped[locale])

    largest_first = sorted(grouped, key=n_rows, reverse=True)
    return [(locale, grouped[locale]) for locale in largest_first]
