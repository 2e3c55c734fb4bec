/** What the map paints: the land on one canvas, and all else on another. */

import { paintCandidates } from "geoconf/map/js/paint/candidates.js";
import { CanvasOverlay } from "geoconf/map/js/paint/canvas-overlay.js";
import { landPath, paintLand } from "geoconf/map/js/paint/land.js";
import { paintCounts, paintMarks, paintMissLines, paintOpenRow, paintSecondPin } from "geoconf/map/js/paint/marks.js";
import { paintNames } from "geoconf/map/js/paint/names.js";
import { paintOpenRegion, paintPins, paintRegions } from "geoconf/map/js/paint/regions.js";
import { paintDoubts, paintZones } from "geoconf/map/js/paint/zones.js";
import { Frame } from "geoconf/map/js/scene/frame.js";
import { buildScene } from "geoconf/map/js/scene/scene.js";

// Among Leaflet's panes, which hold the street map and whatever is added through Folium.
const UNDER_TILES = 150;
const BETWEEN_TILES_AND_OVERLAYS = 350;
const LAYERS = [
  paintRegions,
  paintMissLines,
  paintPins,
  paintDoubts,
  paintMarks,
  paintZones,
  paintCounts,
  paintNames,
  paintOpenRegion,
  paintCandidates,
  paintSecondPin,
  paintOpenRow,
];

export class CanvasView {
  constructor(map, data) {
    this.map = map;
    this.data = data;
    this.land = landPath(data.land);
    this.landSheet = new CanvasOverlay(map, "land", UNDER_TILES);
    this.sheet = new CanvasOverlay(map, "geoconf", BETWEEN_TILES_AND_OVERLAYS);
  }

  /** Paints the state, and returns its scene. */
  draw(state) {
    const { data } = this;
    const frame = new Frame(this.map);
    const scene = buildScene(data, state, frame);
    const pen = this.sheet.blank(frame);
    paintLand(this.landSheet.blank(frame), frame, this.land, data.palette.land);
    for (const paint of LAYERS) {
      pen.save();
      paint(pen, { data, state, scene, frame });
      pen.restore();
    }
    return scene;
  }
}
