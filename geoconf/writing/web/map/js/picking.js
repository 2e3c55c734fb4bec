/** What a click on the map opens: a ring, else the nearest mark or pin, else the region whose centre is nearest. */

import { errorIsUnclear } from "geoconf/map/js/camera.js";
import { NONE } from "geoconf/map/js/data.js";
import { donutRadius } from "geoconf/map/js/paint/symbols.js";

const TOUCH_PIXELS = 10;
const BESIDE_A_DONUT = 3;
// A pin must be this much nearer than a mark, which is painted over it.
const MARKS_LEAD = 2;

export function wirePicking(app) {
  const { map } = app;
  map.on("click", ({ containerPoint }) => pick(app, containerPoint));
  map.on("keydown", ({ originalEvent: { key, target } }) => {
    const onMap = target === map.getContainer();
    if (key === "Enter" && onMap) pick(app, map.getSize().divideBy(2));
  });
}

/** The item that measures least, within the limit, or null. Of equals the last wins, as it lies on top. */
function nearest(items, measure, limit) {
  let best = null;
  let least = limit;
  for (const item of items) {
    const gap = measure(item);
    if (gap <= least) {
      best = item;
      least = gap;
    }
  }
  return best;
}

function pick(app, point) {
  const { data, scene } = app;
  const gapTo = ({ x, y }) => Math.hypot(x - point.x, y - point.y);
  const gapToDonut = (donut) => gapTo(donut) - donutRadius(donut.total);
  const gapToMark = (mark) => gapTo(scene.frame.pixel(data.x[mark], data.y[mark]));

  const donut = nearest(scene.donuts, gapToDonut, BESIDE_A_DONUT);
  const mark = nearest(scene.marks, gapToMark, TOUCH_PIXELS);
  const pinLimit = mark === null ? TOUCH_PIXELS : gapToMark(mark) - MARKS_LEAD;
  const pin = nearest(scene.pins, gapTo, pinLimit);

  if (donut) openDonut(app, donut);
  else if (pin) app.openCircle(pin.center);
  else if (mark !== null) openMark(app, mark);
  else app.openCircle(centerAround(app, point));
}

function openMark(app, mark) {
  if (errorIsUnclear(app.data, app.scene.frame, mark)) app.goToRow(mark);
  else app.openRow(mark);
}

function openDonut(app, donut) {
  const { data, map } = app;
  const center = data.center[donut.mark];
  const isAtPins = data.stacked || !donut.hasTruth;
  const canComeApart = donut.mixed && map.getZoom() < map.getMaxZoom();
  if (donut.total === 1 && !data.aggregated) openMark(app, donut.mark);
  else if (isAtPins && center !== NONE && !canComeApart) app.openCircle(center);
  else map.setZoomAround(L.point(donut.x, donut.y), map.getZoom() + 2);
}

function centerAround({ data, map, scene, state }, point) {
  const { lat, lng } = map.containerPointToLatLng(point);
  const spot = [lat, lng];
  const holding = scene.discs.filter(({ center }) => data.region.holds(center, state.level, spot));
  const disc = nearest(holding, ({ center }) => data.region.distance(center, spot), Infinity);
  return disc ? disc.center : NONE;
}
