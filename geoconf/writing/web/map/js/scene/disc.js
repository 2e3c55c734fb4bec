/** A disc is a circle on the globe, as one frame shows it. */

import { easternEdge } from "geoconf/map/js/geo/geodesic.js";
import { metresPerTurn } from "geoconf/map/js/geo/mercator.js";

const SMALLEST_PIXELS = 2.5;
const LARGEST_PLAIN_PIXELS = 150;
const LARGEST_FILLED_M = 250000;

/** `pin` has the `center`, and the `lat`, `x` and `y` of one of its points. */
export function discOf(earth, frame, pin, metres) {
  const { center, lat, x, y } = pin;
  const pixels = (metres / metresPerTurn(earth, lat)) * frame.world;
  // Mercator bends larger ones out of shape.
  const round = pixels < frame.world / 1000;
  return { center, lat, x, y, metres, pixels, round };
}

/** Such discs are only outlined, so that a few of them cannot bury the rest. */
export function isVast(disc) {
  return disc.metres > LARGEST_FILLED_M;
}

export function isVisible(frame, { x, y, pixels, round }) {
  const reach = pixels * (round ? 1.05 : 4);
  return pixels > SMALLEST_PIXELS && frame.holds(x, y, frame.margin + reach);
}

/** A disc's `inside`, closed along the map's edge if it holds a pole, and its `edge` alone. */
export function outlineOf(earth, frame, disc) {
  const edge = new Path2D();
  if (disc.round && disc.pixels < LARGEST_PLAIN_PIXELS) {
    edge.arc(disc.x, disc.y, disc.pixels, 0, 2 * Math.PI);
    return { inside: edge, edge };
  }
  const steps = Math.min(360, 32 + Math.ceil(2 * Math.sqrt(disc.pixels)));
  const east = easternEdge(earth, disc.lat, disc.metres, steps);
  const west = mirrored(east);
  const closed = throughPoles(east);
  const ring = [...closed, ...mirrored(closed).reverse()];
  const inside = new Path2D();
  const turns = disc.round ? [0] : [-1, 0, 1];
  for (const turn of turns) {
    const x = disc.x + turn * frame.world;
    trace(inside, frame, x, ring);
    trace(edge, frame, x, east);
    trace(edge, frame, x, west);
  }
  return { inside, edge };
}

function mirrored(half) {
  return half.map(([lat, east]) => [lat, -east]);
}

function throughPoles(half) {
  const isPastPole = ([, east]) => east > 90;
  const closed = [...half];
  if (isPastPole(half[0])) closed.unshift([90, 180]);
  if (isPastPole(half.at(-1))) closed.push([-90, 180]);
  return closed;
}

function trace(path, frame, x, points) {
  const pixels = points.map(([lat, east]) => frame.eastOf(x, east, lat));
  path.moveTo(...pixels[0]);
  for (const pixel of pixels) path.lineTo(...pixel);
}
