<qgis version="3.22.0" styleCategories="Symbology|Labeling|Fields|MapTips|Rendering" labelsEnabled="0" hasScaleBasedVisibilityFlag="0">
  <renderer-v2 type="RuleRenderer" enableorderby="0" symbollevels="0">
    <!-- A rule's key starts with the field that ranks the rows. A row is drawn once that spans 2 mm. -->
    <rules key="root">
      <rule key="gap_m0" symbol="0" label="Gap between the two pins" filter="&quot;gap_m&quot; * 1000 &gt; 2 * coalesce(@map_scale, 0)" />
      <rule key="gap_m1" symbol="1" label="Second opinion's pin" filter="&quot;gap_m&quot; * 1000 &gt; 2 * coalesce(@map_scale, 0)" />
      <rule key="gap_m2" symbol="2" label="Pin with a wide gap" filter="&quot;gap_m&quot; * 1000 &gt; 2 * coalesce(@map_scale, 0)" />
      <rule key="radius_m0" symbol="3" label="Pin with a large radius" filter="&quot;radius_m&quot; * 1000 &gt; 2 * coalesce(@map_scale, 0)" />
    </rules>
    <symbols>
      <symbol name="0" type="marker" alpha="1" clip_to_extent="1">
        <layer class="GeometryGenerator" enabled="1" pass="0">
          <Option type="Map">
            <Option name="SymbolType" type="QString" value="Line" />
            <Option name="geometryModifier" type="QString" value="make_line($geometry, make_point(second_lon + 360 * round((resolved_lon - second_lon) / 360), second_lat))" />
          </Option>
          <symbol name="@0@0" type="line" alpha="1" clip_to_extent="1">
            <layer class="SimpleLine" enabled="1" pass="0">
              <Option type="Map">
                <Option name="line_color" type="QString" value="34,48,60,255" />
                <Option name="line_width" type="QString" value="0.25" />
                <Option name="line_style" type="QString" value="dash" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
      <symbol name="1" type="marker" alpha="1" clip_to_extent="1">
        <layer class="GeometryGenerator" enabled="1" pass="0">
          <Option type="Map">
            <Option name="SymbolType" type="QString" value="Marker" />
            <Option name="geometryModifier" type="QString" value="make_point(second_lon, second_lat)" />
          </Option>
          <symbol name="@1@0" type="marker" alpha="1" clip_to_extent="1">
            <layer class="SimpleMarker" enabled="1" pass="0">
              <Option type="Map">
                <Option name="name" type="QString" value="circle" />
                <Option name="color" type="QString" value="34,48,60,255" />
                <Option name="outline_color" type="QString" value="255,255,255,255" />
                <Option name="outline_width" type="QString" value="0.25" />
                <Option name="size" type="QString" value="2.0" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
      <symbol name="2" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="circle" />
            <Option name="color" type="QString" value="255,255,255,255" />
            <Option name="outline_color" type="QString" value="27,158,143,255" />
            <Option name="outline_width" type="QString" value="0.45" />
            <Option name="size" type="QString" value="2.0" />
          </Option>
        </layer>
      </symbol>
      <symbol name="3" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="circle" />
            <Option name="color" type="QString" value="255,255,255,255" />
            <Option name="outline_color" type="QString" value="27,158,143,255" />
            <Option name="outline_width" type="QString" value="0.45" />
            <Option name="size" type="QString" value="2.0" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
</qgis>
