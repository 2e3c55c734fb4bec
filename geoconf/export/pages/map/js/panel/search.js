/** The search box and its matches. */

import { byId, element } from "geoconf/dom.js";
import { Matcher } from "geoconf/map/js/matching.js";
import { rowList } from "geoconf/map/js/panel/row-list.js";

const MOST_MATCHES = 8;
const PAUSE_MS = 200;

export function wireSearch(app) {
  if (app.data.aggregated) return;
  const input = byId("search");
  const matches = byId("matches");
  // Made at the first search, so that a large page opens sooner.
  let matcher = null;
  let pause = null;

  function showMatches() {
    const query = input.value.trim();
    matches.replaceChildren();
    if (!query) return [];
    matcher ??= new Matcher(app.data);
    const found = matcher.find(query, MOST_MATCHES);
    if (found.length) matches.append(rowList(app, found));
    else matches.append(element("p", { className: "quiet" }, "No row matches."));
    return found;
  }

  input.oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(showMatches, PAUSE_MS);
  };
  input.onkeydown = ({ key }) => {
    if (key !== "Enter") return;
    clearTimeout(pause);
    const found = showMatches();
    if (found.length) app.goToRow(found[0]);
  };
}
