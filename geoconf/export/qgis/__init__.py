"""What QGIS opens."""
