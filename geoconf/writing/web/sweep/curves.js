/** The three curves over the number of bins. */

import { byId } from "geoconf/dom.js";
import { distanceText, shareText } from "geoconf/format.js";
import { clamp } from "geoconf/numbers.js";
import { Chart } from "geoconf/sweep/chart.js";
import { linear } from "geoconf/sweep/scales.js";

const percentTick = (share) => `${Number((100 * share).toFixed(1))}%`;
const CURVES = [
  { name: "worst_coverage", tick: percentTick, text: shareText, hasTarget: true },
  { name: "unbounded_share", tick: percentTick, text: shareText, leastTop: 0.01 },
  { name: "mean_finite_radius_m", tick: distanceText, text: distanceText, leastTop: 1 },
];

export function drawCurves(locale, bins, target) {
  for (const curve of CURVES) drawCurve(curve, locale, bins, target);
}

function scaleOf(curve, values, target) {
  const known = values.filter((value) => value !== null);
  if (!curve.hasTarget) return linear(0, 1.1 * Math.max(curve.leastTop, ...known), curve.tick);
  const lowest = Math.min(target, ...known);
  return linear(Math.max(0, lowest - 0.03), 1, curve.tick);
}

/** A line through the values, broken where one is missing. */
function pathOf(chart, values) {
  let path = "";
  let command = "M";
  for (const [at, value] of values.entries()) {
    if (value !== null) path += `${command}${chart.x(at + 1)} ${chart.y(value)}`;
    command = value === null ? "M" : "L";
  }
  return path;
}

function drawCurve(curve, locale, bins, target) {
  const values = locale.curves[curve.name];
  const most = values.length;
  const chart = new Chart(byId(curve.name), linear(1, most, String, 1), scaleOf(curve, values, target), "bins");
  chart.shade(clamp(locale.safe + 0.5, 1, most), most);
  if (curve.hasTarget) {
    chart.level(target, "target");
    chart.text("target", chart.right - 4, chart.y(target) - 4, "end");
  }
  chart.add("path", { class: "curve", d: pathOf(chart, values) });
  const now = values[bins - 1];
  if (now !== null) chart.add("circle", { class: "now", cx: chart.x(bins), cy: chart.y(now), r: 4.5 });
  byId(`${curve.name}-now`).textContent = now === null ? "–" : curve.text(now);
}
