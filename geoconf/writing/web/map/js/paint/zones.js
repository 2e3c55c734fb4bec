/** The zones' outlines and names, and a ring round each doubtful row. */

import { mercatorX, mercatorY } from "geoconf/map/js/geo/mercator.js";

// On average, zones narrower than this would only grey the map.
const NARROWEST_PIXELS = 9;
const NAMED_FROM_PIXELS = 90;
const MOST_RINGED = 3000;

export function paintZones(pen, { data, frame }) {
  if (!data.zones) return;
  const inView = boxesInView(data.zones, frame);
  if (inView.length * NARROWEST_PIXELS ** 2 > frame.paintedWidth * frame.paintedHeight) return;
  pen.strokeStyle = data.palette.zone;
  pen.lineWidth = inView.length > 200 ? 0.5 : 1.2;
  for (const { zone } of inView) strokeZone(pen, frame, data.zones.outlines.at(zone));

  pen.font = "italic 600 12px system-ui, sans-serif";
  pen.fillStyle = data.palette.zone;
  pen.strokeStyle = data.palette.halo;
  pen.lineWidth = 3;
  for (const { zone, width } of inView) {
    if (width > NAMED_FROM_PIXELS) writeName(pen, frame, data, zone);
  }
}

/** Each has its `zone`, and its `width` in pixels. */
function boxesInView({ boxes }, frame) {
  const inView = [];
  for (const [zone, { west, south, east, north }] of boxes.entries()) {
    if (frame.y(mercatorY(south)) < -frame.margin) continue;
    if (frame.y(mercatorY(north)) > frame.height + frame.margin) continue;
    const width = ((east - west) / 360) * frame.world;
    const middle = frame.x(mercatorX((west + east) / 2));
    if (frame.holds(middle, 0, frame.margin + width / 2)) inView.push({ zone, width });
  }
  return inView;
}

function strokeZone(pen, frame, polygon) {
  pen.beginPath();
  for (const run of polygon.runs) {
    const { lats, lons } = run;
    const start = frame.x(mercatorX(lons[0]));
    for (const [at, lat] of lats.entries()) {
      const pixel = frame.eastOf(start, lons[at] - lons[0], lat);
      if (at === 0 || polygon.isSeam(run, at)) pen.moveTo(...pixel);
      else pen.lineTo(...pixel);
    }
  }
  pen.stroke();
}

function writeName(pen, frame, data, zone) {
  const { x, y } = frame.at([data.zoneNameLat[zone], data.zoneNameLon[zone]]);
  pen.strokeText(data.zoneName[zone], x, y);
  pen.fillText(data.zoneName[zone], x, y);
}

export function paintDoubts(pen, { data, scene, frame }) {
  if (!data.zones) return;
  const doubtful = scene.marks.filter((mark) => data.zones.isDoubtful(mark));
  if (doubtful.length > MOST_RINGED) return;
  pen.strokeStyle = data.palette.zone;
  for (const mark of doubtful) {
    const { x, y } = frame.pixel(data.x[mark], data.y[mark]);
    pen.beginPath();
    pen.arc(x, y, 6, 0, 2 * Math.PI);
    pen.stroke();
  }
}
