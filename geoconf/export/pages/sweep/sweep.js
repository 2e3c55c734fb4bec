/** Starts the sweep page: the choice of a locale and a number of bins. */

import { byId, element } from "geoconf/dom.js";
import { drawCurves } from "geoconf/sweep/curves.js";
import { drawScatter } from "geoconf/sweep/scatter.js";

const data = JSON.parse(byId("sweep-data").textContent);
const menu = byId("locale");
const slider = byId("bins");

function verdictOf({ name, safe, limit }) {
  if (limit === "BLANK") return `${data.column} is blank in all of ${name}, so there is nothing to bin.`;
  if (limit === "CONSTANT") return `${data.column} has one value in all of ${name}, so there is only one bin.`;
  if (!safe) return `${name} has too few rows for even one bin.`;
  const sure = `In ${name}, no count up to ${safe} starves a bin at any level.`;
  return limit === "MAX_BINS" ? `${sure} No more were tried: raise --max-bins.` : `${sure} The next one does.`;
}

function draw() {
  const locale = data.locales[menu.selectedIndex];
  const bins = slider.valueAsNumber;
  byId("chosen").textContent = bins;
  byId("verdict").textContent = verdictOf(locale);
  drawCurves(locale, bins, data.target);
  drawScatter(locale, bins, data.column);
}

function chooseLocale() {
  slider.value = data.locales[menu.selectedIndex].safe;
  draw();
}

byId("charts").hidden = false;
for (const { name } of data.locales) menu.append(element("option", {}, name));
slider.max = data.locales[0].curves.worst_coverage.length;
menu.onchange = chooseLocale;
slider.oninput = draw;
window.addEventListener("resize", draw);
chooseLocale();
document.documentElement.dataset.ready = "true";
