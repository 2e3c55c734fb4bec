/** Round each pin, a circle cut to the polygon that holds it, and joined with a smaller circle that is left whole. */

import { areaText, distanceText } from "geoconf/format.js";
import { cutEdge } from "geoconf/map/js/geo/cutting.js";
import { mercatorX, wrapped } from "geoconf/map/js/geo/mercator.js";
import { PolygonList } from "geoconf/map/js/geo/polygon.js";
import { arcBetween } from "geoconf/map/js/geo/sphere.js";
import Union from "geoconf/map/js/regions/union.js";
import { discOf } from "geoconf/map/js/scene/disc.js";

const MOST_KEPT = 20000;
const HUNDREDTHS = 100;

/** The columns of a union, in which a centre's first pin is not among the others. */
function laterPins({ cutCenter, cutLat, cutLon }, pinsOf) {
  const isLater = (_, pin) => pinsOf[cutCenter[pin]][0] !== pin;
  return {
    otherCenter: cutCenter.filter(isLater),
    otherLat: cutLat.filter(isLater),
    otherLon: cutLon.filter(isLater),
  };
}

function trace(path, start, pixels) {
  path.moveTo(...start);
  for (const pixel of pixels) path.lineTo(...pixel);
}

/** A pin is a position in the `cut` columns. `data.radius` is the full radius, which the cut may not reach. */
export default class Cut extends Union {
  /** The edges worked out so far, by pin and level. */
  #edges = new Map();

  constructor(data) {
    const pinsOf = Array.from(data.centerLat, () => []);
    for (const [pin, center] of data.cutCenter.entries()) pinsOf[center].push(pin);
    super(data, laterPins(data, pinsOf));
    this.pinsOf = pinsOf;
    this.polygons = new PolygonList(data, "boundary");
  }

  #pointOf(pin) {
    return [this.data.cutLat[pin], this.data.cutLon[pin]];
  }

  /** Null for a pin that keeps a plain circle. */
  #polygonOf(pin) {
    const polygon = this.data.cutPolygon[pin];
    return polygon < 0 ? null : this.polygons.at(polygon);
  }

  #fullRadius(pin, level) {
    return this.data.radius(this.data.cutCenter[pin], level);
  }

  #innerRadius(pin, level) {
    return (this.#fullRadius(pin, level) * HUNDREDTHS) / this.data.cutWeight[pin];
  }

  #edge(pin, level) {
    const { earth, levels } = this.data;
    const key = pin * levels.length + level;
    if (this.#edges.size > MOST_KEPT) this.#edges.clear();
    if (!this.#edges.has(key)) {
      const radii = [this.#innerRadius(pin, level), this.#fullRadius(pin, level)];
      this.#edges.set(key, cutEdge(earth, this.#pointOf(pin), this.#polygonOf(pin), ...radii));
    }
    return this.#edges.get(key);
  }

  /** As `radius_m` in the layers: no point of the region is further from its pin. */
  reach(center, level) {
    const full = this.data.radius(center, level);
    if (full === null) return null;
    const inner = this.pinsOf[center].map((pin) => this.#innerRadius(pin, level));
    return Math.min(full, Math.max(this.data.centerReach[center], ...inner));
  }

  holds(center, level, spot) {
    if (this.data.radius(center, level) === null) return true;
    return this.pinsOf[center].some((pin) => {
      const metres = arcBetween(this.#pointOf(pin), spot) * this.data.earth.radius;
      if (metres <= this.#innerRadius(pin, level)) return true;
      if (metres > this.#fullRadius(pin, level)) return false;
      return Boolean(this.#polygonOf(pin)?.winding([spot[0], wrapped(spot[1])]));
    });
  }

  /** The inside is a fan from the pin to each line of the edge, whose spokes cancel. */
  outline(frame, disc, level) {
    const pin = this.#pinAt(frame, disc);
    if (!this.#polygonOf(pin)) {
      return super.outline(frame, discOf(this.data.earth, frame, disc, this.#innerRadius(pin, level)));
    }
    const inside = new Path2D();
    const edge = new Path2D();
    const { lines, seams } = this.#edge(pin, level);
    const inPixels = (line) => line.map(([lat, east]) => frame.eastOf(disc.x, east, lat));
    for (const pixels of lines.map(inPixels)) {
      trace(inside, [disc.x, disc.y], pixels);
      trace(edge, pixels[0], pixels);
    }
    for (const pixels of seams.map(inPixels)) trace(inside, [disc.x, disc.y], pixels);
    return { inside, edge };
  }

  #pinAt(frame, { center, lat, x }) {
    const { cutLat, cutLon } = this.data;
    return this.pinsOf[center].find((pin) => cutLat[pin] === lat && frame.x(mercatorX(cutLon[pin])) === x);
  }

  facts(center, level, write) {
    const facts = super.facts(center, level, write);
    const pins = this.pinsOf[center];
    if (this.data.radius(center, level) === null) return facts;
    if (!pins.some((pin) => this.#polygonOf(pin))) return [...facts, ["Region", "Not cut to a boundary"]];
    const whole =
      pins.length > 1
        ? "each candidate's boundary, but whole close to it"
        : `the pin's boundary, but whole within ${distanceText(this.#innerRadius(pins[0], level))}`;
    const squareKm = this.data[`centerArea${level}`]?.[center];
    const area = squareKm === undefined ? "See area_km2 in the circles layer" : areaText(squareKm * 1e6);
    return [...facts, ["Region", `Cut to ${whole}`], ["Area", area]];
  }

  factsOfMiss(mark, level) {
    const { data } = this;
    const center = data.center[mark];
    if (data.error[mark] > this.reach(center, level)) return [];
    let why = "The true point is within the radius, but beyond the boundary that the region is cut to";
    if (this.holds(center, level, data.position(mark))) {
      why += ". It looks inside only because this map simplifies the boundary";
    }
    return [["Why outside", why]];
  }
}
