/** What is in view: the marks, pins and discs within a frame, under the filters. */

import { NONE } from "geoconf/map/js/data.js";
import { Cells } from "geoconf/map/js/scene/cells.js";
import { discOf, isVast, isVisible } from "geoconf/map/js/scene/disc.js";
import { overlapHeavily } from "geoconf/map/js/scene/overlap.js";
import { unstacked } from "geoconf/map/js/scene/shared-pins.js";

/** In `state.hidden`, beside the categories' names. */
export const CIRCLES = "circles";

const MOST_SINGLE_MARKS = 12000;
const MOST_MARKS_A_CELL = 120;
const MOST_DISCS = 6000;
const STREET_ZOOM = 15;

/**
 * `totals` counts each category's rows in the locale, and `doubtful` its rows of doubtful zone.
 * `occurs` says whether the locale has the category at all, selected or not.
 * Where there are `marks`, the `donuts` count only the rows that lie on one pin.
 */
export function buildScene(data, state, frame) {
  const { totals, occurs, doubtful, inView, marks, cells, used } = tallyMarks(data, state, frame);
  const scene = { frame, totals, occurs, doubtful, inView, ...centersInView(data, state, frame, used) };
  if (data.stacked || isCrowded(marks, cells, frame)) return { ...scene, marks: [], donuts: cells.donuts() };

  const category = data.categoriesAt(state.level);
  marks.sort((a, b) => category[a] - category[b]);
  return { ...scene, ...unstacked(data, category, frame, marks) };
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
  const occurs = data.categories.map(() => false);
  const used = new Uint8Array(data.centerX.length);
  const cells = new Cells(data, frame);
  const marks = [];
  let inView = 0;
  let doubtful = 0;
  for (let mark = 0; mark < data.size; mark++) {
    if (!inLocale[data.group[mark]]) continue;
    const category = categories[mark];
    occurs[category] = true;
    if (state.only && !state.only[mark]) continue;
    if (data.zones?.isDoubtful(mark)) doubtful += data.weight[mark];
    else if (state.onlyDoubtful) continue;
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
  return { totals, occurs, doubtful, inView, marks, cells, used };
}

/** `discs` are those large enough to see; `pins` are the centres' points in view, busiest first. */
function centersInView(data, state, frame, used) {
  const pins = [];
  const discs = [];
  const showsDiscs = !state.hidden.has(CIRCLES);
  data.region.visitPoints(used, (center, lat, unitX, unitY) => {
    const pin = { center, lat, x: frame.x(unitX), y: frame.y(unitY) };
    if (pins.length <= MOST_DISCS && frame.holds(pin.x, pin.y)) pins.push(pin);
    if (!showsDiscs || discs.length > MOST_DISCS) return;
    const metres = data.region.reach(center, state.level);
    if (metres === null) return;
    const disc = discOf(data.earth, frame, pin, metres);
    if (isVisible(frame, disc)) discs.push(disc);
  });
  if (discs.length > MOST_DISCS) return { pins, discs: [], tooManyDiscs: true };
  return { pins, discs, heavyOverlap: overlapHeavily(discs.filter((disc) => !isVast(disc))) };
}
