/** What is in view: the marks, pins and discs within a frame, under the filters. */

import { NONE } from "geoconf/map/js/data.js";
import { Cells } from "geoconf/map/js/scene/cells.js";
import { discOf, isVisible } from "geoconf/map/js/scene/disc.js";

const MOST_SINGLE_MARKS = 12000;
const MOST_MARKS_A_CELL = 120;
const MOST_DISCS = 6000;
const STREET_ZOOM = 15;

/**
 * `totals` counts each category's rows in the locale, and `doubtful` its rows of doubtful zone.
 * Either `marks` or `donuts` is empty.
 */
export function buildScene(data, state, frame) {
  const { totals, doubtful, inView, marks, cells, used } = tallyMarks(data, state, frame);
  const { pins, discs } = centersInView(data, state, frame, used);
  const tooManyDiscs = discs.length > MOST_DISCS;
  const scene = { frame, totals, doubtful, inView, pins, tooManyDiscs, discs: tooManyDiscs ? [] : discs };
  if (data.stacked || isCrowded(marks, cells, frame)) return { ...scene, marks: [], donuts: cells.donuts() };

  const category = data.categoriesAt(state.level);
  marks.sort((a, b) => category[a] - category[b]);
  return { ...scene, marks, donuts: [] };
}

function isCrowded(marks, cells, frame) {
  if (marks.length > MOST_SINGLE_MARKS) return true;
  return frame.zoom < STREET_ZOOM && marks.length > MOST_MARKS_A_CELL * cells.size;
}

/** One pass gathers everything, as there may be a million marks. `used` flags the centres of those shown. */
function tallyMarks(data, state, frame) {
  const categories = data.categoriesAt(state.level);
  const inLocale = data.groupsIn(state.locale);
  const hidden = data.categories.map((name) => state.hidden.has(name));
  const totals = data.categories.map(() => 0);
  const used = new Uint8Array(data.centerX.length);
  const cells = new Cells(data, frame);
  const marks = [];
  let inView = 0;
  let doubtful = 0;
  for (let mark = 0; mark < data.size; mark++) {
    if (!inLocale[data.group[mark]]) continue;
    if (state.only && !state.only[mark]) continue;
    if (data.zones?.isDoubtful(mark)) doubtful += data.weight[mark];
    else if (state.onlyDoubtful) continue;
    const category = categories[mark];
    totals[category] += data.weight[mark];
    if (hidden[category]) continue;
    if (data.center[mark] !== NONE) used[data.center[mark]] = 1;
    const x = frame.x(data.x[mark]);
    const y = frame.y(data.y[mark]);
    if (!frame.holds(x, y)) continue;
    if (frame.holds(x, y, 0)) inView += data.weight[mark];
    if (marks.length <= MOST_SINGLE_MARKS) marks.push(mark);
    cells.add(mark, category, x, y);
  }
  return { totals, doubtful, inView, marks, cells, used };
}

/** `discs` are those large enough to see; `pins` are the centres' points in view, busiest first. */
function centersInView(data, state, frame, used) {
  const pins = [];
  const discs = [];
  data.region.visitPoints(used, (center, lat, unitX, unitY) => {
    const pin = { center, lat, x: frame.x(unitX), y: frame.y(unitY) };
    if (pins.length <= MOST_DISCS && frame.holds(pin.x, pin.y)) pins.push(pin);
    const metres = data.region.reach(center, state.level);
    if (metres === null || discs.length > MOST_DISCS) return;
    const disc = discOf(data.earth, frame, pin, metres);
    if (isVisible(frame, disc)) discs.push(disc);
  });
  return { pins, discs };
}
