"""The Folium map."""

import html
from typing import Any

import folium
from branca.element import Element, Figure
from jinja2.utils import htmlsafe_json_dumps

from geoconf.model.report import Line
from geoconf.options import Output
from geoconf.writing.web import rendering
from geoconf.writing.web.map import libraries, plots
from geoconf.writing.web.map.content import MapContent
from geoconf.writing.web.map.packing import packed

MOST_POINTERS = 300
MOST_PRINTED_LINES = 10
# Before Folium's script, which must find the map at its full size. Of what the scripts need,
# Safari and Firefox got DecompressionStream last. A browser without it keeps the table and a message.
_GO_LIVE = '<script>if (window.DecompressionStream) document.body.classList.add("live")</script>'


class _OfflineMap(folium.Map):
    """A map that links to nothing on the web, until a user adds a layer that needs it."""

    def __init__(self, title: str, body: dict[str, str]) -> None:
        super().__init__(
            tiles=None,
            zoom_control="topright",
            zoom_snap=0.125,
            # So that a user's `fit_bounds` is done at once. folium.js lifts it.
            zoom_animation_threshold=0,
        )
        self.default_js = []
        self.default_css = []
        self.glyphicons_css = ""
        self._title = title
        self._body = body

    def render(self, **kwargs: Any) -> None:  # type: ignore[override]
        """Writes the page into whichever figure holds the map by now."""
        figure = self.get_root()
        assert isinstance(figure, Figure)
        figure.title = figure.title or html.escape(self._title)
        figure.header.add_child(_Verbatim(_head()), name="geoconf")
        figure.header.add_child(libraries.NeededLinks(figure), name="geoconf_links")
        for name, part in self._body.items():
            figure.html.add_child(_Verbatim(part), name=f"geoconf_{name}")
        super().render(**kwargs)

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


def folium_map(content: MapContent, output: Output) -> folium.Map:
    """The whole page. Its street map loads only when the reader asks."""
    # Apart, since joining them would copy the data, which can be most of a run's memory.
    body = {
        "panel": _GO_LIVE + _panel(content),
        "data": f'<script type="application/json" id="geoconf-data">{packed(content)}</script>',
        "script": rendering.script("map/js/main.js") + _street_tiles(output),
    }
    return _OfflineMap(content.report.title, body)


def _head() -> str:
    styles = rendering.stylesheet("map/map.css", "map/rows.css")
    return f'<link rel="icon" href="data:,">{libraries.leaflet()}<style>{styles}</style>'


def _street_tiles(output: Output) -> str:
    tiles = {"url": output.tiles, "credit": output.tiles_credit}
    return (
        f'<script type="application/json" id="street-tiles">{htmlsafe_json_dumps(tiles)}</script>'
    )


def _panel(content: MapContent) -> str:
    return rendering.rendered(
        "map/panel.html",
        content=content,
        report=content.report,
        locales=_by_locale(content.report.lines),
        pointers=content.pointers[:MOST_POINTERS],
        most_printed=MOST_PRINTED_LINES,
        plots=content.plots,
        width=plots.WIDTH,
        height=plots.HEIGHT,
    )


def _by_locale(lines: list[Line]) -> list[tuple[str, list[Line]]]:
    """Each locale with its lines, largest first."""
    grouped: dict[str, list[Line]] = {}
    for line in lines:
        grouped.setdefault(line.locale, []).append(line)

    def n_rows(locale: str) -> int:
        return sum(line.n_rows for line in grouped[locale])

    largest_first = sorted(grouped, key=n_rows, reverse=True)
    return [(locale, grouped[locale]) for locale in largest_first]
