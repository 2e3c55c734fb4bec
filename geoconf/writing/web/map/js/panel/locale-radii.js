/** The chosen locale's answer, and its lines of the table, repeated beneath its menu. */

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
  const table = byId("radii").querySelector("table");
  for (const body of table.tBodies) body.classList.toggle("chosen", body.dataset.locale === locale);
  const lines = table.querySelector(".chosen");
  const answer = byId("answer");
  if (answer) answer.textContent = lines?.dataset.answer ?? answer.dataset.answer;
  const box = byId("locale-radii");
  box.hidden = !lines;
  if (!lines) return;
  const copy = element("tbody", {}, ...lines.cloneNode(true).children);
  copy.querySelector("button").replaceWith(element("strong", {}, locale));
  copy.querySelector(".plot")?.parentElement.remove();
  box.querySelector("table").replaceChildren(table.tHead.cloneNode(true), copy);
}
