/** The zones in use, and what is known of each row's. */

import { PolygonList } from "geoconf/map/js/geo/polygon.js";

export class Zones {
  constructor(data) {
    this.data = data;
    this.outlines = new PolygonList(data, "zone");
    this.boxes = Array.from({ length: this.outlines.size }, (_, zone) => this.outlines.boxOf(zone));
  }

  isDoubtful(mark) {
    return this.data.doubtful[mark] === 1;
  }

  /** What a placed row's card says, as [caption, text] pairs. */
  facts(mark) {
    const { data } = this;
    return [
      ["Pin's zone", data.zone[mark] || "Outside every zone"],
      ["Zone status", this.isDoubtful(mark) ? "Doubtful" : "Trusted"],
      [`Possible zones (${data.levels[0]})`, data.possibleZones[mark].replaceAll(";", "; ")],
    ];
  }
}
