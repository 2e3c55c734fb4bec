<qgis version="3.22.0" styleCategories="Symbology|Labeling|Fields|MapTips|Rendering" labelsEnabled="0" hasScaleBasedVisibilityFlag="0">
  <renderer-v2 type="RuleRenderer" enableorderby="0" symbollevels="0">
    <rules key="root">
      <rule key="placed0" symbol="0" label="Pin" filter="&quot;status&quot; IN ('covered', 'missed') AND (coalesce(@map_scale, 0) &lt; if(&quot;status&quot; = 'missed', 700000, 25000) OR coalesce(&quot;radius_m&quot; * 1000 / @map_scale, 9) &gt; 3 AND NOT &quot;radius_m&quot; &gt; 250000)" />
      <rule key="placed1" symbol="1" label="Pin, real place unknown" filter="&quot;status&quot; = 'unchecked'" />
      <rule key="placed2" symbol="2" label="Pin, no radius yet" filter="&quot;status&quot; = 'unbounded'" />
    </rules>
    <symbols>
      <symbol name="0" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="cross" />
            <Option name="color" type="QString" value="34,48,60,255" />
            <Option name="outline_color" type="QString" value="34,48,60,255" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="size" type="QString" value="2.2" />
            <Option name="joinstyle" type="QString" value="miter" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="size">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="2.2 * coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.35), 1)" />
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
                  <Option name="expression" type="QString" value="2.0 * min(coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.35), 1), scale_linear(coalesce(&quot;radius_m&quot; * 1000 / @map_scale, 9), 1, 8, 0.55, 1))" />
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
            <Option name="name" type="QString" value="square" />
            <Option name="color" type="QString" value="255,255,255,0" />
            <Option name="outline_color" type="QString" value="133,133,133,255" />
            <Option name="outline_width" type="QString" value="0.25" />
            <Option name="size" type="QString" value="2.8" />
            <Option name="joinstyle" type="QString" value="miter" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="size">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="2.8 * coalesce(scale_linear(ln(@map_scale), 12, 19, 1, 0.35), 1)" />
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
