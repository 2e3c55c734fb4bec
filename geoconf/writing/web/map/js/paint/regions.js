/** The regions, and the pins at their centres. */

import { NONE } from "geoconf/map/js/data.js";
import { discOf, isVast } from "geoconf/map/js/scene/disc.js";
import { clamp } from "geoconf/numbers.js";

const MOST_PINS = 500;
const STRONGEST = 0.7;
const TINT = 0.09;

/** A circle that promises nothing must not look like one that does. */
function lookOf({ circle, ink, marks }, withdrawn) {
  const grey = marks.unbounded.colour;
  if (withdrawn) return { fill: grey, line: grey, openLine: grey, dashes: [6, 4] };
  return { fill: marks.covered.colour, line: circle, openLine: ink, dashes: [] };
}

/** An edge's opacity, which fades once there are more than a few. */
function strength(edges, few, faintest) {
  return clamp(STRONGEST * (few / edges) ** 0.4, faintest, STRONGEST);
}

export function paintRegions(pen, view) {
  const { data, state, scene, frame } = view;
  const outlined = scene.discs.map((disc) => ({ ...disc, ...data.region.outline(frame, disc, state.level) }));
  for (const [withdrawn, discs] of Map.groupBy(outlined, ({ center }) => data.isWithdrawn(center))) {
    const look = lookOf(data.palette, withdrawn);
    const usual = discs.filter((disc) => !isVast(disc));
    const vast = discs.filter(isVast);
    paintTint(pen, usual, look);
    if (scene.heavyOverlap) paintOuterEdge(pen, usual, look);
    else strokeEdges(pen, usual, look, strength(discs.length, 40, 0.18));
    strokeEdges(pen, vast, look, strength(vast.length, 0.5, 0.05));
  }
}

/** Paints on a sheet of its own, which is then laid over the picture, so that overlaps grow no darker. */
function evenly(pen, opacity, paint) {
  const sheet = new OffscreenCanvas(pen.canvas.width, pen.canvas.height).getContext("2d");
  sheet.setTransform(pen.getTransform());
  paint(sheet);
  pen.save();
  pen.resetTransform();
  pen.globalAlpha = opacity;
  pen.drawImage(sheet.canvas, 0, 0);
  pen.restore();
}

function paintTint(pen, discs, look) {
  evenly(pen, TINT, (sheet) => {
    sheet.fillStyle = look.fill;
    for (const { inside } of discs) sheet.fill(inside);
  });
}

/** All the edges, less whatever lies inside any disc. That halves the line that is left. */
function paintOuterEdge(pen, discs, look) {
  evenly(pen, STRONGEST, (sheet) => {
    sheet.lineWidth = 2.4;
    strokeEdges(sheet, discs, look, 1);
    sheet.globalCompositeOperation = "destination-out";
    for (const { inside } of discs) sheet.fill(inside);
  });
}

function strokeEdges(pen, discs, look, opacity) {
  pen.strokeStyle = look.line;
  pen.globalAlpha = opacity;
  pen.setLineDash(look.dashes);
  for (const { edge } of discs) pen.stroke(edge);
}

export function paintPins(pen, { data, scene }) {
  const onlyDonuts = scene.donuts.length > 0 && scene.marks.length === 0;
  if (scene.pins.length > MOST_PINS || onlyDonuts) return;
  pen.beginPath();
  for (const { x, y } of scene.pins) {
    pen.rect(x - 4, y - 0.6, 8, 1.2);
    pen.rect(x - 0.6, y - 4, 1.2, 8);
  }
  pen.fillStyle = data.palette.ink;
  pen.fill();
}

export function paintOpenRegion(pen, { data, state, scene, frame }) {
  const { center, level } = state;
  if (center === NONE) return;
  const look = lookOf(data.palette, data.isWithdrawn(center));
  pen.lineWidth = 1.6;
  pen.setLineDash(look.dashes);
  pen.strokeStyle = look.openLine;
  const metres = data.region.reach(center, level);
  for (const point of data.region.pointsOf(center)) {
    const pin = { center, lat: point[0], ...frame.at(point) };
    pen.fillStyle = data.palette.ink;
    const hasCount = scene.donuts.some(({ x, y }) => Math.hypot(x - pin.x, y - pin.y) < 1);
    if (!hasCount) pen.fillRect(pin.x - 2.5, pin.y - 2.5, 5, 5);
    if (metres === null) continue;
    const disc = discOf(data.earth, frame, pin, metres);
    const { inside, edge } = data.region.outline(frame, disc, level);
    pen.fillStyle = look.line;
    pen.globalAlpha = 0.1;
    pen.fill(inside);
    pen.globalAlpha = 1;
    pen.stroke(edge);
  }
}
