/** The line that tells a reader of the print which filters were set. */

import { byId } from "geoconf/dom.js";

export function wirePrintedFilters(app) {
  app.onChange(() => {
    const filters = filtersOf(app);
    const line = byId("printed-filters");
    line.hidden = filters.length === 0;
    line.textContent = `Filter: ${filters.join("; ")}. It applies only to the list of rows, not to the rest.`;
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
  return filters;
}
