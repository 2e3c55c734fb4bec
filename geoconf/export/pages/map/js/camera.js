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

/** Shows the bounds, if there are any, clear of the card. */
export function fit(map, bounds) {
  if (!bounds) return;
  const card = byId("card");
  const besideCard = !card.hidden && map.getSize().x > PHONE_WIDTH;
  const left = besideCard ? PADDING + card.offsetWidth : PADDING;
  const right = besideCard ? ROOM_FOR_BUTTONS : PADDING;
  map.fitBounds(bounds, {
    paddingTopLeft: [left, PADDING],
    paddingBottomRight: [right, PADDING],
    maxZoom: 18,
    animate: false,
  });
}

/** A row's point and its region. Null if it has no point. */
export function boundsOfRow(data, mark, level) {
  const position = data.position(mark);
  if (!position) return null;
  const center = data.center[mark];
  if (center === NONE) return L.latLng(position).toBounds(AROUND_A_ROW_M);
  const extent = new Extent();
  extent.add(position);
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
