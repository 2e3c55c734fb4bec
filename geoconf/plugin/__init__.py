"""The QGIS Processing plugin, and the command that packs it."""
