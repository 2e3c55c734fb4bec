/** The menu that lists one status, or one kind of change, alone. */

import { byId } from "geoconf/dom.js";
import { INVALID, POINTLESS, selected } from "geoconf/map/js/selection.js";

export function wireKinds(app) {
  const { data } = app;
  const menu = byId("rows-kind");
  for (const [category, name] of data.categories.entries()) {
    const occurs = data.levels.some((_, level) => data.categoriesAt(level).includes(category));
    if (occurs) menu.add(new Option(data.styles[category].label, name));
  }
  if (data.x.includes(NaN)) menu.add(new Option("No point to show", POINTLESS));
  if (data.nRows > data.size) menu.add(new Option("Invalid", INVALID));
  menu.onchange = () => app.selectKind(menu.value);
  app.onChange(() => {
    menu.value = selected(app.state, "kind") ?? "";
  });
}
