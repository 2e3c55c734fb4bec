/** The choice of a level and a locale, from the menus or the table. */

import { byId } from "geoconf/dom.js";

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
