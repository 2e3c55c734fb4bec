/** The names of the busiest places that have room. */

import { donutRadius } from "geoconf/map/js/paint/symbols.js";

const MOST_NAMES = 70;
const MOST_TRIED = 800;
const MOST_LETTERS = 40;

function boxOfDonut({ x, y, total }) {
  const radius = donutRadius(total);
  return { x, y, halfWidth: radius, halfHeight: radius };
}

function collide(a, b) {
  const across = Math.abs(a.x - b.x) < a.halfWidth + b.halfWidth;
  return across && Math.abs(a.y - b.y) < a.halfHeight + b.halfHeight;
}

/** Where a name may go: below or above its pin, or the donut that hides it. */
function boxesBeside(pin, donuts, textWidth) {
  const over = donuts.find(({ x, y }) => Math.hypot(x - pin.x, y - pin.y) < 8);
  const middle = over ? over.y : pin.y;
  const gap = over ? donutRadius(over.total) + 11 : 13;
  const box = { x: pin.x, halfWidth: textWidth / 2 + 8, halfHeight: 10 };
  return [middle + gap, middle - gap].map((y) => ({ ...box, y }));
}

export function paintNames(pen, { data, scene, frame }) {
  // From afar, a few names among thousands of places would only mislead.
  if (frame.zoom < 4 && scene.pins.length > 300) return;
  pen.font = "11.5px system-ui, sans-serif";
  pen.lineWidth = 3;
  pen.fillStyle = data.palette.ink;
  pen.strokeStyle = `${data.palette.halo}dd`;
  const taken = scene.donuts.map(boxOfDonut);
  const most = taken.length + Math.min(MOST_NAMES, 8 * frame.zoom);
  const isFree = (box) => !taken.some((other) => collide(box, other));
  for (const pin of scene.pins.slice(0, MOST_TRIED)) {
    const name = data.place[pin.center].slice(0, MOST_LETTERS);
    if (!name || !frame.holds(pin.x, pin.y, 0)) continue;
    const { width } = pen.measureText(name);
    const box = boxesBeside(pin, scene.donuts, width).find(isFree);
    if (!box) continue;
    pen.strokeText(name, box.x, box.y);
    pen.fillText(name, box.x, box.y);
    taken.push(box);
    if (taken.length >= most) break;
  }
}
