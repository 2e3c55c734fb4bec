"""The QGIS project (.qgz) that is written beside a GeoPackage."""
