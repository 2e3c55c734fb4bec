/** The rows that have no point to show on the map. */

import { byId } from "geoconf/dom.js";
import { rowsText } from "geoconf/format.js";
import { rowList } from "geoconf/map/js/panel/row-list.js";

export function wirePointless(app) {
  const { data } = app;
  const pointless = data.marksWhere((mark) => Number.isNaN(data.x[mark]));
  app.onChange(() => {
    const inLocale = data.groupsIn(app.state.locale);
    const marks = pointless.filter((mark) => inLocale[data.group[mark]]);
    byId("pointless").hidden = marks.length === 0;
    byId("pointless-count").textContent = rowsText(data.rowsIn(marks));
    byId("pointless-rows").replaceChildren(rowList(app, marks));
  });
}
