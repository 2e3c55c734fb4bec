/** The open row's later candidates, each a square round its rank. */

import { candidatesOf } from "geoconf/map/js/candidates.js";
import { NONE } from "geoconf/map/js/data.js";

const SIDE = 16;

export function paintCandidates(pen, { data, state, frame }) {
  if (state.mark === NONE) return;
  pen.font = "600 10px system-ui, sans-serif";
  pen.strokeStyle = data.palette.ink;
  for (const { rank, point } of candidatesOf(data, state.mark)) {
    if (!point) continue;
    const { x, y } = frame.at(point);
    const square = [x - SIDE / 2, y - SIDE / 2, SIDE, SIDE];
    pen.fillStyle = data.palette.halo;
    pen.fillRect(...square);
    pen.strokeRect(...square);
    pen.fillStyle = data.palette.ink;
    pen.fillText(rank, x, y + 0.5);
  }
}
