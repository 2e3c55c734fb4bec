<qgis version="3.22.0" styleCategories="Symbology|Fields|Forms|MapTips|Actions|AttributeTable" labelsEnabled="0">
  <renderer-v2 type="RuleRenderer" enableorderby="0" symbollevels="0">
    <rules key="root">
      <rule key="done" symbol="0" label="Done" filter="NOT coalesce(not_found, false) AND ($geometry IS NOT NULL OR true_lat IS NOT NULL)" />
      <rule key="open" symbol="1" label="Open: press F6, then Label" filter="NOT coalesce(not_found, false) AND $geometry IS NULL AND true_lat IS NULL" />
      <rule key="not_found" symbol="2" label="Not found" filter="coalesce(not_found, false)" />
    </rules>
    <symbols>
      <symbol name="0" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="circle" />
            <Option name="color" type="QString" value="43,123,186,255" />
            <Option name="outline_color" type="QString" value="255,255,255,255" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="size" type="QString" value="3.4" />
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="triangle" />
            <Option name="color" type="QString" value="230,159,0,255" />
            <Option name="outline_color" type="QString" value="255,255,255,255" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="size" type="QString" value="3.4" />
          </Option>
        </layer>
      </symbol>
      <symbol name="2" type="marker" alpha="1" clip_to_extent="1">
        <layer class="SimpleMarker" enabled="1" pass="0">
          <Option type="Map">
            <Option name="name" type="QString" value="diamond" />
            <Option name="color" type="QString" value="156,0,64,255" />
            <Option name="outline_color" type="QString" value="255,255,255,255" />
            <Option name="outline_width" type="QString" value="0.3" />
            <Option name="size" type="QString" value="3.4" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <editable>
    <field name="sample_id" editable="0" />
  </editable>
  <!-- The code of styles/labelling.py goes before each call. QGIS pastes values into it, so none may be a cell. -->
  <attributeactions>
    <actionsetting id="{6f1c1a52-7c0e-4d53-9a41-3b8e5d20c701}" type="1" name="Label" shortTitle="Label" action="geoconf_label('[% @layer_id %]', [% $id %])">
      <actionScope id="Feature" />
    </actionsetting>
    <actionsetting id="{6f1c1a52-7c0e-4d53-9a41-3b8e5d20c702}" type="1" name="Label the open rows" shortTitle="Label the open rows" action="geoconf_label('[% @layer_id %]')">
      <actionScope id="Layer" />
    </actionsetting>
  </attributeactions>
  <attributetableconfig actionWidgetStyle="buttonList">
    <columns>
      <column type="actions" hidden="0" width="80" />
      <column type="field" name="fid" hidden="1" width="-1" />
    </columns>
  </attributetableconfig>
  <!-- Only a done row has a point to draw, so the table shows the states too. -->
  <conditionalstyles>
    <rowstyles>
      <style name="Done" rule="NOT coalesce(not_found, false) AND ($geometry IS NOT NULL OR true_lat IS NOT NULL)" background_color="#d6e4fa" background_color_alpha="255" text_color="#22303c" text_color_alpha="255" />
      <style name="Not found" rule="coalesce(not_found, false)" background_color="#9c0040" background_color_alpha="255" text_color="#ffffff" text_color_alpha="255" />
    </rowstyles>
    <fieldstyles />
  </conditionalstyles>
</qgis>
