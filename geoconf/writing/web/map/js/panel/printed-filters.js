/** The line that tells a reader of the print which filters were set. */

import { byId } from "geoconf/dom.js";
import { WITHOUT_POINT } from "geoconf/map/js/selection.js";

export function wirePrintedFilters(app) {
  app.onChange(() => {
    const filters = filtersOf(app);
    const line = byId("printed-filters");
    line.hidden = filters.length === 0;
    line.textContent = `Filter on screen: ${filters.join("; ")}. This print is not filtered, and covers every row.`;
  });
}

function filtersOf({ data, state }) {
  const filters = [];
  if (state.locale) filters.push(`locale ${state.locale}`);
  if (state.level) filters.push(`level ${data.levels[state.level]}`);
  const hidden = data.styles.filter((_, category) => state.hidden.has(data.categories[category]));
  const labels = hidden.map(({ label }) => label.toLowerCase());
  if (labels.length) filters.push(`without ${labels.join(" or ")} rows`);
  if (state.onlyDoubtful) filters.push("only rows whose zone is doubtful");
  if (state.selection) filters.push(selectionText(data, state.selection));
  return filters;
}

function selectionText(data, { kind, value }) {
  if (kind === "search") return `search for “${value}”`;
  if (kind !== "kind") return `the rows of one ${kind}`;
  const label = value === WITHOUT_POINT ? "abstained, with no point" : (data.palette.marks[value]?.label ?? value);
  return `only rows that are ${label.toLowerCase()}`;
}
