/** Whether the reader can see a point. */

import { byId } from "geoconf/dom.js";
import { Frame } from "geoconf/map/js/scene/frame.js";

const CLEARANCE_PIXELS = 12;

/** On the map, clear of its edges, and not under the card. */
export function isInView(map, point) {
  const frame = new Frame(map);
  const { x, y } = frame.at(point);
  if (!frame.holds(x, y, -CLEARANCE_PIXELS)) return false;
  const { left, top } = map.getContainer().getBoundingClientRect();
  return !byId("card").contains(document.elementFromPoint(left + x, top + y));
}
