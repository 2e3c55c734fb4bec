/** What is in view: the frame that turns the globe into pixels, and the marks and circles within it. */

import { mercatorX, mercatorY, metresPerTurn, shortWay } from "./geo.js";
import { donutRadius } from "./symbols.js";

const CELL = 56;
const MOST_SINGLE_MARKS = 12000;
const MOST_MARKS_A_CELL = 120;
const MOST_CIRCLES = 6000;

/** Pixels count from the map's top left corner. Each thing appears once, on the copy of the world nearest the middle. */
export class Frame {
  constructor(map) {
    const [size, middle] = [map.getSize(), map.getCenter()];
    this.width = size.x;
    this.height = size.y;
    this.margin = Math.round(0.2 * Math.max(size.x, size.y));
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

  at([lat, lon]) {
    return [this.x(mercatorX(lon)), this.y(mercatorY(lat))];
  }

  holds(x, y, margin = this.margin) {
    return x >= -margin && x <= this.width + margin && y >= -margin && y <= this.height + margin;
  }
}

export function buildScene(data, state, frame) {
  const category = data.categoriesAt(state.level);
  const inLocale = data.groups.map((group) => !state.locale || group.locale === state.locale);
  const shown = data.categories.map((name) => !state.hidden.has(name));
  const used = new Uint8Array(data.centerX.length);
  const totals = data.categories.map(() => 0);
  const cells = new Map();
  const marks = [];
  let inView = 0;
  // Cells are fixed to the ground, so that they stay put as the map is dragged.
  const [left, top] = [frame.middleX * frame.world, frame.middleY * frame.world].map((at) => (at % CELL) + 4096);
  for (let mark = 0; mark < data.size; mark++) {
    if (!inLocale[data.group[mark]]) continue;
    const weight = data.weight[mark];
    totals[category[mark]] += weight;
    if (!shown[category[mark]]) continue;
    if (data.center[mark] >= 0) used[data.center[mark]] = 1;
    const x = frame.x(data.x[mark]);
    const y = frame.y(data.y[mark]);
    if (!frame.holds(x, y)) continue;
    if (frame.holds(x, y, 0)) inView += weight;
    if (marks.length <= MOST_SINGLE_MARKS) marks.push(mark);
    const key = Math.floor((x + left) / CELL) * 4096 + Math.floor((y + top) / CELL);
    let cell = cells.get(key);
    if (!cell) {
      cell = { x: 0, y: 0, total: 0, counts: totals.map(() => 0), mark, mixed: false };
      cells.set(key, cell);
    }
    cell.x += x * weight;
    cell.y += y * weight;
    cell.total += weight;
    cell.counts[category[mark]] += weight;
    cell.mixed ||= data.center[mark] !== data.center[cell.mark];
  }
  const crowded =
    marks.length > MOST_SINGLE_MARKS || (marks.length > MOST_MARKS_A_CELL * cells.size && frame.zoom < 15);
  const counted = data.stacked || crowded;
  return {
    frame,
    totals,
    inView,
    marks: counted ? [] : marks.sort((a, b) => category[a] - category[b]),
    donuts: counted ? apart([...cells.values()]) : [],
    ...centersInView(data, state, frame, used),
  };
}

/** Merge the cells whose donuts would overlap. */
function apart(cells) {
  const donuts = [];
  for (const cell of cells.sort((a, b) => b.total - a.total)) {
    cell.x /= cell.total;
    cell.y /= cell.total;
    const reach = donutRadius(cell.total) + 2;
    const near = donuts.find(
      (other) => Math.hypot(other.x - cell.x, other.y - cell.y) < donutRadius(other.total) + reach,
    );
    if (near) {
      near.total += cell.total;
      near.counts = near.counts.map((part, category) => part + cell.counts[category]);
      near.mixed = true;
    } else {
      donuts.push(cell);
    }
  }
  return donuts;
}

/** `circles` are those large enough to see; `pins` are the centres in view, busiest first. */
function centersInView(data, state, frame, used) {
  const circles = [];
  const pins = [];
  const consider = (center, lat, unitX, unitY) => {
    const x = frame.x(unitX);
    const y = frame.y(unitY);
    if (frame.holds(x, y) && pins.length <= MOST_CIRCLES) pins.push({ center, x, y });
    const metres = data.radius(center, state.level);
    if (metres === null || circles.length > MOST_CIRCLES) return;
    const pixels = (metres / metresPerTurn(data.earth, lat)) * frame.world;
    const round = pixels < frame.world / 1000;
    if (pixels > 2.5 && frame.holds(x, y, frame.margin + pixels * (round ? 1.05 : 4))) {
      circles.push({ center, lat, metres, x, y, pixels, round });
    }
  };
  for (let center = 0; center < used.length; center++) {
    if (used[center]) consider(center, data.centerLat[center], data.centerX[center], data.centerY[center]);
  }
  data.otherCenter?.forEach((center, i) => {
    if (used[center]) consider(center, data.otherLat[i], mercatorX(data.otherLon[i]), mercatorY(data.otherLat[i]));
  });
  const tooMany = circles.length > MOST_CIRCLES;
  return { circles: tooMany ? [] : circles, tooMany, pins };
}
