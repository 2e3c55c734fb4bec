/** The polygons that shapes.py packs. Their inside is on the left of each ring, and is where the winding is not 0. */

import { UNITS_A_DEGREE } from "geoconf/map/js/unpack.js";

const SEGMENTS_A_RUN = 48;
// Edges are straight in degrees. One this short is also straight on the ground, to about 0.1 m.
const LONGEST_SEGMENT_DEGREES = 0.02;

/** The reverse of `_steps` in shapes.py. */
function degreesOf(planes) {
  const size = planes.length / 4;
  const degrees = new Float64Array(size);
  // Like the steps, the total wraps round at 32 bits.
  let units = 0;
  for (let at = 0; at < size; at++) {
    let zigzag = 0;
    for (let byte = 0; byte < 4; byte++) zigzag |= planes[byte * size + at] << (8 * byte);
    const step = (zigzag >>> 1) ^ -(zigzag & 1);
    units = (units + step) | 0;
    degrees[at] = units / UNITS_A_DEGREE;
  }
  return degrees;
}

function startsOf(counts) {
  const starts = new Int32Array(counts.length + 1);
  for (let at = 0; at < counts.length; at++) starts[at + 1] = starts[at] + counts[at];
  return starts;
}

/** The polygons whose columns' names begin with the prefix. Each is made when it is first asked for. */
export class PolygonList {
  #made = [];

  constructor(data, prefix) {
    this.lat = degreesOf(data[`${prefix}LatStep`]);
    this.lon = degreesOf(data[`${prefix}LonStep`]);
    this.firstRing = startsOf(data[`${prefix}Rings`]);
    this.firstVertex = startsOf(data[`${prefix}Vertices`]);
    this.size = this.firstRing.length - 1;
  }

  /** Its `west`, `south`, `east` and `north`. East passes 180 where that makes the box narrower. */
  boxOf(polygon) {
    const rings = [this.firstRing[polygon], this.firstRing[polygon + 1]];
    const span = rings.map((ring) => this.firstVertex[ring]);
    const [lats, lons] = [this.lat.subarray(...span), this.lon.subarray(...span)];
    const box = boxAround(lats, lons);
    if (box.east - box.west <= 180) return box;
    const eastwards = lons.map((lon) => (lon < 0 ? lon + 360 : lon));
    const turned = boxAround(lats, eastwards);
    return turned.east - turned.west < 180 ? turned : box;
  }

  at(polygon) {
    this.#made[polygon] ??= new Polygon(this, polygon);
    return this.#made[polygon];
  }
}

/** Runs of a ring's vertices carry their boxes, so that a question about one spot skips most of a long coast. */
class Polygon {
  runs = [];

  constructor({ lat, lon, firstRing, firstVertex }, polygon) {
    for (let ring = firstRing[polygon]; ring < firstRing[polygon + 1]; ring++) {
      const span = [firstVertex[ring], firstVertex[ring + 1]];
      const { lats, lons } = inShortSegments(lat.subarray(...span), lon.subarray(...span));
      for (let start = 0; start < lats.length - 1; start += SEGMENTS_A_RUN) {
        const end = start + SEGMENTS_A_RUN + 1;
        this.runs.push(runOf(lats.slice(start, end), lons.slice(start, end)));
      }
    }
  }

  runsBetween(south, north) {
    return this.runs.filter((run) => run.north >= south && run.south <= north);
  }

  /** Whether a run's segment that ends at this vertex is only the cut along the antimeridian. */
  isSeam({ lats, lons }, at) {
    if (Math.abs(lons[at]) !== 180 || lons[at] !== lons[at - 1]) return false;
    const across = -Math.sign(lons[at]) * (180 - 1 / UNITS_A_DEGREE);
    return this.winding([(lats[at] + lats[at - 1]) / 2, across]) !== 0;
  }

  /** How many times the rings wind round a spot. */
  winding([lat, lon]) {
    let turns = 0;
    for (const { lats, lons } of this.runsBetween(lat, lat)) {
      for (let at = 1; at < lats.length; at++) {
        const endsAbove = lats[at] > lat;
        if (endsAbove === lats[at - 1] > lat) continue;
        const share = (lat - lats[at - 1]) / (lats[at] - lats[at - 1]);
        const crossing = lons[at - 1] + share * (lons[at] - lons[at - 1]);
        if (crossing > lon) turns += endsAbove ? 1 : -1;
      }
    }
    return turns;
  }
}

function inShortSegments(lat, lon) {
  const lats = [lat[0]];
  const lons = [lon[0]];
  for (let at = 1; at < lat.length; at++) {
    const north = lat[at] - lat[at - 1];
    const east = lon[at] - lon[at - 1];
    const steps = Math.ceil(Math.hypot(north, east) / LONGEST_SEGMENT_DEGREES);
    for (let left = steps - 1; left >= 0; left--) {
      lats.push(lat[at] - (north * left) / steps);
      lons.push(lon[at] - (east * left) / steps);
    }
  }
  return { lats, lons };
}

function runOf(lats, lons) {
  return { lats, lons, ...boxAround(lats, lons) };
}

function boxAround(lats, lons) {
  const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
  const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
  return { west: least(lons), south: least(lats), east: most(lons), north: most(lats) };
}
