/**
 * A circle round the resolved point.
 *
 * The page knows regions only through these methods. Each kind in geoconf/regions/ has a module of its name here,
 * whose default export is its class, and which finds that kind's `page_data` in `data`.
 */

import { distanceText } from "geoconf/format.js";
import { easternEdge } from "geoconf/map/js/geo/geodesic.js";
import { wrapped } from "geoconf/map/js/geo/mercator.js";
import { arcBetween } from "geoconf/map/js/geo/sphere.js";
import { outlineOf } from "geoconf/map/js/scene/disc.js";

const AROUND_UNBOUNDED_M = 2000;

export default class Circle {
  constructor(data) {
    this.data = data;
  }

  /** The [lat, lon] points that a centre's region is drawn round. */
  pointsOf(center) {
    return [this.data.centerPoint(center)];
  }

  /** Calls `visit(center, lat, unitX, unitY)` for every such point of the used centres, busiest first. */
  visitPoints(used, visit) {
    const { centerLat, centerX, centerY } = this.data;
    for (let center = 0; center < used.length; center++) {
      if (used[center]) visit(center, centerLat[center], centerX[center], centerY[center]);
    }
  }

  /** The point from which a row's error is measured, were its true point at `spot`. */
  nearestPoint(center, _spot) {
    return this.data.centerPoint(center);
  }

  /** Metres from that point, near enough for a click. */
  distance(center, spot) {
    const arc = arcBetween(this.nearestPoint(center, spot), spot);
    return arc * this.data.earth.radius;
  }

  /** How far the region reaches from its points, in metres, or null where unbounded. */
  reach(center, level) {
    return this.data.radius(center, level);
  }

  holds(center, level, spot) {
    const metres = this.reach(center, level);
    return metres === null || this.distance(center, spot) <= metres;
  }

  /** Grows an `Extent` to take in the region. */
  extend(extent, center, level) {
    const metres = this.reach(center, level) ?? AROUND_UNBOUNDED_M;
    for (const [lat, lon] of this.pointsOf(center)) {
      for (const [reached, east] of easternEdge(this.data.earth, lat, metres, 4)) {
        extent.add([reached, wrapped(lon - east)]);
        extent.add([reached, wrapped(lon + east)]);
      }
    }
  }

  /** The paths of the `inside` and the `edge` of the region's part round one point. */
  outline(frame, disc, _level) {
    return outlineOf(this.data.earth, frame, disc);
  }

  /** Why a row is outside the region, where its error and the radius do not show that. */
  factsOfMiss(_mark, _level) {
    return [];
  }

  /** What a card says of the region, as [caption, text] pairs. `write` gives the radius its figures. */
  facts(center, level, write = distanceText) {
    const metres = this.reach(center, level);
    const text = metres === null ? "∞ (too few calibration rows)" : write(metres);
    return [[`${this.data.levels[level]} radius`, text]];
  }
}
