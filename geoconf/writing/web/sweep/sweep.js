/** Starts the sweep page: the choice of a locale and a number of bins, which the URL's fragment keeps. */

import { byId, element } from "geoconf/dom.js";
import { drawCurves } from "geoconf/sweep/curves.js";
import { drawScatter } from "geoconf/sweep/scatter.js";

const data = JSON.parse(byId("sweep-data").textContent);
const [largest] = data.locales;
const locales = data.locales.toSorted((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }));
const menu = byId("locale");
const slider = byId("bins");

function verdictOf({ name, safe, limit }) {
  if (limit === "BLANK") return `${data.column} is blank in all of ${name}, so there is nothing to bin.`;
  if (limit === "CONSTANT") return `${data.column} has one value in all of ${name}, so there is only one bin.`;
  if (!safe) return `${name} has too few rows for even one bin.`;
  const sure = `In ${name}, no count up to ${safe} starves a bin at ${data.levels.join(" or ")}.`;
  const next = limit === "MAX_BINS" ? "No more were tried: raise --max-bins." : "The next one does.";
  if (data.levels.length === 1) return `${sure} ${next}`;
  return `${sure} ${next} The charts show only ${data.levels[0]}, and a higher level starves sooner.`;
}

function draw() {
  const locale = locales[menu.selectedIndex];
  const bins = slider.valueAsNumber;
  byId("chosen").textContent = bins;
  byId("verdict").textContent = verdictOf(locale);
  drawCurves(locale, bins, data.target);
  drawScatter(locale, bins, data);
}

/** The slider keeps `bins` within its range. */
function show(locale, bins) {
  menu.selectedIndex = locales.indexOf(locale);
  slider.value = bins || locale.safe;
  draw();
}

function saveView() {
  const view = new URLSearchParams({ locale: locales[menu.selectedIndex].name, bins: slider.value });
  history.replaceState(null, "", `#${view}`);
}

function restoreView() {
  const view = new URLSearchParams(location.hash.slice(1));
  const asked = locales.find(({ name }) => name === view.get("locale"));
  show(asked ?? largest, Number(view.get("bins")));
}

byId("charts").hidden = false;
for (const { name } of locales) menu.append(element("option", {}, name));
slider.max = largest.curves.worst_coverage.length;
menu.onchange = () => {
  show(locales[menu.selectedIndex]);
  saveView();
};
slider.oninput = draw;
slider.onchange = saveView;
window.addEventListener("resize", draw);
window.addEventListener("hashchange", restoreView);
restoreView();
document.documentElement.dataset.ready = "true";
