/** The line that says what is in view, and how to read it. */

import { byId } from "geoconf/dom.js";
import { rowsText } from "geoconf/format.js";
import { isOffTheMap } from "geoconf/map/js/geo/mercator.js";

export function wireInView(app) {
  app.onDraw(() => {
    const sentences = [`${rowsText(app.scene.inView)} in view.`, ...onMarks(app), ...onCircles(app)];
    byId("in-view").textContent = sentences.join(" ");
  });
}

function onMarks({ data, scene }) {
  const { marks, donuts } = scene;
  if (data.cellSize || (donuts.length && !marks.length)) return ["Rings count the rows near them."];
  if (!marks.length) return [];
  if (!donuts.length && marks.every((mark) => data.hasTruth(mark)))
    return ["Marks are real places; + is the geocoder's pin."];
  const sentences = ["A row is marked at its real place or, if that is not known, at the geocoder's pin."];
  if (donuts.length) sentences.push("Rings count such rows where they pile up.");
  return sentences;
}

function onCircles({ data, scene }) {
  const sentences = [];
  if (scene.tooManyDiscs) sentences.push("Zoom in to see the circles.");
  if (scene.heavyOverlap) sentences.push("Overlapping circles are merged: open a row to see its own.");
  if (scene.discs.some(({ center }) => data.isWithdrawn(center))) {
    sentences.push("Grey, dashed circles promise nothing: their guarantee is withdrawn.");
  }
  const isPolar = ({ lat, metres }) => isOffTheMap(data.earth, lat, metres);
  if (scene.discs.some(isPolar) || scene.pins.some(isPolar)) {
    sentences.push("The map ends at 85° north and south, and cannot draw what lies nearer a pole.");
  }
  return sentences;
}
