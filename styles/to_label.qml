<qgis version="3.22.0" styleCategories="Symbology|Fields|Forms|MapTips" labelsEnabled="0">
  <renderer-v2 type="singleSymbol" enableorderby="0" symbollevels="0">
    <symbols>
      <symbol name="0" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="circle" />
            <Option name="color" type="QString" value="230,159,0,255" />
            <Option name="outline_color" type="QString" value="34,48,60,200" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="size" type="QString" value="3" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <editable>
    <field name="sample_id" editable="0" />
  </editable>
</qgis>
