/** The regions, and the pins at their centres. */

import { NONE } from "geoconf/map/js/data.js";
import { discOf } from "geoconf/map/js/scene/disc.js";
import { clamp } from "geoconf/numbers.js";

// Larger discs are only outlined, so that a few of them cannot bury the rest.
const LARGEST_FILLED_M = 250000;
const MOST_PINS = 500;
const STRONGEST = 0.7;

/** An edge's opacity, which fades once there are more than a few. */
function strength(edges, few, faintest) {
  return clamp(STRONGEST * (few / edges) ** 0.4, faintest, STRONGEST);
}

/** One even tint over all the regions, however many overlap. */
export function paintRegions(pen, { data, state: { level }, scene, frame }) {
  const tint = new OffscreenCanvas(pen.canvas.width, pen.canvas.height).getContext("2d");
  tint.setTransform(pen.getTransform());
  tint.fillStyle = data.palette.marks.covered.colour;
  const isVast = (disc) => disc.metres > LARGEST_FILLED_M;
  const usualStrength = strength(scene.discs.length, 40, 0.18);
  const vastStrength = strength(scene.discs.filter(isVast).length, 0.5, 0.05);
  pen.strokeStyle = data.palette.circle;
  for (const disc of scene.discs) {
    const { inside, edge } = data.region.outline(frame, disc, level);
    if (!isVast(disc)) tint.fill(inside);
    pen.globalAlpha = isVast(disc) ? vastStrength : usualStrength;
    pen.stroke(edge);
  }
  pen.resetTransform();
  pen.globalAlpha = 0.09;
  pen.drawImage(tint.canvas, 0, 0);
}

export function paintPins(pen, { data, scene }) {
  if (scene.pins.length > MOST_PINS || scene.donuts.length) return;
  pen.beginPath();
  for (const { x, y } of scene.pins) {
    pen.rect(x - 4, y - 0.6, 8, 1.2);
    pen.rect(x - 0.6, y - 4, 1.2, 8);
  }
  pen.fillStyle = data.palette.ink;
  pen.fill();
}

export function paintOpenRegion(pen, { data, state, frame }) {
  const { center, level } = state;
  if (center === NONE) return;
  pen.strokeStyle = data.palette.ink;
  pen.fillStyle = data.palette.circle;
  pen.lineWidth = 1.6;
  const metres = data.region.reach(center, level);
  for (const point of data.region.pointsOf(center)) {
    const pin = { center, lat: point[0], ...frame.at(point) };
    pen.strokeRect(pin.x - 1.5, pin.y - 1.5, 3, 3);
    if (metres === null) continue;
    const disc = discOf(data.earth, frame, pin, metres);
    const { inside, edge } = data.region.outline(frame, disc, level);
    pen.globalAlpha = 0.1;
    pen.fill(inside);
    pen.globalAlpha = 1;
    pen.stroke(edge);
  }
}
