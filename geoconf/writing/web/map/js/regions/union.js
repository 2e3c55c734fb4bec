/** Circles of one radius round each of the candidates that together are one answer. */

import { mercatorX, mercatorY } from "geoconf/map/js/geo/mercator.js";
import { arcBetween } from "geoconf/map/js/geo/sphere.js";
import Circle from "geoconf/map/js/regions/circle.js";

export default class Union extends Circle {
  /** For each centre that has any, its candidates after the first. */
  #others = new Map();

  constructor(data, { otherCenter, otherLat, otherLon } = data) {
    super(data);
    for (const [at, center] of otherCenter.entries()) {
      if (!this.#others.has(center)) this.#others.set(center, []);
      this.#others.get(center).push([otherLat[at], otherLon[at]]);
    }
  }

  pointsOf(center) {
    const others = this.#others.get(center) ?? [];
    return [...super.pointsOf(center), ...others];
  }

  visitPoints(used, visit) {
    super.visitPoints(used, visit);
    for (const [center, points] of this.#others) {
      if (!used[center]) continue;
      for (const [lat, lon] of points) visit(center, lat, mercatorX(lon), mercatorY(lat));
    }
  }

  nearestPoint(center, spot) {
    const nearer = (a, b) => (arcBetween(b, spot) < arcBetween(a, spot) ? b : a);
    return this.pointsOf(center).reduce(nearer);
  }

  facts(center, level, write) {
    const facts = super.facts(center, level, write);
    const candidates = this.pointsOf(center).length;
    if (candidates > 1) facts.push(["Candidates", `${candidates}: it could be any of them`]);
    return facts;
  }
}
