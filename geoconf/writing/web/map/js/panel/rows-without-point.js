/** The rows that have no point to show on the map. */

import { button, byId, element } from "geoconf/dom.js";
import { rowsText } from "geoconf/format.js";
import { swatch } from "geoconf/map/js/paint/symbols.js";
import { WITHOUT_POINT } from "geoconf/map/js/selection.js";

export function wireRowsWithoutPoint(app) {
  const { data } = app;
  const withoutPoint = data.marksWhere((mark) => Number.isNaN(data.x[mark]));
  const details = byId("without-point-rows");
  if (!data.aggregated) details.append(button("entry more", () => listThem(app), "List these rows"));
  app.onChange(() => {
    const inLocale = data.groupsIn(app.state.locale);
    const marks = withoutPoint.filter((mark) => inLocale[data.group[mark]]);
    byId("without-point").hidden = marks.length === 0;
    byId("without-point-count").textContent = rowsText(data.rowsIn(marks));
    if (data.aggregated) details.replaceChildren(...marks.map((mark) => countEntry(app, mark)));
  });
}

function listThem(app) {
  app.selectKind(WITHOUT_POINT, "");
  byId("row-list").focus();
}

function countEntry({ data, state }, mark) {
  const reason = data.reasonOf(mark) ?? "other reasons";
  const text = ` ${data.groupOf(mark).locale}: ${rowsText(data.weight[mark])}, ${reason}`;
  const icon = swatch(data.palette, data.styleOf(mark, state.level));
  return element("p", { className: "quiet" }, icon, text);
}
