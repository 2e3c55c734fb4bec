/** The controls that choose which rows are shown: level, locale, status and doubtful zones. */

import { byId } from "geoconf/dom.js";
import { count } from "geoconf/format.js";
import { meaningOf } from "geoconf/map/js/panel/kinds.js";
import { INVALID, selected, WITHOUT_POINT } from "geoconf/map/js/selection.js";

/** The choice of a level and a locale, from the menus or the table. */
export function wireFilters(app) {
  const level = byId("level");
  const locale = byId("locale");
  byId("controls").hidden = false;
  level.onchange = () => app.change({ level: level.selectedIndex });
  locale.onchange = () => app.goToLocale(locale.value);
  byId("radii").onclick = ({ target }) => {
    const lines = target.closest("[data-locale]");
    if (lines) app.goToLocale(lines.dataset.locale);
  };
  app.onChange(() => {
    level.selectedIndex = app.state.level;
    locale.value = app.state.locale;
  });
}

/** The menu that lists one status, or one kind of change, alone. */
export function wireStatusMenu(app) {
  const { data } = app;
  const menu = byId("rows-kind");
  for (const [category, name] of data.categories.entries()) {
    const occurs = data.levels.some((_, level) => data.categoriesAt(level).includes(category));
    if (occurs) menu.add(new Option(meaningOf(data, category) ?? data.styles[category].label, name));
  }
  if (data.x.includes(NaN)) menu.add(new Option("No point to show", WITHOUT_POINT));
  if (data.nRows > data.size) menu.add(new Option("Invalid", INVALID));
  menu.onchange = () => app.selectKind(menu.value);
  app.onChange(() => {
    menu.value = selected(app.state, "kind") ?? "";
  });
}

/** The switch that leaves only the rows whose zone is doubtful. */
export function wireDoubtful(app) {
  if (!app.data.zones) return;
  const box = byId("doubtful");
  box.onchange = () => app.change({ onlyDoubtful: box.checked });
  app.onDraw(() => {
    box.checked = app.state.onlyDoubtful;
    byId("doubtful-count").textContent = count(app.scene.doubtful);
  });
}
