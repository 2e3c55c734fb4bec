<qgis version="3.22.0" styleCategories="Symbology|Labeling|Fields|MapTips|Rendering" labelsEnabled="0" hasScaleBasedVisibilityFlag="0">
  <renderer-v2 type="RuleRenderer" enableorderby="1" symbollevels="0">
    <rules key="root">
      <rule key="abstention_rates0" symbol="0" label="No answer for under 10%" filter="&quot;cell_degrees&quot; = 2 ^ clamp(0, floor(log(2, coalesce(@map_scale, 4000000) / 4000000)), 4) AND &quot;n_rows&quot; &gt;= 10 AND &quot;rate&quot; &lt; 0.1" />
      <rule key="abstention_rates1" symbol="1" label="No answer for 10 to 25%" filter="&quot;cell_degrees&quot; = 2 ^ clamp(0, floor(log(2, coalesce(@map_scale, 4000000) / 4000000)), 4) AND &quot;n_rows&quot; &gt;= 10 AND &quot;rate&quot; &gt;= 0.1 AND &quot;rate&quot; &lt; 0.25" />
      <rule key="abstention_rates2" symbol="2" label="No answer for 25 to 50%" filter="&quot;cell_degrees&quot; = 2 ^ clamp(0, floor(log(2, coalesce(@map_scale, 4000000) / 4000000)), 4) AND &quot;n_rows&quot; &gt;= 10 AND &quot;rate&quot; &gt;= 0.25 AND &quot;rate&quot; &lt; 0.5" />
      <rule key="abstention_rates3" symbol="3" label="No answer for half or more" filter="&quot;cell_degrees&quot; = 2 ^ clamp(0, floor(log(2, coalesce(@map_scale, 4000000) / 4000000)), 4) AND &quot;n_rows&quot; &gt;= 10 AND &quot;rate&quot; &gt;= 0.5" />
      <rule key="abstention_rates4" symbol="4" label="No answer, among under 10 rows" filter="&quot;cell_degrees&quot; = 2 ^ clamp(0, floor(log(2, coalesce(@map_scale, 4000000) / 4000000)), 4) AND &quot;n_rows&quot; &lt; 10 AND &quot;n_abstained&quot; &gt; 0" />
    </rules>
    <symbols>
      <symbol name="0" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="circle" />
            <Option name="color" type="QString" value="255,255,255,240" />
            <Option name="outline_color" type="QString" value="156,0,64,255" />
            <Option name="outline_width" type="QString" value="0.2" />
            <Option name="size" type="QString" value="6.4" />
          </Option>
        </layer>
        <layer class="FontMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="font" type="QString" value="Sans Serif" />
            <Option name="chr" type="QString" value="%" />
            <Option name="color" type="QString" value="34,48,60,255" />
            <Option name="size" type="QString" value="2.3" />
            <Option name="size_unit" type="QString" value="MM" />
            <Option name="outline_width" type="QString" value="0" />
            <Option name="outline_color" type="QString" value="0,0,0,0" />
            <Option name="offset" type="QString" value="0,-0.3" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="char">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="round(100 * &quot;rate&quot;) || '%'" />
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
            <Option name="name" type="QString" value="circle" />
            <Option name="color" type="QString" value="255,255,255,240" />
            <Option name="outline_color" type="QString" value="156,0,64,255" />
            <Option name="outline_width" type="QString" value="0.2" />
            <Option name="size" type="QString" value="6.4" />
          </Option>
        </layer>
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="circle" />
            <Option name="color" type="QString" value="156,0,64,45" />
            <Option name="outline_color" type="QString" value="156,0,64,255" />
            <Option name="outline_width" type="QString" value="0.2" />
            <Option name="size" type="QString" value="6.4" />
          </Option>
        </layer>
        <layer class="FontMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="font" type="QString" value="Sans Serif" />
            <Option name="chr" type="QString" value="%" />
            <Option name="color" type="QString" value="34,48,60,255" />
            <Option name="size" type="QString" value="2.3" />
            <Option name="size_unit" type="QString" value="MM" />
            <Option name="outline_width" type="QString" value="0" />
            <Option name="outline_color" type="QString" value="0,0,0,0" />
            <Option name="offset" type="QString" value="0,-0.3" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="char">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="round(100 * &quot;rate&quot;) || '%'" />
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
            <Option name="name" type="QString" value="circle" />
            <Option name="color" type="QString" value="255,255,255,240" />
            <Option name="outline_color" type="QString" value="156,0,64,255" />
            <Option name="outline_width" type="QString" value="0.2" />
            <Option name="size" type="QString" value="6.4" />
          </Option>
        </layer>
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="circle" />
            <Option name="color" type="QString" value="156,0,64,115" />
            <Option name="outline_color" type="QString" value="156,0,64,255" />
            <Option name="outline_width" type="QString" value="0.2" />
            <Option name="size" type="QString" value="6.4" />
          </Option>
        </layer>
        <layer class="FontMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="font" type="QString" value="Sans Serif" />
            <Option name="chr" type="QString" value="%" />
            <Option name="color" type="QString" value="34,48,60,255" />
            <Option name="size" type="QString" value="2.3" />
            <Option name="size_unit" type="QString" value="MM" />
            <Option name="outline_width" type="QString" value="0" />
            <Option name="outline_color" type="QString" value="0,0,0,0" />
            <Option name="offset" type="QString" value="0,-0.3" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="char">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="round(100 * &quot;rate&quot;) || '%'" />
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
            <Option name="name" type="QString" value="circle" />
            <Option name="color" type="QString" value="156,0,64,240" />
            <Option name="outline_color" type="QString" value="156,0,64,255" />
            <Option name="outline_width" type="QString" value="0.2" />
            <Option name="size" type="QString" value="6.4" />
          </Option>
        </layer>
        <layer class="FontMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="font" type="QString" value="Sans Serif" />
            <Option name="chr" type="QString" value="%" />
            <Option name="color" type="QString" value="255,255,255,255" />
            <Option name="size" type="QString" value="2.3" />
            <Option name="size_unit" type="QString" value="MM" />
            <Option name="outline_width" type="QString" value="0" />
            <Option name="outline_color" type="QString" value="0,0,0,0" />
            <Option name="offset" type="QString" value="0,-0.3" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="Map" name="properties">
                <Option type="Map" name="char">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="round(100 * &quot;rate&quot;) || '%'" />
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
            <Option name="name" type="QString" value="diamond" />
            <Option name="color" type="QString" value="156,0,64,255" />
            <Option name="outline_color" type="QString" value="255,255,255,255" />
            <Option name="outline_width" type="QString" value="0.15" />
            <Option name="size" type="QString" value="2" />
          </Option>
        </layer>
      </symbol>
    </symbols>
    <orderby>
      <orderByClause asc="1" nullsFirst="0">"n_rows"</orderByClause>
    </orderby>
  </renderer-v2>
</qgis>
