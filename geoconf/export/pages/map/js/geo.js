/** The globe, and the unit square of Web Mercator. */

const RADIANS = Math.PI / 180;

export const mercatorX = (lon) => lon / 360 + 0.5;

export function mercatorY(lat) {
  const held = Math.max(-85.0511, Math.min(85.0511, lat));
  return 0.5 - Math.asinh(Math.tan(held * RADIANS)) / (2 * Math.PI);
}

/** The short way round, for a difference of longitudes in turns. */
export const shortWay = (turns) => turns - Math.round(turns);

export const metresPerTurn = (earth, lat) => 2 * Math.PI * earth.radius * Math.cos(lat * RADIANS);

function unitVector([lat, lon]) {
  const across = Math.cos(lat * RADIANS);
  return [across * Math.cos(lon * RADIANS), across * Math.sin(lon * RADIANS), Math.sin(lat * RADIANS)];
}

export function arcBetween(from, to) {
  const [a, b] = [unitVector(from), unitVector(to)];
  return 2 * Math.asin(Math.min(1, Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) / 2));
}

/** Points along the great circle, with longitudes that run on past ±180°. */
export function greatCircle(from, to) {
  const arc = arcBetween(from, to);
  const steps = Math.ceil(arc * 60);
  const [a, b] = [unitVector(from), unitVector(to)];
  const points = [from];
  for (let step = 1; step <= steps; step++) {
    const [p, q] = [Math.sin(arc * (1 - step / steps)), Math.sin((arc * step) / steps)];
    const [x, y, z] = a.map((value, axis) => p * value + q * b[axis]);
    const previous = points[step - 1][1];
    const lon = previous + 360 * shortWay((Math.atan2(y, x) / RADIANS - previous) / 360);
    points.push([Math.atan2(z, Math.hypot(x, y)) / RADIANS, lon]);
  }
  return points;
}

/**
 * The eastern half of a circle's edge from north to south, as [latitude, degrees east of the centre].
 * An end at 180° means that the circle holds that pole.
 */
export function easternEdge(earth, lat, metres, steps) {
  const [sin, cos] = [Math.sin(lat * RADIANS), Math.cos(lat * RADIANS)];
  const squaredEccentricity = earth.flattening * (2 - earth.flattening);
  const shrink = 1 - squaredEccentricity * sin * sin;
  const arc = Math.min(Math.PI, (metres * Math.sqrt(shrink)) / earth.radius);
  const stretch = shrink / (1 - squaredEccentricity);
  const edge = [];
  for (let step = 0; step <= steps; step++) {
    const bearing = (Math.PI * step) / steps;
    const northward = Math.sin(arc) * Math.cos(bearing);
    const x = cos * Math.cos(arc) - sin * northward;
    const y = Math.abs(Math.sin(arc) * Math.sin(bearing));
    const reached = Math.atan2(sin * Math.cos(arc) + cos * northward, Math.hypot(x, y)) / RADIANS;
    edge.push([lat + (reached - lat) * stretch, Math.atan2(y, x) / RADIANS]);
  }
  return edge;
}

/** Leaflet bounds round the points that `each` yields, across the antimeridian if that is much tighter. */
export function boundsOf(each) {
  const low = [Infinity, Infinity, Infinity];
  const high = [-Infinity, -Infinity, -Infinity];
  const reach = (axis, value) => {
    if (value < low[axis]) low[axis] = value;
    if (value > high[axis]) high[axis] = value;
  };
  each((lat, lon) => {
    reach(0, lat);
    reach(1, lon);
    reach(2, lon < 0 ? lon + 360 : lon);
  });
  if (low[0] === Infinity) return null;
  const axis = 2 * (high[2] - low[2]) < high[1] - low[1] ? 2 : 1;
  // Mercator's vast poles must not shrink a view of the whole world.
  const [south, north] = high[0] - low[0] > 120 && high[axis] - low[axis] > 180 ? [-58, 76] : [-85, 85];
  const held = (lat) => Math.max(south, Math.min(north, lat));
  return L.latLngBounds([held(low[0]), low[axis]], [held(high[0]), high[axis]]);
}
