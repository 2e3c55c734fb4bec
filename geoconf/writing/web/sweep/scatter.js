/** Each bin's radius over the scatter of errors. */

import { byId } from "geoconf/dom.js";
import { distanceText } from "geoconf/format.js";
import { Chart } from "geoconf/sweep/chart.js";
import { linear, logarithmic, numberText } from "geoconf/sweep/scales.js";

function columnScale(locale, percentiles) {
  const [least, most] = locale.range;
  const smallest = locale.values.find((value) => value > 0) ?? most;
  const skewed = !percentiles && least >= 0 && most > 100 * smallest;
  return skewed ? logarithmic(smallest, most, numberText) : linear(least, most, numberText);
}

/** The same for every number of bins, so that the dots stay put as the slider moves. */
function errorScale(locale) {
  const errors = locale.errors.toSorted((a, b) => a - b);
  const firstPercentile = errors[Math.floor(errors.length / 100)] ?? 0;
  const floor = Math.max(0.5, firstPercentile) / 2;
  const largestRadii = locale.bins.map(({ radii }) => Math.max(...radii));
  const highest = Math.max(10 * floor, ...errors, ...largestRadii);
  return logarithmic(floor, 1.5 * highest, distanceText);
}

function drawRow(chart, value, error, radius) {
  const x = chart.x(value);
  const y = chart.y(error);
  if (radius === null) chart.add("rect", { class: "unbounded", x: x - 2, y: y - 2, width: 4, height: 4 });
  else if (error <= radius) chart.add("circle", { class: "covered", cx: x, cy: y, r: 2.2 });
  else chart.add("path", { class: "missed", d: `M${x} ${y - 4}l3.6 6.5h-7.2z` });
}

export function drawScatter(locale, bins, { column, percentiles }) {
  const { edges, radii } = locale.bins[bins - 1] ?? locale.bins[0];
  const axis = percentiles ? `Percentile of ${column} (values withheld)` : column;
  const chart = new Chart(byId("scatter"), columnScale(locale, percentiles), errorScale(locale), axis);
  for (const [row, value] of locale.values.entries()) {
    const bin = edges.filter((edge) => edge <= value).length;
    drawRow(chart, value, locale.errors[row], radii[bin]);
  }
  const [least, most] = locale.range;
  const bounds = [least, ...edges, most];
  for (const [bin, radius] of radii.entries()) {
    const [from, to] = bounds.slice(bin, bin + 2);
    if (radius === null) chart.shade(from, to);
    else chart.level(radius, "radius", chart.x(from), chart.x(to));
  }
}
