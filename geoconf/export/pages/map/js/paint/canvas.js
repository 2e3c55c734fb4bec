/** The Leaflet layer that holds the one canvas, painted from the land up. */

import { element } from "geoconf/dom.js";
import { paintCandidates } from "geoconf/map/js/paint/candidates.js";
import { landPath, paintLand } from "geoconf/map/js/paint/land.js";
import { paintMarks, paintMissLines, paintOpenRow } from "geoconf/map/js/paint/marks.js";
import { paintNames } from "geoconf/map/js/paint/names.js";
import { paintOpenRegion, paintPins, paintRegions } from "geoconf/map/js/paint/regions.js";
import { paintDoubts, paintZones } from "geoconf/map/js/paint/zones.js";
import { Frame } from "geoconf/map/js/scene/frame.js";
import { buildScene } from "geoconf/map/js/scene/scene.js";

const LAYERS = [
  paintRegions,
  paintMissLines,
  paintPins,
  paintDoubts,
  paintMarks,
  paintZones,
  paintNames,
  paintOpenRegion,
  paintCandidates,
  paintOpenRow,
];

export class CanvasView {
  /** The `corner` and `zoom` of the last picture. */
  #painted = null;

  constructor(map, data) {
    this.map = map;
    this.data = data;
    this.land = landPath(data.land);
    this.canvas = element("canvas", { className: "leaflet-zoom-animated" });
    // Its own pane, so that layers added in a notebook lie above it.
    const pane = map.createPane("geoconf");
    pane.style.zIndex = 350;
    pane.append(this.canvas);
    map.on("zoomanim", ({ center, zoom }) => this.#stretch(center, zoom));
    map.on("zoom", () => this.#stretch(map.getCenter(), map.getZoom()));
  }

  /** Paints the state, and returns its scene. */
  draw(state) {
    const { data } = this;
    const frame = new Frame(this.map);
    const scene = buildScene(data, state, frame);
    const pen = this.#blankSheet(frame);
    if (!state.streets) paintLand(pen, frame, this.land, data.palette.land);
    for (const paint of LAYERS) {
      pen.save();
      paint(pen, { data, state, scene, frame });
      pen.restore();
    }
    return scene;
  }

  /** Lays the canvas over the frame and its margin, and returns a pen that counts in the frame's pixels. */
  #blankSheet(frame) {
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
