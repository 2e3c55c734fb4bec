/** Where the map looks: the bounds of a row, a locale or a box, and the move to them. */

import { byId } from "geoconf/dom.js";
import { NONE } from "geoconf/map/js/data.js";
import { Extent } from "geoconf/map/js/geo/extent.js";

const PHONE_WIDTH = 760;
const PADDING = 18;
const ROOM_FOR_BUTTONS = 130;
const MOST_REGIONS_FITTED = 20;
const AROUND_A_ROW_M = 6000;
const AROUND_A_BOX_M = 3000;
const SMALLEST_SHOWN_ERROR_M = 0.5;
// In a view of the whole region, an error under this share of its diagonal would be lost beneath the marks.
const SMALL_ERROR_SHARE = 1 / 15;
const CLEAR_ERROR_PIXELS = 12;
const LAST_ZOOM = 20;

/** Shows the bounds, if there are any, clear of the card. */
export function fit(map, bounds, maxZoom = LAST_ZOOM) {
  if (!bounds) return;
  const card = byId("card");
  const besideCard = !card.hidden && map.getSize().x > PHONE_WIDTH;
  const left = besideCard ? PADDING + card.offsetWidth : PADDING;
  const right = besideCard ? ROOM_FOR_BUTTONS : PADDING;
  map.fitBounds(bounds, {
    paddingTopLeft: [left, PADDING],
    paddingBottomRight: [right, PADDING],
    maxZoom,
    animate: false,
  });
}

/** Brings a point clear of the card, at the present zoom. */
export function panTo(map, point) {
  fit(map, L.latLngBounds([point]), map.getZoom());
}

/** The ends of a row's error, or null if it has none worth showing. */
function endsOfError(data, mark) {
  const center = data.center[mark];
  if (center === NONE || !data.hasError(mark) || data.error[mark] < SMALLEST_SHOWN_ERROR_M) return null;
  const truth = data.position(mark);
  return [truth, data.region.nearestPoint(center, truth)];
}

/** Whether a row's error is too short to see in the frame, or leaves it. */
export function errorIsUnclear(data, frame, mark) {
  const ends = endsOfError(data, mark);
  if (!ends) return false;
  const [from, to] = ends.map((end) => frame.at(end));
  const pixels = Math.hypot(from.x - to.x, from.y - to.y);
  return pixels < CLEAR_ERROR_PIXELS || !frame.holds(to.x, to.y, 0);
}

/** Whether a view of the row's whole region would hide its error. */
export function errorIsSmall(data, mark, level) {
  if (!endsOfError(data, mark)) return false;
  const whole = boundsOfWholeRow(data, mark, level);
  const diagonal = whole.getSouthWest().distanceTo(whole.getNorthEast());
  return data.error[mark] < SMALL_ERROR_SHARE * diagonal;
}

/** As much of a row as leaves its error visible. A row with no point, or an invalid one, gets its locale. */
export function boundsOfRow(data, mark, level) {
  if (data.isInvalid(mark) || !data.position(mark)) {
    return boundsOfLocale(data, data.groupOf(mark)?.locale, level) ?? boundsOfLocale(data, "", level);
  }
  if (!errorIsSmall(data, mark, level)) return boundsOfWholeRow(data, mark, level);
  const extent = new Extent();
  for (const end of endsOfError(data, mark)) extent.add(end);
  return extent.bounds().pad(0.5);
}

/** A row's point, its region and any second pin. */
export function boundsOfWholeRow(data, mark, level) {
  const position = data.position(mark);
  const center = data.center[mark];
  if (center === NONE) return L.latLng(position).toBounds(AROUND_A_ROW_M);
  const extent = new Extent();
  extent.add(position);
  if (data.secondPin(mark)) extent.add(data.secondPin(mark));
  data.region.extend(extent, center, level);
  return extent.bounds();
}

/** A locale's points, and its regions too if they are few. */
export function boundsOfLocale(data, locale, level) {
  const wanted = data.groupsIn(locale);
  const extent = new Extent();
  for (let mark = 0; mark < data.size; mark++) {
    if (!wanted[data.group[mark]]) continue;
    const position = data.position(mark);
    if (position) extent.add(position);
  }
  for (const center of centersIfFew(data, wanted)) data.region.extend(extent, center, level);
  return extent.bounds();
}

function centersIfFew(data, wanted) {
  const centers = [];
  for (const [center, group] of data.centerGroup.entries()) {
    if (wanted[group]) centers.push(center);
    if (centers.length > MOST_REGIONS_FITTED) return [];
  }
  return centers;
}

/** A box, widened if it is nearly a point. */
export function boundsOfBox([west, south, east, north]) {
  const bounds = L.latLngBounds([south, west], [north, east]);
  return bounds.extend(bounds.getCenter().toBounds(AROUND_A_BOX_M));
}
