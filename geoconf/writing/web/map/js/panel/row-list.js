/** The one list of rows, which shows whatever is selected. */

import { byId, element } from "geoconf/dom.js";
import { count, distanceText, rowsText } from "geoconf/format.js";
import { csvOf } from "geoconf/map/js/csv.js";
import { Listing, listsImprovements } from "geoconf/map/js/listing.js";
import { swatch } from "geoconf/map/js/paint/symbols.js";
import { errorText } from "geoconf/map/js/panel/card-facts.js";
import { Scroller } from "geoconf/map/js/panel/virtual-list.js";
import { selected } from "geoconf/map/js/selection.js";

/** Equal for two states that list the same rows. */
function keyOf(data, state) {
  const { selection, level, locale, hidden, onlyDoubtful } = state;
  if (selected(state, "circle") !== null) return JSON.stringify(selection);
  const unticked = data.categories.filter((name) => hidden.has(name));
  const levelMatters = unticked.length > 0 || selected(state, "kind") !== null;
  return JSON.stringify([selection, levelMatters && level, locale, unticked, onlyDoubtful]);
}

export class RowList {
  rows = [];
  #key = null;
  /** Where the reader left each list. */
  #places = new Map();

  constructor(app) {
    this.app = app;
    this.listing = new Listing(app.data);
    this.scroller = new Scroller(
      byId("row-list"),
      (row) => entryOf(app, row),
      (row) => this.open(row),
    );
    byId("rows").hidden = false;
    byId("rows-save").onclick = () => this.#save();
    byId("rows-clear").onclick = () => app.select(null);
    byId("rows-hidden").onclick = () => app.liftFilters();
    app.onChange(() => this.#update());
    this.listing.matcher.prepare();
  }

  open(row) {
    if (this.app.data.isInvalid(row)) this.app.openInvalidRow(row);
    else this.app.goToRow(row);
    byId("card").focus();
  }

  #update() {
    const { data, state } = this.app;
    const key = keyOf(data, state);
    this.#places.set(this.#key, this.scroller.place);
    if (key !== this.#key) {
      const { rows, nHidden } = this.listing.of(state);
      this.rows = rows;
      this.#key = key;
      byId("rows-count").textContent = countText(data, state, rows);
      byId("rows-hidden").textContent = `Show ${count(nHidden)} more that the filters hide`;
      byId("rows-hidden").hidden = nHidden === 0;
      byId("rows-save").hidden = rows.length === 0;
      byId("rows-clear").hidden = state.selection === null;
    }
    this.scroller.show(this.rows, this.#places.get(key));
  }

  #save() {
    const { data, state } = this.app;
    const href = URL.createObjectURL(csvOf(data, this.rows, state.level));
    element("a", { href, download: "rows.csv" }).click();
    URL.revokeObjectURL(href);
  }
}

function countText(data, state, rows) {
  const total = rowsText(rows.length);
  if (selected(state, "search") !== null) {
    if (rows.length === 0) return "No row matches.";
    return rows.length === 1 ? "1 row matches" : `${total} match, best first`;
  }
  const order = rows.length > 1 ? orderText(data, state, rows[0]) : "";
  if (selected(state, "finding") !== null) return `${total} of this finding${order}`;
  if (selected(state, "circle") !== null) return `${total} placed here${order}`;
  return total + order;
}

function orderText(data, state, first) {
  if (data.hasDoubt(first)) return data.gap ? ", widest gap first" : ", largest radius first";
  if (!data.isComparison) return data.hasError(first) ? ", largest error first" : "";
  if (Number.isNaN(data.worsening[first])) return "";
  return listsImprovements(state) ? ", most improved first" : ", most worsened first";
}

function changeText(data, row) {
  const [before, after, difference] = data.extras.map(([, column]) => data[column][row]);
  if (difference) return `Error ${before} → ${after} (${difference})`;
  if (after) return `Error now ${after}`;
  const reason = data.reasonOf(row);
  return before ? `Error was ${before}, now ${reason ?? "unknown"}` : reason;
}

function doubtText(data, row, level) {
  if (data.gap) return `Gap ${distanceText(data.gap[row])}`;
  const metres = data.region.reach(data.center[row], level);
  return metres === null ? null : `Radius ${distanceText(metres)}`;
}

function outcomeOf(data, row, level) {
  if (data.isComparison) return changeText(data, row);
  if (data.isInvalid(row)) return `${data.reasonOf(row)}: see invalid.csv`;
  if (data.hasDoubt(row)) return doubtText(data, row, level);
  return data.hasError(row) ? errorText(data, row, level) : data.reasonOf(row);
}

function iconOf(data, row, level) {
  if (data.isInvalid(row)) return element("span", { className: "swatch", ariaHidden: true }, "✕");
  const style = data.styleOf(row, level);
  return Object.assign(swatch(data.palette, style), { role: "img", ariaLabel: style.label });
}

function entryOf({ data, state }, row) {
  const title = data.title(row);
  const names = [data.id[row], `Row ${data.rowNo[row]}`].filter((name) => name !== title);
  const extras = data.inputColumns.map(([, column]) => data[column][row]);
  const notes = [outcomeOf(data, row, state.level), ...names, ...extras].filter(Boolean).join(" · ");
  const parts = [
    iconOf(data, row, state.level),
    element("span", {}, title),
    element("span", { className: "quiet" }, notes),
  ];
  const isOpen = row === state.mark || row === state.invalidRow;
  const properties = { className: "row", title: `${title}\n${notes}`, ariaSelected: isOpen };
  return element("div", properties, ...parts);
}
