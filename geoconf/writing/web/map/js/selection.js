/**
 * What the reader has picked out: null, or a `kind` and a `value`. The kinds are "finding" (its id),
 * "search" (the text), "circle" (a centre) and "kind" (a category's name, WITHOUT_POINT or INVALID).
 * A search may also be `among` the rows of one such kind.
 */

import { NONE } from "geoconf/map/js/data.js";

// Links that readers have saved hold this value.
export const WITHOUT_POINT = "pointless";
export const INVALID = "invalid";

/** The selection's value if it is of that kind, or else null. */
export function selected({ selection }, kind) {
  if (kind === "kind" && selection?.among) return selection.among;
  return selection?.kind === kind ? selection.value : null;
}

/** The selection of a search, a kind of row, or both. Either may be empty. */
export function selectionOf(query, kind) {
  if (query) return { kind: "search", value: query, among: kind || null };
  return kind ? { kind: "kind", value: kind } : null;
}

/** Flags the only marks that the map may show. Null if the selection leaves the map alone. */
export function marksOnMap(data, state) {
  const finding = data.findingWith(selected(state, "finding"));
  if (finding?.nRows) return flagsOfFinding(data, finding);
  const category = data.categories.indexOf(selected(state, "kind"));
  if (category === NONE) return null;
  return data.categoriesAt(state.level).map((own) => own === category);
}

/** A finding's row numbers ascend, as do the steps that they are packed as. */
function flagsOfFinding(data, { start, nRows }) {
  const isNamed = new Uint8Array(data.lastRowNo + 1);
  let rowNo = 0;
  for (const step of data.findingRowSteps.subarray(start, start + nRows)) {
    rowNo += step;
    isNamed[rowNo] = 1;
  }
  return new Uint8Array(data.size).map((_, mark) => isNamed[data.rowNo[mark]]);
}
