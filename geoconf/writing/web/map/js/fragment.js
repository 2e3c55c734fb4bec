/** The view, kept in the URL's fragment so that it survives a reload and can be sent on. */

import { NONE } from "geoconf/map/js/data.js";
import { INVALID, selectionOf, WITHOUT_POINT } from "geoconf/map/js/selection.js";

// A notebook shows the page in a frame that has no address to keep it in.
const HAS_ADDRESS = location.protocol !== "about:";
// Marks the entries of the browser's history that this window wrote.
const OWN = "geoconf";
const SELECTION_PARTS = { finding: "finding", search: "search", kind: "kind", circle: "placed-at" };

/** Whether the fragment came from elsewhere, perhaps from a screen of another size. */
export function isFromLink() {
  return history.state !== OWN;
}

/** Makes the change a step that Back undoes. Typing on, or going from row to row, stays one step. */
export function keepStep(data, before, after) {
  if (!HAS_ADDRESS || stepOf(data, before) === stepOf(data, after)) return;
  history.pushState(OWN, "");
}

function stepOf(data, state) {
  const parts = partsOf(data, state);
  for (const name of ["row", "search"]) {
    if (parts.has(name)) parts.set(name, "");
  }
  return parts.toString();
}

export function saveFragment(map, data, state) {
  if (!HAS_ADDRESS) return;
  const { lat, lng } = map.getCenter();
  const view = `#view=${map.getZoom()}/${lat.toFixed(6)}/${lng.toFixed(6)}`;
  const parts = partsOf(data, state);
  history.replaceState(OWN, "", parts.size ? `${view}&${parts}` : view);
}

function partsOf(data, { level, locale, hidden, onlyDoubtful, selection, mark, center, invalidRow }) {
  const parts = new URLSearchParams();
  if (level) parts.set("level", Number.parseFloat(data.levels[level]));
  if (locale) parts.set("locale", locale);
  if (hidden.size) parts.set("hide", [...hidden].join(" "));
  if (onlyDoubtful) parts.set("only", "doubtful");
  if (selection) parts.set(SELECTION_PARTS[selection.kind], selection.value);
  if (selection?.among) parts.set(SELECTION_PARTS.kind, selection.among);
  if (mark !== NONE) parts.set("row", data.rowNo[mark]);
  else if (invalidRow !== NONE) parts.set("row", data.rowNo[invalidRow]);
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
  const row = data.rowNo.indexOf(Number(parts.get("row")));
  const mark = data.isInvalid(row) ? NONE : row;
  return {
    level: Math.max(0, level),
    locale: isKnown ? locale : "",
    hidden: new Set(parts.get("hide")?.split(" ")),
    onlyDoubtful: Boolean(data.zones) && parts.get("only") === "doubtful",
    selection: askedSelection(data, parts),
    mark,
    invalidRow: data.isInvalid(row) ? row : NONE,
    center: mark === NONE ? askedCenter(data, parts.get("circle")) : data.center[mark],
  };
}

function askedSelection(data, parts) {
  const finding = parts.get(SELECTION_PARTS.finding);
  if (data.findingWith(finding)) return { kind: "finding", value: finding };
  if (data.aggregated) return null;
  const query = parts.get(SELECTION_PARTS.search)?.trim();
  const kind = [...data.categories, WITHOUT_POINT, INVALID].find((name) => name === parts.get(SELECTION_PARTS.kind));
  if (query || kind) return selectionOf(query, kind);
  const center = askedCenter(data, parts.get(SELECTION_PARTS.circle));
  return center === NONE ? null : { kind: "circle", value: center };
}

function askedCenter(data, text) {
  const center = Number(text ?? NONE);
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
