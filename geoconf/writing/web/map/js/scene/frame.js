/** The frame that turns the globe into pixels. */

import { mercatorX, mercatorY, shortWay } from "geoconf/map/js/geo/mercator.js";

/** Pixels count from the map's top left corner. Each thing appears once, on the copy of the world nearest the middle. */
export class Frame {
  constructor(map) {
    const size = map.getSize();
    const middle = map.getCenter();
    this.width = size.x;
    this.height = size.y;
    // Painted beyond each side, so that a short drag uncovers no blank.
    this.margin = Math.round(0.2 * Math.max(size.x, size.y));
    this.paintedWidth = size.x + 2 * this.margin;
    this.paintedHeight = size.y + 2 * this.margin;
    this.zoom = map.getZoom();
    this.world = 256 * 2 ** this.zoom;
    this.middleX = mercatorX(middle.lng);
    this.middleY = mercatorY(middle.lat);
  }

  x(unitX) {
    return shortWay(unitX - this.middleX) * this.world + this.width / 2;
  }

  y(unitY) {
    return (unitY - this.middleY) * this.world + this.height / 2;
  }

  pixel(unitX, unitY) {
    return { x: this.x(unitX), y: this.y(unitY) };
  }

  at([lat, lon]) {
    return this.pixel(mercatorX(lon), mercatorY(lat));
  }

  /** The [x, y] of a point some degrees east of a pixel, whose copy of the world it follows. */
  eastOf(x, degrees, lat) {
    return [x + (degrees / 360) * this.world, this.y(mercatorY(lat))];
  }

  holds(x, y, margin = this.margin) {
    const across = x >= -margin && x <= this.width + margin;
    return across && y >= -margin && y <= this.height + margin;
  }
}
