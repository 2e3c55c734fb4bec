/** The three curves, and each bin's radius over the scatter of errors. */

import { byId, count, distanceText, element } from "../format.js";
import { Chart, linear, logarithmic } from "./chart.js";

const data = JSON.parse(byId("sweep-data").textContent);
const percent = (share) => `${Number((100 * share).toFixed(1))}%`;
const LABELS = { worst_coverage: percent, unbounded_share: percent, mean_finite_radius_m: distanceText };

function drawCurve(name, locale, bins) {
  const values = locale.curves[name];
  const known = values.filter((value) => value !== null);
  const isCoverage = name === "worst_coverage";
  const low = isCoverage ? Math.max(0, Math.min(data.target, ...known) - 0.03) : 0;
  const high = isCoverage ? 1 : 1.1 * Math.max(0.01, ...known);
  const chart = new Chart(byId(name), linear(1, values.length, String), linear(low, high, LABELS[name]), "bins");
  chart.shade(Math.min(values.length, Math.max(1, locale.safe + 0.5)), values.length);
  if (isCoverage) {
    chart.level(data.target, "target");
    chart.add("text", { x: chart.right - 4, y: chart.y(data.target) - 4, "text-anchor": "end" }, "target");
  }
  const step = (value, at) => `${at && values[at - 1] !== null ? "L" : "M"}${chart.x(at + 1)} ${chart.y(value)}`;
  chart.add("path", { class: "curve", d: values.map((value, at) => (value === null ? "" : step(value, at))).join("") });
  const now = values[bins - 1];
  if (now !== null) chart.add("circle", { class: "now", cx: chart.x(bins), cy: chart.y(now), r: 4.5 });
  byId(`${name}-now`).textContent = now === null ? "–" : LABELS[name](now);
}

function drawScatter(locale, bins) {
  const { edges, radii } = locale.bins[bins - 1] ?? locale.bins[0];
  const [least, most] = locale.range;
  const smallest = locale.values.find((value) => value > 0) ?? 1;
  const skewed = least >= 0 && most > 100 * smallest;
  const across = skewed ? logarithmic(smallest, most, count) : linear(least, most, count);
  const sorted = [...locale.errors].sort((a, b) => a - b);
  const floor = Math.max(0.5, sorted[Math.floor(sorted.length / 100)] ?? 0) / 2;
  const ceiling = 1.5 * Math.max(10 * floor, ...sorted, ...locale.bins.flatMap((each) => Math.max(...each.radii)));
  const chart = new Chart(byId("scatter"), across, logarithmic(floor, ceiling, distanceText), data.column);
  locale.values.forEach((value, at) => {
    const radius = radii[edges.filter((edge) => edge <= value).length];
    const [cx, cy] = [chart.x(value), chart.y(locale.errors[at])];
    if (radius === null) chart.add("rect", { class: "unbounded", x: cx - 2, y: cy - 2, width: 4, height: 4 });
    else if (locale.errors[at] <= radius) chart.add("circle", { class: "covered", cx, cy, r: 2.2 });
    else chart.add("path", { class: "missed", d: `M${cx} ${cy - 4}l3.6 6.5h-7.2z` });
  });
  const bounds = [least, ...edges, most];
  radii.forEach((radius, at) => {
    if (radius === null) chart.shade(bounds[at], bounds[at + 1]);
    else
      chart.add("path", {
        class: "radius",
        d: `M${chart.x(bounds[at])} ${chart.y(radius)}H${chart.x(bounds[at + 1])}`,
      });
  });
}

function verdictOf({ name, safe, limit }) {
  if (limit === "blank column") return `${data.column} is blank in all of ${name}, so there is nothing to bin.`;
  if (limit === "constant column") return `${data.column} has one value in all of ${name}, so there is only one bin.`;
  if (!safe) return `${name} has too few rows for even one bin.`;
  const sure = `In ${name}, no count up to ${safe} starves a bin at any level.`;
  return limit === "--max-bins" ? `${sure} No more were tried: raise --max-bins.` : `${sure} The next one does.`;
}

function draw() {
  const locale = data.locales[byId("locale").selectedIndex];
  const bins = byId("bins").valueAsNumber;
  byId("chosen").textContent = bins;
  byId("verdict").textContent = verdictOf(locale);
  for (const name of Object.keys(LABELS)) drawCurve(name, locale, bins);
  drawScatter(locale, bins);
}

function chooseLocale() {
  byId("bins").value = data.locales[byId("locale").selectedIndex].safe;
  draw();
}

byId("charts").hidden = false;
byId("locale").append(...data.locales.map(({ name }) => element("option", {}, name)));
byId("bins").max = data.locales[0].curves.worst_coverage.length;
byId("locale").onchange = chooseLocale;
byId("bins").oninput = draw;
window.addEventListener("resize", draw);
chooseLocale();
document.documentElement.dataset.ready = "true";
