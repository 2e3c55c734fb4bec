"""The layer `zones`."""

import geopandas as gpd
import pandas as pd
import shapely
from samples import EXAMPLES

import geoconf


def test_the_layer_joins_namesakes_and_leaves_out_unused_zones():
    depots = gpd.read_file(EXAMPLES / "synthetic" / "depots.geojson").assign(name=list("xxyxzzyx"))
    far = gpd.GeoDataFrame({"name": ["far"]}, geometry=[shapely.box(0, 0, 1, 1)], crs=4326)
    rows = geoconf.read(EXAMPLES / "synthetic" / "callouts.csv")
    result = geoconf.audit(rows, zones=pd.concat([depots, far]))
    layer = result.layer("zones").set_index("zone")
    assert layer.n_pins.to_dict() == result.placed.zone.value_counts().to_dict()
    assert layer.geom_equals(depots.dissolve("name"), align=True).all()
