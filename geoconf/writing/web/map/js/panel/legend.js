/** The legend, which counts and hides categories, and hides the circles. */

import { byId, element } from "geoconf/dom.js";
import { count } from "geoconf/format.js";
import { swatch } from "geoconf/map/js/paint/symbols.js";
import { meaningOf } from "geoconf/map/js/panel/kinds.js";
import { CIRCLES } from "geoconf/map/js/scene/scene.js";

export function wireLegend(app) {
  for (const category of app.data.categories.keys()) addEntry(app, category);
  const circles = byId("circles");
  circles.parentElement.hidden = Boolean(app.data.cellSize);
  circles.onchange = () => app.toggleCategory(CIRCLES);
  app.onChange(() => {
    circles.checked = !app.state.hidden.has(CIRCLES);
  });
}

function addEntry(app, category) {
  const name = app.data.categories[category];
  const style = app.data.styles[category];
  const box = element("input", { type: "checkbox", name, onchange: () => app.toggleCategory(name) });
  const total = element("output");
  const meaning = meaningOf(app.data, category);
  const words = meaning ? [meaning, " ", element("span", { className: "quiet" }, `(${name})`)] : [style.label];
  const label = element("label", {}, box, swatch(app.data.palette, style), element("span", {}, ...words), total);
  byId("legend").append(label);
  app.onDraw(() => {
    const rows = app.scene.totals[category];
    box.checked = !app.state.hidden.has(name);
    // A selection leaves the entries in place, or the findings below them would jump.
    label.hidden = box.checked && !app.scene.occurs[category];
    total.textContent = count(rows);
  });
}
