/** The rows that have no point to show on the map. */

import { button, byId, element } from "geoconf/dom.js";
import { rowsText } from "geoconf/format.js";
import { swatch } from "geoconf/map/js/paint/symbols.js";
import { POINTLESS } from "geoconf/map/js/selection.js";

export function wirePointless(app) {
  const { data } = app;
  const pointless = data.marksWhere((mark) => Number.isNaN(data.x[mark]));
  const details = byId("pointless-rows");
  if (!data.aggregated) details.append(button("entry more", () => listThem(app), "List these rows"));
  app.onChange(() => {
    const inLocale = data.groupsIn(app.state.locale);
    const marks = pointless.filter((mark) => inLocale[data.group[mark]]);
    byId("pointless").hidden = marks.length === 0;
    byId("pointless-count").textContent = rowsText(data.rowsIn(marks));
    if (data.aggregated) details.replaceChildren(...marks.map((mark) => countEntry(app, mark)));
  });
}

function listThem(app) {
  app.selectKind(POINTLESS);
  byId("row-list").focus();
}

function countEntry({ data, state }, mark) {
  const reason = data.reasonOf(mark) ?? "other reasons";
  const text = ` ${data.groupOf(mark).locale}: ${rowsText(data.weight[mark])}, ${reason}`;
  const icon = swatch(data.palette, data.styleOf(mark, state.level));
  return element("p", { className: "quiet" }, icon, text);
}
