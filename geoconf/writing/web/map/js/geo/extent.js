/** Bounds that grow point by point. */

import { clamp } from "geoconf/numbers.js";

class Range {
  low = Infinity;
  high = -Infinity;

  add(value) {
    if (value < this.low) this.low = value;
    if (value > this.high) this.high = value;
  }

  get span() {
    return this.high - this.low;
  }
}

export class Extent {
  #lats = new Range();
  #lons = new Range();
  #lonsTo360 = new Range();

  add([lat, lon]) {
    this.#lats.add(lat);
    this.#lons.add(lon);
    this.#lonsTo360.add(lon < 0 ? lon + 360 : lon);
  }

  /** Leaflet's bounds, across the antimeridian if that is much tighter. Null if there are no points. */
  bounds() {
    const lats = this.#lats;
    if (lats.low === Infinity) return null;
    const tighterAcross = 2 * this.#lonsTo360.span < this.#lons.span;
    const lons = tighterAcross ? this.#lonsTo360 : this.#lons;
    // Mercator's vast poles must not shrink a view of the whole world.
    const wholeWorld = lats.span > 120 && lons.span > 180;
    const limits = wholeWorld ? [-58, 76] : [-85, 85];
    const south = clamp(lats.low, ...limits);
    const north = clamp(lats.high, ...limits);
    return L.latLngBounds([south, lons.low], [north, lons.high]);
  }
}
