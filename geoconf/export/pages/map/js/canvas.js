/** The Leaflet layer that holds the one canvas. */

import { element } from "../../format.js";
import { landPath, Painter } from "./paint.js";
import { buildScene, Frame } from "./scene.js";

export class CanvasView {
  constructor(map, data, state) {
    Object.assign(this, { map, data, state, land: landPath(data.land) });
    this.canvas = element("canvas", { className: "leaflet-zoom-animated" });
    // Its own pane, so that layers added in a notebook lie above it.
    map.createPane("geoconf").append(this.canvas);
    map.getPane("geoconf").style.zIndex = 350;
    map.on("zoomanim", ({ center, zoom }) => this.stretch(center, zoom));
    map.on("zoom", () => this.stretch(map.getCenter(), map.getZoom()));
  }

  draw() {
    const { map, canvas } = this;
    const frame = new Frame(map);
    this.scene = buildScene(this.data, this.state, frame);
    const density = Math.min(2, window.devicePixelRatio);
    const [width, height] = [frame.width + 2 * frame.margin, frame.height + 2 * frame.margin];
    Object.assign(canvas, { width: width * density, height: height * density });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    this.corner = map.containerPointToLatLng([-frame.margin, -frame.margin]);
    L.DomUtil.setTransform(canvas, map.containerPointToLayerPoint([-frame.margin, -frame.margin]), 1);
    const pen = canvas.getContext("2d");
    pen.scale(density, density);
    pen.translate(frame.margin, frame.margin);
    new Painter(pen, this.data, this.state, this.scene).paint(this.state.streets ? null : this.land);
    return this.scene;
  }

  /** While a zoom is under way, the last picture is scaled. */
  stretch(center, zoom) {
    const { map } = this;
    if (!this.scene) return;
    const fromMiddle = map.project(this.corner, zoom).subtract(map.project(center, zoom));
    const offset = map.containerPointToLayerPoint(map.getSize().divideBy(2)).add(fromMiddle);
    L.DomUtil.setTransform(this.canvas, offset, 2 ** (zoom - this.scene.frame.zoom));
  }
}
