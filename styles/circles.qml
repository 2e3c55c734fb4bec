<qgis version="3.22.0" styleCategories="Symbology|Labeling|Fields|MapTips|Rendering" labelsEnabled="1" hasScaleBasedVisibilityFlag="0">
  <!-- Overlapping circles read as one area: all outlines are drawn, then opaque fills over their inner
       parts (see each "pass"), and only the layer as a whole is translucent. Unlike the merged-features
       renderer, this keeps a faint line round each circle, so a street's still shows inside a town's. -->
  <renderer-v2 type="RuleRenderer" enableorderby="0" symbollevels="0">
    <rules key="root">
      <rule key="circles0" symbol="0" label="{primary} circle" filter="NOT &quot;guarantee&quot; LIKE 'withdrawn%' AND &quot;level_no&quot; = 1 AND NOT &quot;radius_m&quot; &gt; 250000 AND coalesce(&quot;radius_m&quot; * 1000 / @map_scale, 9) &gt; 0.5" />
      <rule key="circles1" checkstate="0" symbol="1" label="{second} circle" filter="NOT &quot;guarantee&quot; LIKE 'withdrawn%' AND &quot;level_no&quot; = 2 AND NOT &quot;radius_m&quot; &gt; 250000 AND coalesce(&quot;radius_m&quot; * 1000 / @map_scale, 9) &gt; 4" />
      <rule key="circles2" checkstate="0" symbol="2" label="{further} circle" filter="NOT &quot;guarantee&quot; LIKE 'withdrawn%' AND &quot;level_no&quot; &gt; 2 AND NOT &quot;radius_m&quot; &gt; 250000 AND coalesce(&quot;radius_m&quot; * 1000 / @map_scale, 9) &gt; 4" />
      <rule key="circles3" symbol="3" label="{primary} circle over 250 km" filter="NOT &quot;guarantee&quot; LIKE 'withdrawn%' AND &quot;level_no&quot; = 1 AND &quot;radius_m&quot; &gt; 250000" />
      <rule key="circles4" checkstate="0" symbol="4" label="Other levels over 250 km" filter="NOT &quot;guarantee&quot; LIKE 'withdrawn%' AND &quot;level_no&quot; &gt; 1 AND &quot;radius_m&quot; &gt; 250000 AND coalesce(&quot;radius_m&quot; * 1000 / @map_scale, 9) &gt; 60" />
      <rule key="circles5" symbol="5" label="Circle with no guarantee" filter="&quot;guarantee&quot; LIKE 'withdrawn%' AND &quot;level_no&quot; = 1" />
    </rules>
    <symbols>
      <symbol name="0" type="fill" alpha="1" clip_to_extent="1">
        <layer class="SimpleLine" enabled="1" pass="7">
          <Option type="Map">
            <Option name="line_color" type="QString" value="31,95,153,255" />
            <Option name="line_width" type="QString" value="0.5" />
            <Option name="line_style" type="QString" value="solid" />
          </Option>
        </layer>
        <layer class="SimpleFill" enabled="1" pass="8">
          <Option type="Map">
            <Option name="color" type="QString" value="168,200,245,255" />
            <Option name="style" type="QString" value="solid" />
            <Option name="outline_style" type="QString" value="no" />
          </Option>
        </layer>
        <!-- An empty fill, not a line: QGIS fills it when selected, above the neighbours' fills. -->
        <layer class="SimpleFill" enabled="1" pass="9">
          <Option type="Map">
            <Option name="style" type="QString" value="no" />
            <Option name="outline_color" type="QString" value="106,150,215,255" />
            <Option name="outline_width" type="QString" value="0.15" />
            <Option name="outline_style" type="QString" value="solid" />
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="fill" alpha="1" clip_to_extent="1">
        <layer class="SimpleLine" enabled="1" pass="2">
          <Option type="Map">
            <Option name="line_color" type="QString" value="106,150,215,255" />
            <Option name="line_width" type="QString" value="0.5" />
            <Option name="line_style" type="QString" value="solid" />
          </Option>
        </layer>
        <layer class="SimpleFill" enabled="1" pass="3">
          <Option type="Map">
            <Option name="color" type="QString" value="214,228,250,255" />
            <Option name="style" type="QString" value="solid" />
            <Option name="outline_style" type="QString" value="no" />
          </Option>
        </layer>
      </symbol>
      <symbol name="2" type="fill" alpha="1" clip_to_extent="1">
        <layer class="SimpleLine" enabled="1" pass="0">
          <Option type="Map">
            <Option name="line_color" type="QString" value="106,150,215,255" />
            <Option name="line_width" type="QString" value="0.5" />
            <Option name="line_style" type="QString" value="solid" />
          </Option>
        </layer>
        <layer class="SimpleFill" enabled="1" pass="1">
          <Option type="Map">
            <Option name="color" type="QString" value="255,255,255,255" />
            <Option name="style" type="QString" value="solid" />
            <Option name="outline_style" type="QString" value="no" />
          </Option>
        </layer>
      </symbol>
      <symbol name="3" type="fill" alpha="1" clip_to_extent="1">
        <layer class="SimpleLine" enabled="1" pass="7">
          <Option type="Map">
            <Option name="line_color" type="QString" value="106,150,215,255" />
            <Option name="line_width" type="QString" value="0.15" />
            <Option name="line_style" type="QString" value="solid" />
          </Option>
        </layer>
      </symbol>
      <symbol name="4" type="fill" alpha="1" clip_to_extent="1">
        <layer class="SimpleLine" enabled="1" pass="2">
          <Option type="Map">
            <Option name="line_color" type="QString" value="106,150,215,255" />
            <Option name="line_width" type="QString" value="0.15" />
            <Option name="line_style" type="QString" value="dash" />
          </Option>
        </layer>
      </symbol>
      <symbol name="5" type="fill" alpha="1" clip_to_extent="1">
        <layer class="SimpleLine" enabled="1" pass="4">
          <Option type="Map">
            <Option name="line_color" type="QString" value="133,133,133,255" />
            <Option name="line_width" type="QString" value="0.5" />
            <Option name="line_style" type="QString" value="solid" />
          </Option>
        </layer>
        <layer class="SimpleFill" enabled="1" pass="5">
          <Option type="Map">
            <Option name="color" type="QString" value="255,255,255,255" />
            <Option name="style" type="QString" value="solid" />
            <Option name="outline_style" type="QString" value="no" />
          </Option>
        </layer>
        <layer class="SimpleFill" enabled="1" pass="6">
          <Option type="Map">
            <Option name="color" type="QString" value="133,133,133,255" />
            <Option name="style" type="QString" value="b_diagonal" />
            <Option name="outline_style" type="QString" value="no" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <layerOpacity>0.5</layerOpacity>
  <labeling type="simple">
    <settings>
      <text-style fieldName="CASE WHEN &quot;level_no&quot; = 1 AND NOT &quot;radius_m&quot; &gt; 250000 AND (@map_scale &lt; 700000 OR coalesce(&quot;radius_m&quot; * 1000 / @map_scale, 9) &gt; 3) THEN &quot;place&quot; END" isExpression="1" fontSize="8" fontWeight="50" fontSizeUnit="Point" textColor="34,48,60,255" textOpacity="1" allowHtml="0">
        <text-buffer bufferDraw="1" bufferSize="0.7" bufferSizeUnits="MM" bufferColor="255,255,255,255" bufferOpacity="0.85" />
      </text-style>
      <placement placement="1" centroidWhole="1" quadOffset="1" yOffset="-1.6" offsetUnits="MM" priority="5" />
      <rendering scaleVisibility="1" scaleMin="0" scaleMax="20000000" drawLabels="1" obstacle="0" />
    </settings>
  </labeling>
</qgis>
