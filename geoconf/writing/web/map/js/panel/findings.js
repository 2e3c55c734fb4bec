/** The findings of the locale, each of which selects its rows. */

import { button, byId, element } from "geoconf/dom.js";
import { count } from "geoconf/format.js";
import { keepingFocusInPlace } from "geoconf/map/js/panel/scroll-anchoring.js";
import { selected } from "geoconf/map/js/selection.js";

const PAGE = 300;
// There the list has no scrollbar of its own, and a long one would bury the table.
const FIRST_ON_A_PHONE = 3;

export function wireFindings(app) {
  const list = document.querySelector("#findings ol");
  if (!list) return;
  let listedLocale = null;
  list.onkeydown = moveFocus;
  app.onChange(() => {
    const { locale } = app.state;
    if (locale !== listedLocale) {
      const scrolls = getComputedStyle(list).overflowY === "auto";
      fill(app, list, scrolls ? PAGE : FIRST_ON_A_PHONE);
      list.scrollTop = 0;
    }
    listedLocale = locale;
    markSelected(app, list);
  });
}

function fill(app, list, most) {
  const { locale } = app.state;
  const findings = app.data.findings.filter((finding) => !locale || finding.locale === locale);
  const items = findings.slice(0, most).map((finding) => itemOf(app, finding));
  const isCut = findings.length > most;
  if (isCut) {
    const more = button("entry more", () => showMore(app, list, most), "Show more");
    items.push(element("li", {}, more));
  }
  list.replaceChildren(...items);
  makeTabStop(list, list.querySelector("button"));
  const cut = isCut ? `, the first ${count(most)} here` : "";
  byId("findings").querySelector("summary .quiet").textContent = count(findings.length) + cut;
}

function showMore(app, list, nShown) {
  fill(app, list, nShown + PAGE);
  markSelected(app, list);
  list.children[nShown].firstElementChild.focus();
}

/** The list is one stop for the Tab key, so arrows move within it. */
function moveFocus(event) {
  const item = event.target.closest("li");
  const neighbours = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling };
  const next = neighbours[event.key];
  if (!next) return;
  event.preventDefault();
  makeTabStop(event.currentTarget, next.firstElementChild);
  next.firstElementChild.focus();
}

function makeTabStop(list, entry) {
  for (const other of list.querySelectorAll("button")) other.tabIndex = other === entry ? 0 : -1;
}

function markSelected(app, list) {
  const id = selected(app.state, "finding");
  for (const entry of list.querySelectorAll("button[value]")) {
    entry.ariaPressed = entry.value === id;
    if (entry.value === id) makeTabStop(list, entry);
  }
}

function choose(app, finding) {
  keepingFocusInPlace(() => app.toggleFinding(finding));
  if (app.state.selection) byId("rows")?.scrollIntoView({ block: "nearest" });
}

function itemOf(app, finding) {
  const advice = element("span", { className: "advice quiet" }, finding.advice);
  const entry = button("entry", () => choose(app, finding), finding.text, " ", advice);
  entry.value = finding.id;
  return element("li", {}, entry);
}
