/** The edge of a disc that is cut to a polygon and joined with a smaller disc, worked out on a plane round the pin. */

import { travel } from "geoconf/map/js/geo/geodesic.js";
import { RADIANS, wrapped } from "geoconf/map/js/geo/mercator.js";

const TURN = 2 * Math.PI;
const STEPS_A_TURN = 128;
// The ellipsoid's degrees differ from the sphere's by less than this.
const SLACK = 1.02;
const BEYOND_A_SEGMENT_M = 50000;

/**
 * The region's `lines`, each of [latitude, degrees east of the pin] with the inside on its left.
 * `seams` are the lines along the antimeridian, which close the inside and are no edge.
 */
export function cutEdge(earth, pin, polygon, inner, outer) {
  const plane = new Plane(earth, pin);
  const borders = bordersBetween(plane, polygon, inner, outer);
  const windingAt = (bearing, metres) => {
    const [lat, east] = plane.reached(bearing, metres);
    return polygon.winding([lat, wrapped(pin[1] + east)]);
  };
  const onGlobe = (line) => line.map((point) => plane.pointOf(point));
  const lines = borders.lines.map(onGlobe);
  for (const metres of [inner, outer]) {
    for (const [from, to] of arcsOf(borders.crossings.get(metres))) {
      const winding = windingAt((from + to) / 2, metres);
      // The outer disc's edge shows inside the polygon, and the inner disc's outside it.
      const times = metres === outer ? winding : 1 - winding;
      const arc = times ? plane.arc(from, to, metres) : [];
      if (times < 0) arc.reverse();
      for (let time = 0; time < Math.abs(times); time++) lines.push(arc);
    }
  }
  return { lines, seams: borders.seams.map(onGlobe) };
}

/** Distances and bearings from the pin are true on it: [metres east, metres north]. */
class Plane {
  constructor(earth, [lat, lon]) {
    Object.assign(this, { earth, lat, lon });
    this.sin = Math.sin(lat * RADIANS);
    this.cos = Math.cos(lat * RADIANS);
    // The ellipsoid's radii of curvature at the pin.
    const squash = (1 - earth.flattening) ** 2;
    const narrowing = 1 - (1 - squash) * this.sin ** 2;
    this.eastRadius = earth.radius / Math.sqrt(narrowing);
    this.northRadius = (this.eastRadius * squash) / narrowing;
  }

  placed(lat, lon) {
    const apart = (lon - this.lon) * RADIANS;
    const [sin, cos] = [Math.sin(lat * RADIANS), Math.cos(lat * RADIANS)];
    const east = cos * Math.sin(apart);
    const north = this.cos * sin - this.sin * cos * Math.cos(apart);
    const aside = Math.hypot(east, north);
    const arc = Math.atan2(aside, this.sin * sin + this.cos * cos * Math.cos(apart));
    const stretch = aside ? arc / aside : 0;
    return [east * stretch * this.eastRadius, north * stretch * this.northRadius];
  }

  /** Bearings turn clockwise from north. */
  reached(bearing, metres) {
    const side = Math.sin(bearing) < 0 ? -1 : 1;
    const [lat, aside] = travel(this.earth, this.lat, side * bearing, metres);
    return [lat, side * aside];
  }

  pointOf([east, north]) {
    return this.reached(Math.atan2(east, north), Math.hypot(east, north));
  }

  /** Anticlockwise, from the later bearing to the earlier. */
  arc(from, to, metres) {
    const steps = 1 + Math.floor(((to - from) / TURN) * STEPS_A_TURN);
    const bearingAt = (step) => to - ((to - from) * step) / steps;
    return Array.from({ length: steps + 1 }, (_, step) => this.reached(bearingAt(step), metres));
  }
}

/** The polygon's `lines` and `seams` between two circles, and the bearings of its `crossings` of each. */
function bordersBetween(plane, polygon, inner, outer) {
  const lines = [];
  const seams = [];
  const crossings = new Map([
    [inner, []],
    [outer, []],
  ]);
  const reach = (SLACK * outer) / plane.earth.radius / RADIANS;
  for (const run of polygon.runsBetween(plane.lat - reach, plane.lat + reach)) {
    const points = Array.from(run.lats, (lat, at) => plane.placed(lat, run.lons[at]));
    for (let at = 1; at < points.length; at++) {
      if (isFarAway(points[at], outer)) continue;
      const stops = stopsAlong(points[at - 1], points[at], crossings);
      addPiecesBetween(polygon.isSeam(run, at) ? seams : lines, stops, inner, outer);
    }
  }
  return { lines, seams, crossings };
}

/** Near the antipode, a short segment could run right across the plane. */
function isFarAway([east, north], outer) {
  return Math.hypot(east, north) > outer + BEYOND_A_SEGMENT_M;
}

/** A segment's ends, and between them the points where it meets a circle, which `crossings` also gets. */
function stopsAlong(start, end, crossings) {
  const step = [end[0] - start[0], end[1] - start[1]];
  const pointAt = (share) => [start[0] + share * step[0], start[1] + share * step[1]];
  const shares = [];
  for (const [metres, bearings] of crossings) {
    for (const share of sharesAt(start, step, metres)) {
      shares.push(share);
      bearings.push(Math.atan2(...pointAt(share)));
    }
  }
  shares.sort((a, b) => a - b);
  return [start, ...shares.map(pointAt), end];
}

function sharesAt([x, y], [stepX, stepY], metres) {
  const squared = stepX ** 2 + stepY ** 2;
  const nearest = -(x * stepX + y * stepY) / squared;
  const half = Math.sqrt(nearest ** 2 - (x ** 2 + y ** 2 - metres ** 2) / squared);
  return [nearest - half, nearest + half].filter((share) => share >= 0 && share <= 1);
}

function addPiecesBetween(lines, stops, inner, outer) {
  for (let at = 1; at < stops.length; at++) {
    const [from, to] = [stops[at - 1], stops[at]];
    const metres = Math.hypot(from[0] + to[0], from[1] + to[1]) / 2;
    if (metres <= inner || metres >= outer) continue;
    if (lines.at(-1)?.at(-1) !== from) lines.push([from]);
    lines.at(-1).push(to);
  }
}

/** The [from, to] bearings into which crossings divide a circle. */
function arcsOf(bearings) {
  const starts = bearings.length ? bearings.toSorted((a, b) => a - b) : [0];
  return starts.map((from, at) => [from, starts[at + 1] ?? starts[0] + TURN]);
}
