<qgis version="3.22.0" styleCategories="Symbology|Labeling|Fields|MapTips|Rendering" labelsEnabled="0" hasScaleBasedVisibilityFlag="0">
  <renderer-v2 type="RuleRenderer" enableorderby="0" symbollevels="0">
    <rules key="root">
      <rule key="changes0" symbol="0" label="Better" filter="&quot;change&quot; = 'better'" />
      <rule key="changes1" symbol="1" label="Newly answered" filter="&quot;change&quot; = 'newly_placed'" />
      <rule key="changes2" symbol="2" label="Worse" filter="&quot;change&quot; = 'worse'" />
      <rule key="changes3" symbol="3" label="No longer answered" filter="&quot;change&quot; = 'newly_abstained'" />
    </rules>
    <symbols>
      <symbol name="0" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="circle" />
            <Option name="color" type="QString" value="43,123,186,255" />
            <Option name="outline_color" type="QString" value="255,255,255,170" />
            <Option name="outline_width" type="QString" value="0.1" />
            <Option name="size" type="QString" value="1.9" />
            <Option name="joinstyle" type="QString" value="miter" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="size">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="1.9 * coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.35), 1)" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
              <Option name="type" type="QString" value="collection" />
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
      <symbol name="1" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle" />
            <Option name="color" type="QString" value="255,255,255,255" />
            <Option name="outline_color" type="QString" value="27,158,143,255" />
            <Option name="outline_width" type="QString" value="0.45" />
            <Option name="size" type="QString" value="2.0" />
            <Option name="joinstyle" type="QString" value="miter" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="size">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="2.0 * coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.35), 1)" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
              <Option name="type" type="QString" value="collection" />
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
      <symbol name="2" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="2">
          <Option type="Map">
            <Option name="name" type="QString" value="equilateral_triangle" />
            <Option name="color" type="QString" value="230,159,0,255" />
            <Option name="outline_color" type="QString" value="34,48,60,200" />
            <Option name="outline_width" type="QString" value="0.12" />
            <Option name="size" type="QString" value="3.1" />
            <Option name="joinstyle" type="QString" value="miter" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="size">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="3.1 * coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.42), 1)" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
              <Option name="type" type="QString" value="collection" />
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
      <symbol name="3" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="3">
          <Option type="Map">
            <Option name="name" type="QString" value="diamond" />
            <Option name="color" type="QString" value="156,0,64,255" />
            <Option name="outline_color" type="QString" value="255,255,255,255" />
            <Option name="outline_width" type="QString" value="0.15" />
            <Option name="size" type="QString" value="3.8" />
            <Option name="joinstyle" type="QString" value="miter" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="size">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="3.8 * coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.38), 1)" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
              <Option name="type" type="QString" value="collection" />
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
</qgis>
