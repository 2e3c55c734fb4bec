/** Marks counted on a grid of pixels, for when they are too many to draw singly. */

import { donutRadius } from "geoconf/map/js/paint/symbols.js";

const CELL_PIXELS = 56;
// More than any screen's cells a column, or its pixels of margin.
const PLENTY = 4096;

export class Cells {
  #cells = new Map();

  constructor(data, frame) {
    this.data = data;
    // Cells are fixed to the ground, so that they stay put as the map is dragged.
    this.left = ((frame.middleX * frame.world) % CELL_PIXELS) + PLENTY;
    this.top = ((frame.middleY * frame.world) % CELL_PIXELS) + PLENTY;
  }

  get size() {
    return this.#cells.size;
  }

  add(mark, category, x, y) {
    const { center, weight } = this.data;
    const cell = this.#cellAt(x, y, mark);
    cell.sumX += x * weight[mark];
    cell.sumY += y * weight[mark];
    cell.total += weight[mark];
    cell.counts[category] += weight[mark];
    if (center[mark] !== center[cell.mark]) cell.mixed = true;
    if (this.data.hasTruth(mark)) cell.hasTruth = true;
  }

  #cellAt(x, y, mark) {
    const column = Math.floor((x + this.left) / CELL_PIXELS);
    const row = Math.floor((y + this.top) / CELL_PIXELS);
    const key = column * PLENTY + row;
    let cell = this.#cells.get(key);
    if (!cell) {
      const counts = this.data.categories.map(() => 0);
      cell = { sumX: 0, sumY: 0, total: 0, counts, mark, mixed: false, hasTruth: false };
      this.#cells.set(key, cell);
    }
    return cell;
  }

  /**
   * One a cell, merged where they would overlap. Each has its first `mark`, is `mixed` if centres differ, and
   * `hasTruth` if any of its marks has.
   */
  donuts() {
    const busiestFirst = [...this.#cells.values()].sort((a, b) => b.total - a.total);
    const donuts = [];
    for (const { sumX, sumY, ...cell } of busiestFirst) {
      const donut = { ...cell, x: sumX / cell.total, y: sumY / cell.total };
      const near = donuts.find((other) => overlap(other, donut));
      if (near) absorb(near, donut);
      else donuts.push(donut);
    }
    return donuts;
  }
}

function overlap(a, b) {
  const apart = Math.hypot(a.x - b.x, a.y - b.y);
  return apart < donutRadius(a.total) + donutRadius(b.total) + 2;
}

function absorb(donut, other) {
  donut.total += other.total;
  donut.counts = donut.counts.map((part, category) => part + other.counts[category]);
  donut.mixed = true;
  donut.hasTruth ||= other.hasTruth;
}
