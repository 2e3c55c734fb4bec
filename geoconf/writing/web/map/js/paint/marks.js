/** The rows' marks, the lines that show their errors, and the open row's second pin. */

import { NONE } from "geoconf/map/js/data.js";
import { greatCircle } from "geoconf/map/js/geo/sphere.js";
import { drawDonut, drawSymbol } from "geoconf/map/js/paint/symbols.js";
import { clamp } from "geoconf/numbers.js";

const FAINT_BEYOND_M = 100000;
const GAP_DASHES = [5, 4];
const SECOND_PIN_RADIUS = 5;

function drawMark(pen, { data, state, frame }, mark, size) {
  const { x, y } = frame.pixel(data.x[mark], data.y[mark]);
  drawSymbol(pen, data.palette, data.styleOf(mark, state.level), x, y, size);
}

/** A geodesic from a row's true point to its answer, if it has one. */
function drawError(pen, { data, frame }, mark) {
  const center = data.center[mark];
  if (center === NONE) return;
  const from = data.position(mark);
  drawGeodesic(pen, frame, from, data.region.nearestPoint(center, from));
}

function drawGeodesic(pen, frame, from, to) {
  const { x } = frame.at(from);
  pen.beginPath();
  for (const [lat, lon] of greatCircle(from, to)) pen.lineTo(...frame.eastOf(x, lon - from[1], lat));
  pen.stroke();
}

export function paintMissLines(pen, view) {
  const { data, state, scene, frame } = view;
  for (const mark of scene.marks) {
    const style = data.styleOf(mark, state.level);
    if (style.shape !== "triangle") continue;
    pen.strokeStyle = style.colour;
    const center = data.center[mark];
    const leavesView = center !== NONE && !frame.holds(frame.x(data.centerX[center]), frame.y(data.centerY[center]), 0);
    pen.globalAlpha = leavesView || data.error[mark] > FAINT_BEYOND_M ? 0.25 : 0.7;
    drawError(pen, view, mark);
  }
}

/** Marks shrink as they grow many, and from afar. */
export function paintMarks(pen, view) {
  const { marks } = view.scene;
  const byNumber = 4 * (500 / marks.length) ** 0.33;
  const byZoom = 1.2 + 0.35 * view.frame.zoom;
  const size = clamp(Math.min(byNumber, byZoom), 1.7, 4);
  for (const mark of marks) drawMark(pen, view, mark, size);
}

export function paintCounts(pen, { data, scene }) {
  for (const donut of scene.donuts) drawDonut(pen, data, donut);
}

/** The second opinion's pin for the open row, named, at the end of a dashed line from the row's own. */
export function paintSecondPin(pen, { data, state, frame }) {
  const second = data.secondPin(state.mark);
  if (!second) return;
  const { ink, halo } = data.palette;
  pen.strokeStyle = ink;
  pen.lineWidth = 1.6;
  pen.setLineDash(GAP_DASHES);
  drawGeodesic(pen, frame, second, data.centerPoint(data.center[state.mark]));
  pen.setLineDash([]);

  const { x, y } = frame.at(second);
  const name = ["Second opinion", x, y - 3 * SECOND_PIN_RADIUS];
  pen.font = "600 11px system-ui, sans-serif";
  pen.strokeStyle = halo;
  pen.fillStyle = ink;
  pen.lineWidth = 3;
  pen.beginPath();
  pen.arc(x, y, SECOND_PIN_RADIUS, 0, 2 * Math.PI);
  pen.stroke();
  pen.fill();
  pen.strokeText(...name);
  pen.fillText(...name);
}

export function paintOpenRow(pen, view) {
  const { data, state, frame } = view;
  if (state.mark === NONE) return;
  const position = data.position(state.mark);
  if (!position) return;
  pen.strokeStyle = data.palette.ink;
  pen.lineWidth = 1.6;
  drawError(pen, view, state.mark);
  const { x, y } = frame.at(position);
  pen.beginPath();
  pen.arc(x, y, 12, 0, 2 * Math.PI);
  pen.stroke();
  drawMark(pen, view, state.mark, 5);
}
