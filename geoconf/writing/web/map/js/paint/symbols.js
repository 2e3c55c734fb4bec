/** The marks' shapes, which match the QGIS styles. */

import { element } from "geoconf/dom.js";
import { count } from "geoconf/format.js";

const TURN = 2 * Math.PI;
const CORNERS = {
  triangle: [
    [0, -1.5],
    [1.35, 0.95],
    [-1.35, 0.95],
  ],
  diamond: [
    [0, -1.65],
    [1.65, 0],
    [0, 1.65],
    [-1.65, 0],
  ],
  square: [
    [-0.95, -0.95],
    [0.95, -0.95],
    [0.95, 0.95],
    [-0.95, 0.95],
  ],
};
const RING_WIDTH = 4.5;

/** A shape's colours, and its outline's width as a share of its size. */
function inkOf(palette, { shape, colour }) {
  if (shape === "ring") return { fill: palette.halo, outline: colour, width: 0.55 };
  if (shape === "triangle") return { fill: colour, outline: palette.ink, width: 0.17 };
  if (shape === "diamond") return { fill: colour, outline: palette.halo, width: 0.26 };
  return { fill: colour, outline: palette.halo, width: 0.17 };
}

export function drawSymbol(pen, palette, style, x, y, size) {
  const corners = CORNERS[style.shape];
  pen.beginPath();
  if (corners) {
    for (const [dx, dy] of corners) pen.lineTo(x + dx * size, y + dy * size);
  } else {
    pen.arc(x, y, size, 0, TURN);
  }
  pen.closePath();
  const { fill, outline, width } = inkOf(palette, style);
  pen.fillStyle = fill;
  pen.strokeStyle = outline;
  pen.lineWidth = size * width;
  pen.fill();
  pen.stroke();
}

/** A symbol to set in a line of text. */
export function swatch(palette, style) {
  const canvas = element("canvas", { className: "swatch", width: 32, height: 32 });
  drawSymbol(canvas.getContext("2d"), palette, style, 16, 16, 8.5);
  return canvas;
}

/** Wide enough for the digits. It is asked for every pair of donuts, too often to write the total out. */
export function donutRadius(total) {
  if (total === 1) return 6;
  const digits = Math.floor(Math.log10(total)) + 1;
  const commas = Math.floor((digits - 1) / 3);
  return 9 + 2.9 * (digits + commas);
}

/** A ring divided among the categories, round their exact total. */
export function drawDonut(pen, { palette, styles }, { x, y, total, counts }) {
  if (total === 1) {
    drawSymbol(pen, palette, styles[counts.indexOf(1)], x, y, 4);
    return;
  }
  const radius = donutRadius(total);
  pen.beginPath();
  pen.arc(x, y, radius + 1, 0, TURN);
  pen.fillStyle = palette.halo;
  pen.fill();

  pen.lineWidth = RING_WIDTH;
  let start = -TURN / 4;
  for (const [category, part] of counts.entries()) {
    const end = start + (TURN * part) / total;
    pen.beginPath();
    pen.arc(x, y, radius - RING_WIDTH / 2, start, end);
    pen.strokeStyle = styles[category].colour;
    pen.stroke();
    start = end;
  }

  pen.fillStyle = palette.ink;
  pen.font = "600 10px system-ui, sans-serif";
  pen.fillText(count(total), x, y + 0.5);
}
