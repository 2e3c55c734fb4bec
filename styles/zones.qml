<qgis version="3.22.0" styleCategories="Symbology|Labeling|Fields|MapTips|Rendering" labelsEnabled="1" hasScaleBasedVisibilityFlag="0">
  <renderer-v2 type="RuleRenderer" enableorderby="0" symbollevels="0">
    <rules key="root">
      <rule key="zones0" symbol="0" label="Most pins trusted" filter="&quot;n_trusted&quot; * 2 &gt; &quot;n_pins&quot;" />
      <rule key="zones1" symbol="1" label="Half or more doubtful" filter="&quot;n_pins&quot; &gt; 0 AND &quot;n_trusted&quot; * 2 &lt;= &quot;n_pins&quot;" />
      <rule key="zones2" symbol="2" label="No pins, but possible rows" filter="&quot;n_pins&quot; = 0" />
    </rules>
    <symbols>
      <symbol name="0" type="fill" alpha="1" clip_to_extent="1">
        <layer class="SimpleFill" enabled="1" pass="0">
          <Option type="Map">
            <Option name="color" type="QString" value="106,61,154,8" />
            <Option name="style" type="QString" value="solid" />
            <Option name="outline_color" type="QString" value="106,61,154,220" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="outline_style" type="QString" value="solid" />
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="fill" alpha="1" clip_to_extent="1">
        <layer class="SimpleFill" enabled="1" pass="0">
          <Option type="Map">
            <Option name="color" type="QString" value="106,61,154,45" />
            <Option name="style" type="QString" value="solid" />
            <Option name="outline_color" type="QString" value="106,61,154,220" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="outline_style" type="QString" value="solid" />
          </Option>
        </layer>
      </symbol>
      <symbol name="2" type="fill" alpha="1" clip_to_extent="1">
        <layer class="SimpleFill" enabled="1" pass="0">
          <Option type="Map">
            <Option name="color" type="QString" value="106,61,154,0" />
            <Option name="style" type="QString" value="solid" />
            <Option name="outline_color" type="QString" value="106,61,154,220" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="outline_style" type="QString" value="dash" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <labeling type="simple">
    <settings>
      <text-style fieldName="concat(&quot;zone&quot;, char(10), &quot;n_trusted&quot;, ' of ', &quot;n_pins&quot;, ' trusted')" isExpression="1" fontSize="9" fontItalic="1" fontWeight="63" fontSizeUnit="Point" textColor="106,61,154,255" textOpacity="1" allowHtml="0">
        <text-buffer bufferDraw="1" bufferSize="0.9" bufferSizeUnits="MM" bufferColor="255,255,255,255" bufferOpacity="0.9" />
      </text-style>
      <text-format multilineAlign="1" />
      <placement placement="0" centroidInside="1" fitInPolygonOnly="1" priority="6" />
      <rendering drawLabels="1" obstacle="0" />
    </settings>
  </labeling>
</qgis>
