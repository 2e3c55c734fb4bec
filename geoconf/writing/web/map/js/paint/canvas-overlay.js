/** A canvas that lies over the map's frame, in a Leaflet pane of its own. */

import { element } from "geoconf/dom.js";

export class CanvasOverlay {
  /** The `corner` and `zoom` of the last picture. */
  #painted = null;

  constructor(map, paneName, zIndex) {
    this.map = map;
    this.canvas = element("canvas", { className: "leaflet-zoom-animated" });
    const pane = map.createPane(paneName);
    pane.style.zIndex = zIndex;
    pane.append(this.canvas);
    map.on("zoomanim", ({ center, zoom }) => this.#stretch(center, zoom));
    map.on("zoom", () => this.#stretch(map.getCenter(), map.getZoom()));
  }

  /** Lays the canvas over the frame and its margin, and returns a pen that counts in the frame's pixels. */
  blank(frame) {
    const { map, canvas } = this;
    const density = Math.min(2, window.devicePixelRatio);
    canvas.width = frame.paintedWidth * density;
    canvas.height = frame.paintedHeight * density;
    canvas.style.width = `${frame.paintedWidth}px`;
    canvas.style.height = `${frame.paintedHeight}px`;
    const corner = [-frame.margin, -frame.margin];
    L.DomUtil.setTransform(canvas, map.containerPointToLayerPoint(corner), 1);
    this.#painted = { corner: map.containerPointToLatLng(corner), zoom: frame.zoom };

    const pen = canvas.getContext("2d");
    pen.scale(density, density);
    pen.translate(frame.margin, frame.margin);
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    pen.lineJoin = "round";
    return pen;
  }

  /** While a zoom is under way, the last picture is scaled. */
  #stretch(center, zoom) {
    if (!this.#painted) return;
    const { map } = this;
    const corner = map.project(this.#painted.corner, zoom);
    const fromMiddle = corner.subtract(map.project(center, zoom));
    const middle = map.containerPointToLayerPoint(map.getSize().divideBy(2));
    const scale = 2 ** (zoom - this.#painted.zoom);
    L.DomUtil.setTransform(this.canvas, middle.add(fromMiddle), scale);
  }
}
