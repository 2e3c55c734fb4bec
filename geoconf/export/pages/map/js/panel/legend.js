/** The legend, which counts and hides categories, and the line on what is in view. */

import { byId, element } from "geoconf/dom.js";
import { count, rowsText } from "geoconf/format.js";
import { swatch } from "geoconf/map/js/paint/symbols.js";

export function wireLegend(app) {
  for (const category of app.data.categories.keys()) addEntry(app, category);
  app.onDraw(() => {
    byId("in-view").textContent = inViewText(app);
  });
}

function addEntry(app, category) {
  const name = app.data.categories[category];
  const style = app.data.styles[category];
  const box = element("input", { type: "checkbox", name, onchange: () => app.toggleCategory(name) });
  const total = element("output");
  const label = element("label", {}, box, swatch(app.data.palette, style), style.label, total);
  byId("legend").append(label);
  app.onDraw(() => {
    const rows = app.scene.totals[category];
    box.checked = !app.state.hidden.has(name);
    label.hidden = box.checked && rows === 0;
    total.textContent = count(rows);
  });
}

function inViewText({ data, scene }) {
  const sentences = [`${rowsText(scene.inView)} in view.`];
  if (scene.donuts.length || data.cellSize) sentences.push("Rings count the rows near them.");
  else sentences.push("Marks are true points, + resolved.");
  if (scene.tooManyDiscs) sentences.push("Zoom in to see the circles.");
  return sentences.join(" ");
}
