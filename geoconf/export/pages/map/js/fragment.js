/** The view, kept in the URL's fragment so that it survives a reload and can be sent on. */

import { NONE } from "geoconf/map/js/data.js";

export function saveFragment(map, data, state) {
  // A notebook shows the page in a frame that has no address to keep it in.
  if (location.protocol === "about:") return;
  const { lat, lng } = map.getCenter();
  const view = `#view=${map.getZoom()}/${lat.toFixed(6)}/${lng.toFixed(6)}`;
  const parts = partsOf(data, state);
  history.replaceState(null, "", parts.size ? `${view}&${parts}` : view);
}

function partsOf(data, { level, locale, hidden, onlyDoubtful, mark, center }) {
  const parts = new URLSearchParams();
  if (level) parts.set("level", Number.parseFloat(data.levels[level]));
  if (locale) parts.set("locale", locale);
  if (hidden.size) parts.set("hide", [...hidden].join(" "));
  if (onlyDoubtful) parts.set("only", "doubtful");
  if (mark !== NONE) parts.set("row", data.rowNo[mark]);
  else if (center !== NONE) parts.set("circle", center);
  return parts;
}

function askedParts() {
  return new URLSearchParams(location.hash.slice(1));
}

/** The state that the fragment asks for, less whatever this page does not have. */
export function readState(data) {
  const parts = askedParts();
  const level = data.levels.indexOf(`${parts.get("level")}%`);
  const locale = parts.get("locale");
  const isKnown = data.groups.some((group) => group.locale === locale);
  const mark = data.rowNo.indexOf(Number(parts.get("row")));
  return {
    level: Math.max(0, level),
    locale: isKnown ? locale : "",
    hidden: new Set(parts.get("hide")?.split(" ")),
    onlyDoubtful: Boolean(data.zones) && parts.get("only") === "doubtful",
    mark,
    center: mark === NONE ? askedCenter(data, parts) : data.center[mark],
  };
}

function askedCenter(data, parts) {
  const center = Number(parts.get("circle") ?? NONE);
  return center in data.centerX ? center : NONE;
}

/** The fragment's `zoom`, `lat` and `lon`, or null. */
export function readView() {
  const view = askedParts().get("view") ?? "";
  const numbers = view.split("/").map(Number);
  if (numbers.length !== 3 || !numbers.every(Number.isFinite)) return null;
  const [zoom, lat, lon] = numbers;
  return { zoom, lat, lon };
}
