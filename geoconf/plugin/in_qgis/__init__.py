"""The Processing plugin, which `geoconf qgis-plugin` zips.

It runs in QGIS's own Python, 3.7 or later, and imports only QGIS, the standard library and itself.
"""


def classFactory(iface: object) -> object:
    """What QGIS calls to load a plugin."""
    from .provider import Plugin

    return Plugin()
