/** The packed columns, unpacked, with the questions that the rest of the page asks of them. */

import { byId } from "../../format.js";
import { arcBetween, mercatorX, mercatorY } from "./geo.js";

const NO_DEGREES = -(2 ** 31);
const decoded = (buffer) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(buffer);
const READERS = {
  u1: (buffer) => new Uint8Array(buffer),
  i4: (buffer) => new Int32Array(buffer),
  f4: (buffer) => new Float32Array(buffer),
  degrees: (buffer) => new Float64Array(new Int32Array(buffer)).map((n) => (n === NO_DEGREES ? NaN : n / 1e7)),
  text: (buffer) => decoded(buffer).split("\0"),
  json: (buffer) => JSON.parse(decoded(buffer)),
};

async function unpack([name, [kind, base64]]) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return [name, READERS[kind](await new Response(stream).arrayBuffer())];
}

export async function loadData() {
  const blocks = Object.entries(JSON.parse(byId("geoconf-data").textContent));
  return new Data(Object.fromEntries(await Promise.all(blocks.map(unpack))));
}

/** A mark is a row or, on an aggregated map, several. It sits at its true point, or else at its centre. */
class Data {
  constructor(columns) {
    Object.assign(this, columns, columns.about);
    this.size = this.center.length;
    this.aggregated = "weight" in columns;
    this.weight ??= new Int32Array(this.size).fill(1);
    this.styles = this.categories.map((name) => this.palette.marks[name]);
    this.centerX = this.centerLon.map(mercatorX);
    this.centerY = this.centerLat.map(mercatorY);
    this.x = this.lon.map((lon, i) => (Number.isNaN(lon) ? this.centerX[this.center[i]] : mercatorX(lon)));
    this.y = this.lat.map((lat, i) => (Number.isNaN(lat) ? this.centerY[this.center[i]] : mercatorY(lat)));
    this.stacked = this.aggregated || this.lat.every(Number.isNaN);
    let row = 0;
    this.rowNo = this.rowStep?.map((step) => {
      row += step;
      return row;
    });
    this.others = new Map();
    this.otherCenter?.forEach((center, i) => {
      this.others.set(center, [...(this.others.get(center) ?? []), [this.otherLat[i], this.otherLon[i]]]);
    });
  }

  categoriesAt(level) {
    return this[`category${level}`];
  }

  /** Null where unbounded. */
  radius(center, level) {
    const threshold = this.groups[this.centerGroup[center]].thresholds[level];
    return threshold === null ? null : threshold * this.centerScale[center];
  }

  /** The candidates that together are one answer. */
  pointsOf(center) {
    return [[this.centerLat[center], this.centerLon[center]], ...(this.others.get(center) ?? [])];
  }

  truePoint(mark) {
    return Number.isNaN(this.lat[mark]) ? null : [this.lat[mark], this.lon[mark]];
  }

  position(mark) {
    return this.truePoint(mark) ?? (this.center[mark] < 0 ? null : this.pointsOf(this.center[mark])[0]);
  }

  nearestCandidate(center, point) {
    return this.pointsOf(center).reduce((a, b) => (arcBetween(b, point) < arcBetween(a, point) ? b : a));
  }

  title(mark) {
    return this.label[mark] || this.id[mark] || `Row ${this.rowNo[mark]}`;
  }

  marksWhere(test, most = Infinity) {
    const found = [];
    for (let mark = 0; mark < this.size && found.length < most; mark++) if (test(mark)) found.push(mark);
    return found;
  }
}
