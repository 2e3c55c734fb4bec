"""The Folium map."""

import html
from importlib.resources import files
from itertools import groupby
from typing import Any

import folium
from branca.element import Element, Figure, MacroElement
from folium.template import Template

from geoconf.export.pages import rendering as pages
from geoconf.export.pages.map import plots
from geoconf.export.pages.map.content import MapContent
from geoconf.export.pages.map.packing import packed

MOST_POINTERS = 300


class _Verbatim(Element):
    """branca runs an element's output through Jinja again, which would evaluate users' text."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text

    def render(self, **kwargs: Any) -> str:
        return self.text


class _Start(MacroElement):
    _template = Template("{% macro script(this, kwargs) %}geoconf({{ this._parent.get_name() }});{% endmacro %}")


def folium_map(content: MapContent, tiles: str | None) -> folium.Map:
    page = folium.Map(tiles=None, control_scale=False, zoom_control="topright", zoom_snap=0.125, max_zoom=20)
    page.default_js, page.default_css, page.glyphicons_css = [], [], ""
    page._id = "geoconf"  # a random id would make two saves differ
    _Start().add_to(page)  # type: ignore[no-untyped-call]
    figure = page.get_root()
    assert isinstance(figure, Figure)
    figure.title = html.escape(content.report.title)
    leaflet = files("xstatic.pkg.leaflet") / "data"
    styles = (leaflet / "leaflet.css").read_text("utf-8") + pages.stylesheet("map/map.css")
    library = (leaflet / "leaflet.js").read_text("utf-8").partition("//# sourceMappingURL")[0]
    head = f'<link rel="icon" href="data:,"><style>{styles}</style><script>{library}</script>'
    figure.header.add_child(_Verbatim(head), name="geoconf")
    data = f'<script type="application/json" id="geoconf-data">{packed(content, tiles)}</script>'
    program = f"<script>function geoconf(map) {{\n{pages.script('map/js/main.js')}start(map);\n}}</script>"
    figure.html.add_child(_Verbatim(_panel(content) + data + program), name="geoconf")
    return page


def _panel(content: MapContent) -> str:
    locales = [(locale, list(lines)) for locale, lines in groupby(content.report.lines, lambda line: line.locale)]
    locales.sort(key=lambda each: -sum(line.n_rows for line in each[1]))
    return pages.rendered(
        "map/panel.html",
        content=content,
        report=content.report,
        locales=locales,
        pointers=content.pointers[:MOST_POINTERS],
        plots=content.plots,
        width=plots.WIDTH,
        height=plots.HEIGHT,
    )
