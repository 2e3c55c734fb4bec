<qgis version="3.22.0" styleCategories="Symbology|Labeling|Fields|MapTips|Rendering" labelsEnabled="0" hasScaleBasedVisibilityFlag="0" />
