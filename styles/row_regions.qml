<qgis version="3.22.0" styleCategories="Symbology|Labeling|Fields|MapTips|Rendering" labelsEnabled="0" hasScaleBasedVisibilityFlag="0">
  <renderer-v2 type="RuleRenderer" enableorderby="0" symbollevels="0">
    <rules key="root">
      <rule key="row_regions0" symbol="0" label="{primary} region of a row" filter="NOT &quot;guarantee&quot; LIKE 'withdrawn%'" />
      <rule key="row_regions1" symbol="1" label="No guarantee" filter="&quot;guarantee&quot; LIKE 'withdrawn%'" />
    </rules>
    <symbols>
      <symbol name="0" type="fill" alpha="1" clip_to_extent="1">
        <layer class="SimpleFill" enabled="1" pass="0">
          <Option type="Map">
            <Option name="color" type="QString" value="0,0,0,0" />
            <Option name="style" type="QString" value="no" />
            <Option name="outline_color" type="QString" value="31,95,153,160" />
            <Option name="outline_width" type="QString" value="0.2" />
            <Option name="outline_style" type="QString" value="solid" />
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="fill" alpha="1" clip_to_extent="1">
        <layer class="SimpleFill" enabled="1" pass="0">
          <Option type="Map">
            <Option name="color" type="QString" value="0,0,0,0" />
            <Option name="style" type="QString" value="no" />
            <Option name="outline_color" type="QString" value="133,133,133,200" />
            <Option name="outline_width" type="QString" value="0.2" />
            <Option name="outline_style" type="QString" value="dash" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
</qgis>
