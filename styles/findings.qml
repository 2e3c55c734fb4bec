<qgis version="3.22.0" styleCategories="Symbology|Labeling|Fields|MapTips|Rendering" labelsEnabled="0" hasScaleBasedVisibilityFlag="0">
  <renderer-v2 type="RuleRenderer" enableorderby="0" symbollevels="0">
    <rules key="root">
      <rule key="findings0" symbol="0" label="Many rows with no answer" filter="kind IN ('abstentions', 'abstention_area')" />
      <rule key="findings1" symbol="1" label="Many rows outside their circles" filter="kind IN ('misses', 'miss_area')" />
      <rule key="findings2" symbol="2" label="Fallback point" filter="kind = 'fallback'" />
      <rule key="findings3" symbol="3" label="Off-centre place" filter="kind = 'off_centre'" />
      <rule key="findings4" symbol="4" label="Wrong place of the same name" filter="kind = 'namesake'" />
      <rule key="findings6" symbol="6" label="All pins shifted one way" filter="kind = 'shift'" />
      <rule key="findings5" symbol="5" label="Needs more labelled rows" filter="kind IN ('starved', 'loosely_known')" checkstate="0" />
    </rules>
    <symbols>
      <symbol name="0" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="hexagon" />
            <Option name="color" type="QString" value="156,0,64,255" />
            <Option name="outline_color" type="QString" value="34,48,60,255" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="size" type="QString" value="6" />
            <Option name="joinstyle" type="QString" value="miter" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="size">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="6 * coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.6), 1)" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
              <Option name="type" type="QString" value="collection" />
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
      <symbol name="1" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="pentagon" />
            <Option name="color" type="QString" value="230,159,0,255" />
            <Option name="outline_color" type="QString" value="34,48,60,255" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="size" type="QString" value="6" />
            <Option name="joinstyle" type="QString" value="miter" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="size">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="6 * coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.6), 1)" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
              <Option name="type" type="QString" value="collection" />
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
      <symbol name="2" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="square" />
            <Option name="color" type="QString" value="106,61,154,255" />
            <Option name="outline_color" type="QString" value="34,48,60,255" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="size" type="QString" value="5" />
            <Option name="joinstyle" type="QString" value="miter" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="size">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="5 * coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.6), 1)" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
              <Option name="type" type="QString" value="collection" />
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
      <symbol name="3" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="arrow" />
            <Option name="color" type="QString" value="43,123,186,255" />
            <Option name="outline_color" type="QString" value="34,48,60,255" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="size" type="QString" value="5" />
            <Option name="joinstyle" type="QString" value="miter" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="size">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="5 * coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.6), 1)" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
              <Option name="type" type="QString" value="collection" />
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
      <symbol name="4" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="equilateral_triangle" />
            <Option name="color" type="QString" value="255,255,255,255" />
            <Option name="outline_color" type="QString" value="34,48,60,255" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="size" type="QString" value="3.5" />
            <Option name="joinstyle" type="QString" value="miter" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="size">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="3.5 * coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.6), 1)" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
              <Option name="type" type="QString" value="collection" />
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
      <symbol name="5" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="circle" />
            <Option name="color" type="QString" value="133,133,133,255" />
            <Option name="outline_color" type="QString" value="34,48,60,255" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="size" type="QString" value="3.5" />
            <Option name="joinstyle" type="QString" value="miter" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="size">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="3.5 * coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.6), 1)" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
              <Option name="type" type="QString" value="collection" />
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
      <symbol name="6" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="diamond" />
            <Option name="color" type="QString" value="31,95,153,255" />
            <Option name="outline_color" type="QString" value="34,48,60,255" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="size" type="QString" value="3.5" />
            <Option name="joinstyle" type="QString" value="miter" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="size">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="3.5 * coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.6), 1)" />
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
