/** The marks' shapes, which match the QGIS styles. */

import { count, element } from "../../format.js";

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

export function drawSymbol(pen, palette, { shape, colour }, x, y, size) {
  pen.beginPath();
  if (shape in CORNERS) for (const [dx, dy] of CORNERS[shape]) pen.lineTo(x + dx * size, y + dy * size);
  else pen.arc(x, y, size, 0, TURN);
  pen.closePath();
  const hollow = shape === "ring";
  pen.fillStyle = hollow ? palette.halo : colour;
  pen.strokeStyle = hollow ? colour : shape === "triangle" ? palette.ink : palette.halo;
  pen.lineWidth = size * (hollow ? 0.55 : shape === "diamond" ? 0.26 : 0.17);
  pen.fill();
  pen.stroke();
}

export function swatch(data, category) {
  const canvas = element("canvas", { className: "swatch", width: 32, height: 32 });
  drawSymbol(canvas.getContext("2d"), data.palette, data.styles[category], 16, 16, 8.5);
  return canvas;
}

export const donutRadius = (total) => (total === 1 ? 6 : 9 + 2.9 * count(total).length);

/** A ring divided among the categories, round their exact total. */
export function drawDonut(pen, data, { x, y, total, counts }) {
  if (total === 1) {
    drawSymbol(pen, data.palette, data.styles[counts.indexOf(1)], x, y, 4);
    return;
  }
  const radius = donutRadius(total);
  pen.beginPath();
  pen.arc(x, y, radius + 1, 0, TURN);
  pen.fillStyle = data.palette.halo;
  pen.fill();
  let angle = -TURN / 4;
  pen.lineWidth = 4.5;
  counts.forEach((part, category) => {
    pen.beginPath();
    pen.arc(x, y, radius - 2.25, angle, angle + (TURN * part) / total);
    angle += (TURN * part) / total;
    pen.strokeStyle = data.styles[category].colour;
    pen.stroke();
  });
  pen.fillStyle = data.palette.ink;
  pen.font = "600 10px system-ui, sans-serif";
  pen.fillText(count(total), x, y + 0.5);
}
