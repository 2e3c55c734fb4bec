/** The search box, whose matches fill the list. */

import { byId } from "geoconf/dom.js";
import { selected, selectionOf } from "geoconf/map/js/selection.js";

const PAUSE_MS = 200;

export function wireSearch(app, list) {
  const input = byId("search");
  let pause = null;
  let lastSelection;
  input.placeholder = promptOf(app.data);
  input.ariaLabel = input.placeholder;

  function search() {
    clearTimeout(pause);
    const query = input.value.trim();
    if (query === shownQuery(app)) return;
    app.select(selectionOf(query, selected(app.state, "kind")));
    byId("rows").scrollIntoView({ block: "nearest" });
    input.scrollIntoView({ block: "nearest" });
  }

  input.oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(search, PAUSE_MS);
  };
  input.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    search();
    if (event.key === "ArrowDown") byId("row-list").focus();
    else if (shownQuery(app) && list.rows.length) list.open(list.rows[0]);
  };
  app.onChange(() => {
    // A change that leaves the selection alone must not undo what is being typed.
    if (app.state.selection === lastSelection) return;
    lastSelection = app.state.selection;
    clearTimeout(pause);
    if (input.value.trim() !== shownQuery(app)) input.value = shownQuery(app);
  });
}

/** Offers only what the rows have. */
function promptOf(data) {
  const keys = [];
  if (data.id.some(Boolean)) keys.push("id");
  if (data.label.some(Boolean)) keys.push("address");
  if (data.place.some(Boolean)) keys.push("place");
  if (data.zones) keys.push("zone");
  for (const [caption] of data.inputColumns) keys.push(caption);
  keys.push("row number");
  return `Find by ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(new Set(keys))}`;
}

function shownQuery(app) {
  return selected(app.state, "search") ?? "";
}
