"""The libraries in a map's head: Leaflet in full, and links to Folium's others once a user's layers need them."""

import base64
import json
import re
from importlib.resources import files
from typing import Any

import folium
from branca.element import CssLink, Element, Figure, JavascriptLink

from geoconf.writing.web import rendering

_LEAFLET = files("xstatic.pkg.leaflet") / "data"
# Folium's names for its links. Bootstrap stays out, because it would restyle the panel.
_JQUERY = "jquery"
_ICON_SCRIPT = "awesome_markers"
_ICON_STYLES = ("awesome_markers_font_css", "awesome_markers_css", "awesome_rotate_css")
# All but the two calls that stand-ins.js answers.
_CALLS_JQUERY = re.compile(r"\$\((?!`|document\)\.ready)|\$\.|\bjQuery\b")
_DRAWS_ICONS = re.compile(r"AwesomeMarkers|\bglyphicon-|\bfa-")


def leaflet() -> str:
    """Leaflet's styles, script and images, as tags that request nothing."""
    styles = (_LEAFLET / "leaflet.css").read_text("utf-8")
    styles = re.sub(r"images/([\w-]+\.png)", lambda found: _image(found[1]), styles)
    source = (_LEAFLET / "leaflet.js").read_text("utf-8")
    # A browser's tools would request the source map.
    library, _, _ = source.partition("//# sourceMappingURL")
    marker = {
        "iconUrl": _image("marker-icon.png"),
        "iconRetinaUrl": _image("marker-icon-2x.png"),
        "shadowUrl": _image("marker-shadow.png"),
    }
    markers = f'L.Icon.Default.imagePath = ""; L.Icon.Default.mergeOptions({json.dumps(marker)});'
    return f"<style>{styles}</style><script>{library}</script><script>{markers}</script>"


class NeededLinks(Element):
    """Folium's links to the web, for those libraries that the figure's script calls. geoconf's own calls none."""

    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self.figure = figure

    def render(self, **kwargs: Any) -> str:
        """A figure's head is rendered once every layer has written its script."""
        script = self.figure.script.render(**kwargs)
        # A plugin may count on any of them.
        head = self.figure.header._children.values()
        has_plugin = any(isinstance(tag, JavascriptLink) for tag in head)
        tags = []
        if has_plugin or _CALLS_JQUERY.search(script):
            tags.append(_script_link(_JQUERY))
        if has_plugin or _DRAWS_ICONS.search(script):
            tags += _icon_tags()
        stand_ins = (rendering.FOLDER / "map/stand-ins.js").read_text("utf-8")
        tags.append(f"<script>{stand_ins}</script>")
        return "".join(tags)


def _icon_tags() -> list[str]:
    urls = dict(folium.Map.default_css)
    styles = [CssLink(urls[name]).render() for name in _ICON_STYLES]
    return [_script_link(_ICON_SCRIPT), *styles, _glyphs_tag(urls)]


def _glyphs_tag(urls: dict[str, str]) -> str:
    """Older Folium links to these styles, and newer holds them."""
    if "glyphicons_css" in urls:
        return CssLink(urls["glyphicons_css"]).render()
    return f"<style>{folium.Map.glyphicons_css}</style>"


def _script_link(name: str) -> str:
    urls = dict(folium.Map.default_js)
    return JavascriptLink(urls[name]).render()


def _image(name: str) -> str:
    picture = (_LEAFLET / "images" / name).read_bytes()
    return f"data:image/png;base64,{base64.b64encode(picture).decode()}"
