<qgis version="3.22.0" styleCategories="Symbology|Labeling|Fields|MapTips|Rendering" labelsEnabled="0" hasScaleBasedVisibilityFlag="0">
  <renderer-v2 type="RuleRenderer" enableorderby="0" symbollevels="0">
    <rules key="root">
      <rule key="truth0" symbol="0" label="Real place, inside its circle" filter="&quot;status&quot; = 'covered'" />
      <rule key="truth1" symbol="1" label="Real place, no radius yet" filter="&quot;status&quot; = 'unbounded'" />
      <rule key="truth2" symbol="2" label="Real place, outside its circle" filter="&quot;status&quot; = 'missed'" />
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
                  <Option name="expression" type="QString" value="1.9 * min(coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.35), 1), coalesce(scale_linear(ln(@map_scale), 9, 11.5, 1, 0.7), 1))" />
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
            <Option name="name" type="QString" value="square" />
            <Option name="color" type="QString" value="133,133,133,255" />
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
    </symbols>
  </renderer-v2>
</qgis>
