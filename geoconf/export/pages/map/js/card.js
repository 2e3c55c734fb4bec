/** The details of one row or one circle, and lists of rows. */

import { byId, count, distanceText, element, rowsText } from "../../format.js";
import { swatch } from "./symbols.js";

const PAGE = 25;

function facts(pairs) {
  const given = pairs.filter(([, value]) => value);
  return element("dl", {}, ...given.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

function entry(onclick, ...children) {
  return element("button", { type: "button", className: "entry", onclick }, ...children);
}

const reasonText = (data, mark) => data.reasons[data.reason[mark]]?.replaceAll("_", " ");

/** A list that grows a page at a time, so that it can hold any number of rows. */
export function rowList(app, marks) {
  const { data } = app;
  const list = element("div");
  const extend = (from) => {
    const entries = marks.slice(from, from + PAGE).map((mark) => {
      const icon = swatch(data, data.categoriesAt(app.state.level)[mark]);
      if (data.aggregated) {
        const reason = reasonText(data, mark) ?? "other reasons";
        const text = ` ${data.groups[data.group[mark]].locale}: ${rowsText(data.weight[mark])}, ${reason}`;
        return element("p", { className: "quiet" }, icon, text);
      }
      const aside = Number.isNaN(data.error[mark]) ? reasonText(data, mark) : distanceText(data.error[mark]);
      const id = data.label[mark] ? data.id[mark] : "";
      const note = element("span", { className: "quiet" }, [id, aside].filter(Boolean).join(" · "));
      return entry(() => app.openRow(mark, true), icon, ` ${data.title(mark)} `, note);
    });
    list.append(...entries);
    const left = marks.length - from - PAGE;
    if (left <= 0) return entries;
    const more = entry(
      () => {
        more.remove();
        extend(from + PAGE)[0].focus();
      },
      `Show more (${count(left)} left)`,
    );
    more.classList.add("more");
    list.append(more);
    return entries;
  };
  extend(0);
  return list;
}

function guaranteeText(guarantee) {
  if (!guarantee.startsWith("withdrawn")) return guarantee;
  const cause = guarantee.replace(/^withdrawn\W*/, "");
  const warning = element("strong", {}, "The guarantee is withdrawn, so the radius promises nothing");
  return element("span", {}, warning, cause ? `: ${cause}` : ".");
}

function cellFacts(data, center, { guarantee }) {
  return [
    ["Area", `Placed within a cell about ${distanceText(data.cellSize[center])} across`],
    ["Radius", "In the table. It applies around each row's own point, which this map leaves out"],
    ["Guarantee", guaranteeText(guarantee)],
  ];
}

function circleFacts(data, center, level) {
  const group = data.groups[data.centerGroup[center]];
  if (data.cellSize) return cellFacts(data, center, group);
  const radius = data.radius(center, level);
  const candidates = data.pointsOf(center).length;
  return [
    [`${data.levels[level]} radius`, radius === null ? "∞ (too few calibration rows)" : distanceText(radius)],
    ["Candidates", candidates > 1 && `${candidates}: it could be any of them`],
    ["Guarantee", radius !== null && guaranteeText(group.guarantee)],
  ];
}

function groupFacts({ locale, group_name }) {
  return [
    ["Locale", locale],
    ["Group", group_name !== "all" && group_name],
  ];
}

function rowCard(app) {
  const { data } = app;
  const { mark, center, level } = app.state;
  const category = data.categoriesAt(level)[mark];
  return [
    element("h2", {}, data.title(mark)),
    facts([
      ["Status", element("span", {}, swatch(data, category), ` ${data.styles[category].label}`)],
      ["Reason", reasonText(data, mark)],
      ["Error", !Number.isNaN(data.error[mark]) && distanceText(data.error[mark])],
      ...(center < 0 ? [] : [...circleFacts(data, center, level), ["Place", data.place[center]]]),
      ...groupFacts(data.groups[data.group[mark]]),
      ["ID", data.id[mark]],
      ["Row", count(data.rowNo[mark])],
      ...data.extras.map(([caption, column]) => [caption, data[column][mark]]),
    ]),
    center < 0
      ? null
      : entry(() => app.openCircle(center), element("span", { className: "more" }, "All rows placed here")),
  ];
}

function circleCard(app) {
  const { data } = app;
  const { center, level } = app.state;
  const marks = data.marksWhere((mark) => data.center[mark] === center);
  const counts = data.styles.map(() => 0);
  for (const mark of marks) counts[data.categoriesAt(level)[mark]] += data.weight[mark];
  const [lat, lon] = data.pointsOf(center)[0];
  const point = data.cellSize ? `Around ${lat.toFixed(2)}, ${lon.toFixed(2)}` : `${lat.toFixed(4)}, ${lon.toFixed(4)}`;
  return [
    element("h2", {}, data.place[center] || point),
    facts([
      ...circleFacts(data, center, level),
      ...groupFacts(data.groups[data.centerGroup[center]]),
      ...counts.map((n, category) => [data.styles[category].label, n > 0 && rowsText(n)]),
    ]),
    data.aggregated
      ? null
      : rowList(
          app,
          marks.sort((a, b) => data.error[b] - data.error[a]),
        ),
  ];
}

export function showCard(app) {
  const card = byId("card");
  const { mark, center } = app.state;
  const hadFocus = card.contains(document.activeElement);
  card.hidden = mark < 0 && center < 0;
  const parts = card.hidden ? [] : mark >= 0 ? rowCard(app) : circleCard(app);
  const close = element(
    "button",
    { type: "button", className: "close", ariaLabel: "Close", onclick: () => app.openCircle(-1) },
    "×",
  );
  card.replaceChildren(...parts.filter(Boolean), close);
  if (hadFocus) (card.hidden ? app.map.getContainer() : card).focus();
}
