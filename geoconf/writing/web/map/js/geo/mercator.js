/** The unit square of Web Mercator. */

import { clamp } from "geoconf/numbers.js";

export const RADIANS = Math.PI / 180;
const LAST_LATITUDE = 85.0511;

export function mercatorX(lon) {
  return lon / 360 + 0.5;
}

export function mercatorY(lat) {
  const angle = clamp(lat, -LAST_LATITUDE, LAST_LATITUDE) * RADIANS;
  return 0.5 - Math.asinh(Math.tan(angle)) / (2 * Math.PI);
}

/** The short way round, for a difference of longitudes in turns. */
export function shortWay(turns) {
  return turns - Math.round(turns);
}

/** The same, in degrees. */
export function wrapped(degrees) {
  return 360 * shortWay(degrees / 360);
}

/** The length of a parallel, which is the square's width there. */
export function metresPerTurn(earth, lat) {
  return 2 * Math.PI * earth.radius * Math.cos(lat * RADIANS);
}

/** Whether a circle, or else its centre, reaches nearer a pole than the square does. */
export function isOffTheMap(earth, lat, metres = 0) {
  const degrees = metres / earth.radius / RADIANS;
  return Math.abs(lat) + degrees > LAST_LATITUDE;
}
