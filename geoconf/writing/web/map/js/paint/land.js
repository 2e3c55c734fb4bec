/** The land, which shows wherever no street map covers it. */

import { mercatorX, mercatorY } from "geoconf/map/js/geo/mercator.js";
import { clamp } from "geoconf/numbers.js";

const FADES_FROM_ZOOM = 8.5;
const FADES_OVER_ZOOMS = 2;

/** GeoJSON polygons as one path in the unit square. */
export function landPath(land) {
  const path = new Path2D();
  const rings = land.features.flatMap((feature) => feature.geometry.coordinates);
  for (const ring of rings) {
    const points = ring.map(([lon, lat]) => [mercatorX(lon), mercatorY(lat)]);
    path.moveTo(...points[0]);
    for (const point of points) path.lineTo(...point);
  }
  return path;
}

/** The coast is coarse, so it fades before a point could seem to be at sea. */
export function paintLand(pen, frame, path, colour) {
  const faded = clamp((frame.zoom - FADES_FROM_ZOOM) / FADES_OVER_ZOOMS, 0, 1);
  pen.fillStyle = colour;
  if (faded < 1) {
    for (const turn of [-1, 0, 1]) paintWorld(pen, frame, path, turn);
  }
  pen.globalAlpha = faded;
  pen.fillRect(-frame.margin, -frame.margin, frame.paintedWidth, frame.paintedHeight);
  pen.globalAlpha = 1;
}

function paintWorld(pen, frame, path, turn) {
  const start = Math.floor(frame.middleX) + turn;
  const left = (start - frame.middleX) * frame.world + frame.width / 2;
  const right = left + frame.world;
  if (left > frame.width + frame.margin || right < -frame.margin) return;
  pen.save();
  pen.translate(left, frame.y(0));
  pen.scale(frame.world, frame.world);
  pen.fill(path, "evenodd");
  pen.restore();
}
