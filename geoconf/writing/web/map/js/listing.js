/** Which rows the list holds, and in what order. */

import { Matcher, NO_MATCH } from "geoconf/map/js/matching.js";
import { INVALID, selected, WITHOUT_POINT } from "geoconf/map/js/selection.js";

const SIGN_BIT = 2 ** 31;
const LAST = 2 ** 32 - 1;

/** A whole number that falls as the float with these bits rises. */
function fallingKey(bits) {
  return bits < SIGN_BIT ? SIGN_BIT - 1 - bits : bits;
}

/** Positions from the largest value down, then those with none. A native sort of key and position is the quickest. */
function largestFirst(values, length) {
  const bits = new Uint32Array(values.buffer);
  const pairs = new Uint32Array(2 * length);
  for (let row = 0; row < length; row++) {
    pairs[2 * row] = row;
    pairs[2 * row + 1] = Number.isFinite(values[row]) ? fallingKey(bits[row]) : LAST;
  }
  new BigUint64Array(pairs.buffer).sort();
  return new Uint32Array(length).map((_, at) => pairs[2 * at]);
}

/** In a comparison, a row with no error now comes after those that worsened, and before those that improved. */
function badnessOf(data) {
  if (!data.isComparison) return data.error;
  return data.worsening.map((metres, row) => (data.hasError(row) ? metres : 0));
}

/** Whether the list runs from the row that improved most. */
export function listsImprovements(state) {
  return selected(state, "kind") === "better";
}

/** The test of whether a row gets through the filters. An invalid row has no status or zone, and may have no locale. */
function filterOf(data, state) {
  const { level, locale, hidden, onlyDoubtful, only } = state;
  const kind = selected(state, "kind");
  const inLocale = data.groupsIn(locale);
  const categories = data.categoriesAt(level);
  const isHidden = data.categories.map((name) => hidden.has(name));
  return (row) => {
    if (locale && !inLocale[data.group[row]]) return false;
    if (kind === INVALID) return data.isInvalid(row);
    if (data.isInvalid(row)) return !kind && !onlyDoubtful && !only;
    if (kind === WITHOUT_POINT && !Number.isNaN(data.x[row])) return false;
    if (only && !only[row]) return false;
    if (onlyDoubtful && !data.zones.isDoubtful(row)) return false;
    return !isHidden[categories[row]];
  };
}

/** Like `filter`, which is several times slower on a typed array. */
function kept(rows, test) {
  const passed = new Uint32Array(rows.length);
  let length = 0;
  for (let at = 0; at < rows.length; at++) {
    if (test(rows[at])) passed[length++] = rows[at];
  }
  return passed.subarray(0, length);
}

/** Rows with an error, largest first. Then those with no true point, most doubtful first, and then the rest. */
function worstFirst(data) {
  const rows = largestFirst(badnessOf(data), data.nRows);
  if (!data.doubt) return rows;
  const withoutError = kept(largestFirst(data.doubt, data.nRows), (row) => !data.hasError(row));
  rows.set(withoutError, rows.length - withoutError.length);
  return rows;
}

export class Listing {
  #worstFirst;

  constructor(data) {
    this.data = data;
    this.matcher = new Matcher(data);
    this.#worstFirst = worstFirst(data);
  }

  /** The `rows` to list, and how many matches of a search the filters hide, as `nHidden`. */
  of(state) {
    const query = selected(state, "search");
    if (query !== null) return this.#matches(query, filterOf(this.data, state));
    const rows = kept(this.#worstFirst, this.#testOf(state));
    if (listsImprovements(state)) rows.reverse();
    return { rows, nHidden: 0 };
  }

  #testOf(state) {
    const { data } = this;
    const center = selected(state, "circle");
    const passes = filterOf(data, state);
    if (center !== null) return (row) => data.center[row] === center;
    if (selected(state, "kind") === INVALID) return passes;
    if (selected(state, "finding") !== null && !state.only) return () => false;
    return (row) => !data.isInvalid(row) && passes(row);
  }

  #matches(query, passes) {
    const ranks = this.matcher.ranks(query);
    const matches = kept(this.#worstFirst, (row) => ranks[row] !== NO_MATCH);
    const shown = kept(matches, passes);
    const rows = new Uint32Array(shown.length);
    let length = 0;
    for (let rank = 0; rank < NO_MATCH; rank++) {
      const alike = kept(shown, (row) => ranks[row] === rank);
      rows.set(alike, length);
      length += alike.length;
    }
    return { rows, nHidden: matches.length - shown.length };
  }
}
