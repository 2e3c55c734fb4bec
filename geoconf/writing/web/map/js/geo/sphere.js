/** Arcs between [lat, lon] points on a sphere: enough to draw a line or judge a click, and never shown as a figure. */

import { RADIANS, wrapped } from "geoconf/map/js/geo/mercator.js";

const STEPS_A_RADIAN = 60;

function unitVector([lat, lon]) {
  const across = Math.cos(lat * RADIANS);
  const x = across * Math.cos(lon * RADIANS);
  const y = across * Math.sin(lon * RADIANS);
  return [x, y, Math.sin(lat * RADIANS)];
}

function pointOf([x, y, z]) {
  const lat = Math.atan2(z, Math.hypot(x, y));
  const lon = Math.atan2(y, x);
  return [lat / RADIANS, lon / RADIANS];
}

/** In radians. */
export function arcBetween(from, to) {
  const a = unitVector(from);
  const b = unitVector(to);
  const chord = Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
  return 2 * Math.asin(Math.min(1, chord / 2));
}

/** Points along the great circle, with longitudes that run on past ±180°. */
export function greatCircle(from, to) {
  const arc = arcBetween(from, to);
  const steps = Math.ceil(arc * STEPS_A_RADIAN);
  const start = unitVector(from);
  const end = unitVector(to);
  const points = [from];
  for (let step = 1; step <= steps; step++) {
    const gone = (arc * step) / steps;
    const startWeight = Math.sin(arc - gone);
    const endWeight = Math.sin(gone);
    const between = start.map((value, axis) => startWeight * value + endWeight * end[axis]);
    const [lat, lon] = pointOf(between);
    const previousLon = points.at(-1)[1];
    points.push([lat, previousLon + wrapped(lon - previousLon)]);
  }
  return points;
}
