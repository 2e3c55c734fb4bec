/** True geodesics, by Vincenty's direct formula (Survey Review 23, 1975). A, B and C are its letters. */

import { RADIANS } from "geoconf/map/js/geo/mercator.js";

const MOST_ROUNDS = 10;
// In radians: under a hundredth of a millimetre.
const CLOSE_ENOUGH = 1e-12;

function polarRadius({ radius, flattening }) {
  return radius * (1 - flattening);
}

/** The arc on the auxiliary sphere that is `metres` long, and starts `startArc` past the equator. */
function auxiliaryArc(earth, metres, startArc, cosSquaredCrossing) {
  const polar = polarRadius(earth);
  const u = cosSquaredCrossing * ((earth.radius / polar) ** 2 - 1);
  const A = 1 + (u / 16384) * (4096 + u * (-768 + u * (320 - 175 * u)));
  const B = (u / 1024) * (256 + u * (-128 + u * (74 - 47 * u)));
  const firstGuess = metres / (polar * A);
  let arc = firstGuess;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const sin = Math.sin(arc);
    const middle = Math.cos(2 * startArc + arc);
    const second = Math.cos(arc) * (2 * middle ** 2 - 1);
    const third = (B / 6) * middle * (4 * sin ** 2 - 3) * (4 * middle ** 2 - 3);
    const better = firstGuess + B * sin * (middle + (B / 4) * (second - third));
    if (Math.abs(better - arc) < CLOSE_ENOUGH) return better;
    arc = better;
  }
  return arc;
}

/** How far the longitude on the ellipsoid falls behind that on the auxiliary sphere. */
function longitudeLag({ flattening }, arc, startArc, sinCrossing) {
  const cosSquared = 1 - sinCrossing ** 2;
  const C = (flattening / 16) * cosSquared * (4 + flattening * (4 - 3 * cosSquared));
  const middle = Math.cos(2 * startArc + arc);
  const series = middle + C * Math.cos(arc) * (2 * middle ** 2 - 1);
  return (1 - C) * flattening * sinCrossing * (arc + C * Math.sin(arc) * series);
}

/** Where an eastward bearing, in radians from north, leads: [latitude, degrees east of the start]. */
export function travel(earth, lat, bearing, metres) {
  const squash = 1 - earth.flattening;
  const reduced = Math.atan(squash * Math.tan(lat * RADIANS));
  const sinStart = Math.sin(reduced);
  const cosStart = Math.cos(reduced);
  const northward = Math.cos(bearing);
  const eastward = Math.sin(bearing);
  const startArc = Math.atan2(sinStart, cosStart * northward);
  // Of the bearing at which the geodesic crosses the equator.
  const sinCrossing = cosStart * eastward;
  const arc = auxiliaryArc(earth, metres, startArc, 1 - sinCrossing ** 2);

  const x = cosStart * Math.cos(arc) - sinStart * Math.sin(arc) * northward;
  const y = Math.abs(Math.sin(arc) * eastward);
  const z = sinStart * Math.cos(arc) + cosStart * Math.sin(arc) * northward;
  const reached = Math.atan2(z, squash * Math.hypot(x, y));
  const east = Math.atan2(y, x) - longitudeLag(earth, arc, startArc, sinCrossing);
  return [reached / RADIANS, east / RADIANS];
}

/**
 * The eastern half of a circle's edge from north to south, as [latitude, degrees east of the centre].
 * An end at 180° means that the circle holds that pole.
 */
export function easternEdge(earth, lat, metres, steps) {
  // Any further, a geodesic may pass the antipode and come back.
  const reach = Math.min(metres, Math.PI * polarRadius(earth));
  const edge = [];
  for (let step = 0; step <= steps; step++) {
    const bearing = (Math.PI * step) / steps;
    edge.push(travel(earth, lat, bearing, reach));
  }
  return edge;
}
