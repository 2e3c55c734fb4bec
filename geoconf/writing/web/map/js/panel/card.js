/** The card with the details of the open row or circle. */

import { button, byId, element } from "geoconf/dom.js";
import { boundsOfWholeRow, errorIsSmall, fit } from "geoconf/map/js/camera.js";
import { NONE } from "geoconf/map/js/data.js";
import { centerFacts, invalidFacts, pointText, rowFacts } from "geoconf/map/js/panel/card-facts.js";
import { meaningOf } from "geoconf/map/js/panel/kinds.js";

export function wireCard(app) {
  app.onChange(() => showCard(app));
  window.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") app.closeCard();
  });
}

function showCard(app) {
  const card = byId("card");
  const hadFocus = card.contains(document.activeElement);
  const parts = partsOf(app);
  const close = button("close", () => app.closeCard(), "×");
  close.ariaLabel = "Close";
  card.hidden = parts.length === 0;
  card.replaceChildren(...parts, close);
  if (!hadFocus) return;
  if (card.hidden) app.map.getContainer().focus();
  else card.focus();
}

function partsOf(app) {
  if (app.state.mark !== NONE) return rowParts(app);
  if (app.state.center !== NONE) return circleParts(app);
  if (app.state.invalidRow !== NONE) return invalidParts(app.data, app.state.invalidRow);
  return [];
}

function invalidParts(data, row) {
  return [element("h2", {}, data.title(row)), factList(invalidFacts(data, row))];
}

function factList(facts) {
  const list = element("dl");
  for (const [caption, value] of facts) {
    if (value) list.append(element("dt", {}, caption), element("dd", {}, value));
  }
  return list;
}

function rowParts(app) {
  const { data } = app;
  const { mark, center, level } = app.state;
  const parts = [element("h2", {}, data.title(mark)), factList(rowFacts(data, mark, level))];
  const meaning = meaningOf(data, data.categoryOf(mark, level));
  if (meaning) parts.push(element("p", { className: "meaning" }, `${meaning}.`));
  if (errorIsSmall(data, mark, level) && data.radius(center, level) !== null) {
    const zoomOut = () => fit(app.map, boundsOfWholeRow(data, mark, level));
    parts.push(button("entry more", zoomOut, "Show the whole circle"));
  }
  if (center !== NONE) parts.push(button("entry more", () => app.openCircle(center), "All rows placed here"));
  return parts;
}

function circleParts(app) {
  const { data } = app;
  const { center, level } = app.state;
  const marks = data.marksWhere((mark) => data.center[mark] === center);
  const facts = centerFacts(data, center, level, marks);
  const parts = [element("h2", {}, centerTitle(data, center)), factList(facts)];
  if (data.aggregated) return parts;
  return [...parts, button("entry more", () => listRows(app, center), "List these rows")];
}

function listRows(app, center) {
  app.select({ kind: "circle", value: center });
  byId("row-list").focus();
}

function centerTitle(data, center) {
  if (data.place[center]) return data.place[center];
  const [lat, lon] = data.centerPoint(center);
  if (data.cellSize) return `Around ${lat.toFixed(2)}, ${lon.toFixed(2)}`;
  return pointText([lat, lon]);
}
