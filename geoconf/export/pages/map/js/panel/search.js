/** The search box, whose matches fill the list. */

import { byId } from "geoconf/dom.js";
import { selected } from "geoconf/map/js/selection.js";

const PAUSE_MS = 200;

export function wireSearch(app, list) {
  const input = byId("search");
  let pause = null;

  function search() {
    clearTimeout(pause);
    const query = input.value.trim();
    if (query === shownQuery(app)) return;
    app.select(query ? { kind: "search", value: query } : null);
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
    if (input.value.trim() !== shownQuery(app)) input.value = shownQuery(app);
  });
}

function shownQuery(app) {
  return selected(app.state, "search") ?? "";
}
