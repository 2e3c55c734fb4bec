/** The chosen locale's lines of the table, repeated beneath its menu. */

import { byId, element } from "geoconf/dom.js";
import { keepingFocusInPlace } from "geoconf/map/js/panel/scroll-anchoring.js";

export function wireLocaleRadii(app) {
  let shown = "";
  app.onChange(() => {
    if (app.state.locale === shown) return;
    shown = app.state.locale;
    keepingFocusInPlace(() => show(shown));
  });
}

function show(locale) {
  const box = byId("locale-radii");
  const table = byId("radii").querySelector("table");
  const lines = [...table.tBodies].find(({ dataset }) => dataset.locale === locale);
  box.hidden = !lines;
  if (!lines) return;
  const copy = lines.cloneNode(true);
  copy.removeAttribute("data-locale");
  copy.querySelector("button").replaceWith(element("strong", {}, locale));
  copy.querySelector(".plot")?.parentElement.remove();
  box.replaceChildren(element("table", {}, table.tHead.cloneNode(true), copy));
  if (document.activeElement === byId("locale")) box.scrollIntoView({ block: "nearest" });
}
