<qgis version="3.22.0" styleCategories="Symbology|Labeling|Fields|MapTips|Rendering" labelsEnabled="0" hasScaleBasedVisibilityFlag="0">
  <renderer-v2 type="RuleRenderer" enableorderby="0" symbollevels="0">
    <rules key="root">
      <rule key="misses0" symbol="0" label="From pin to real place" filter="&quot;error_m&quot; &lt;= 100000" />
      <rule key="misses1" symbol="1" label="The same, over 100 km" filter="&quot;error_m&quot; &gt; 100000" />
    </rules>
    <symbols>
      <symbol name="0" type="line" alpha="1" clip_to_extent="1">
        <layer class="SimpleLine" enabled="1" pass="0">
          <Option type="Map">
            <Option name="line_color" type="QString" value="230,159,0,210" />
            <Option name="line_width" type="QString" value="0.25" />
            <Option name="capstyle" type="QString" value="round" />
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="line" alpha="1" clip_to_extent="1">
        <layer class="SimpleLine" enabled="1" pass="0">
          <Option type="Map">
            <Option name="line_color" type="QString" value="230,159,0,80" />
            <Option name="line_width" type="QString" value="0.12" />
            <Option name="capstyle" type="QString" value="round" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
</qgis>
