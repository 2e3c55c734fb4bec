/** The panel's controls: filters, search, findings and the rows that have no point. */

import { byId, count, element, rowsText } from "../../format.js";
import { rowList } from "./card.js";
import { swatch } from "./symbols.js";

const MOST_MATCHES = 8;

export function wirePanel(app) {
  const { data, state } = app;
  byId("controls").hidden = false;
  byId("level").onchange = ({ target }) => app.change({ level: target.selectedIndex });
  byId("locale").onchange = ({ target }) => app.goToLocale(target.value);
  data.categories.forEach((name, category) => {
    const onchange = () => {
      if (!state.hidden.delete(name)) state.hidden.add(name);
      app.change({});
    };
    const box = element("input", { type: "checkbox", name, onchange });
    byId("legend").append(
      element("label", {}, box, swatch(data, category), data.styles[category].label, element("output")),
    );
  });
  byId("panel").addEventListener("click", ({ target }) => {
    const { locale, box } = target.closest("[data-locale]")?.dataset ?? {};
    if (locale !== undefined) app.goToLocale(locale, box?.split(",").map(Number));
  });
  if (!data.aggregated) wireSearch(app);
}

function wireSearch(app) {
  const { data } = app;
  const [input, matches] = [byId("search"), byId("matches")];
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  let texts = null;
  const search = () => {
    const query = input.value.trim();
    if (!query) return [];
    // Folding a million labels at once is far quicker than one by one.
    texts ??= ["id", "label"].map((column) => folded(data[column].join("\0")).split("\0"));
    const [ids, labels] = texts;
    const wanted = folded(query);
    const words = wanted.split(/\s+/);
    const tests = [
      (mark) => data.id[mark] === query,
      (mark) => ids[mark] === wanted || labels[mark] === wanted,
      (mark) => ids[mark].includes(wanted) || labels[mark].includes(wanted),
      (mark) => words.length > 1 && words.every((word) => labels[mark].includes(word)),
    ];
    return [...new Set(tests.flatMap((test) => data.marksWhere(test, MOST_MATCHES)))].slice(0, MOST_MATCHES);
  };
  const suggest = (found) => {
    const none = element("p", { className: "quiet" }, input.value.trim() ? "No row matches." : "");
    matches.replaceChildren(found.length ? rowList(app, found) : none);
  };
  let pause;
  input.oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(() => suggest(search()), 200);
  };
  input.onkeydown = ({ key }) => {
    if (key !== "Enter") return;
    clearTimeout(pause);
    const found = search();
    suggest(found);
    if (found.length) app.openRow(found[0], true);
  };
}

export function showFilters(app) {
  const { data, state } = app;
  byId("level").selectedIndex = state.level;
  byId("locale").value = state.locale;
  for (const { dataset, parentElement } of document.querySelectorAll("#findings [data-locale]")) {
    parentElement.hidden = Boolean(state.locale) && dataset.locale !== state.locale;
  }
  const pointless = data.marksWhere(
    (mark) => Number.isNaN(data.x[mark]) && (!state.locale || data.groups[data.group[mark]].locale === state.locale),
  );
  byId("pointless").hidden = !pointless.length;
  byId("pointless-count").textContent = rowsText(pointless.reduce((sum, mark) => sum + data.weight[mark], 0));
  byId("pointless-rows").replaceChildren(rowList(app, pointless));
}

export function showCounts({ data, state }, scene) {
  [...byId("legend").children].forEach((label, category) => {
    const checked = !state.hidden.has(data.categories[category]);
    label.hidden = checked && !scene.totals[category];
    label.querySelector("input").checked = checked;
    label.querySelector("output").textContent = count(scene.totals[category]);
  });
  const hints = [
    `${rowsText(scene.inView)} in view.`,
    scene.donuts.length || data.cellSize ? "Rings count the rows near them." : "Marks are true points, + resolved.",
    scene.tooMany ? "Zoom in to see the circles." : "",
  ];
  byId("in-view").textContent = hints.join(" ");
}
