/** Rows with no true point are drawn at their pin, where one would hide the others. */

import { Cells } from "geoconf/map/js/scene/cells.js";

/** The `marks` that can be drawn singly, and `donuts` that count those which share a pin. */
export function unstacked(data, categories, frame, marks) {
  const pinOf = (mark) => `${data.x[mark]} ${data.y[mark]}`;
  const atPins = marks.filter((mark) => !data.hasTruth(mark));
  const shared = [...Map.groupBy(atPins, pinOf).values()].filter((stack) => stack.length > 1);
  const stacked = new Set(shared.flat());
  const cells = new Cells(data, frame);
  for (const mark of stacked) cells.add(mark, categories[mark], frame.x(data.x[mark]), frame.y(data.y[mark]));
  return { marks: marks.filter((mark) => !stacked.has(mark)), donuts: cells.donuts() };
}
