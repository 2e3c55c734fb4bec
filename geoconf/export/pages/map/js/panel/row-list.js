/** Lists of rows. */

import { button, element } from "geoconf/dom.js";
import { count, distanceText, rowsText } from "geoconf/format.js";
import { swatch } from "geoconf/map/js/paint/symbols.js";

const PAGE = 25;

/** A list that grows a page at a time, so that it can hold any number of rows. */
export function rowList(app, marks) {
  const list = element("div");
  appendPage(app, list, marks, 0);
  return list;
}

/** Returns the first new entry. */
function appendPage(app, list, marks, start) {
  const end = start + PAGE;
  const entryOf = app.data.aggregated ? countEntry : rowEntry;
  const entries = marks.slice(start, end).map((mark) => entryOf(app, mark));
  list.append(...entries);
  if (end < marks.length) {
    const showMore = ({ currentTarget }) => {
      currentTarget.remove();
      appendPage(app, list, marks, end).focus();
    };
    list.append(button("entry more", showMore, `Show more (${count(marks.length - end)} left)`));
  }
  return entries[0];
}

function iconOf({ data, state }, mark) {
  return swatch(data.palette, data.styleOf(mark, state.level));
}

function rowEntry(app, mark) {
  const { data } = app;
  // Without a label, the id is the title already.
  const id = data.label[mark] ? data.id[mark] : "";
  const outcome = data.hasError(mark) ? distanceText(data.error[mark]) : data.reasonOf(mark);
  const notes = [id, outcome].filter(Boolean);
  const aside = element("span", { className: "quiet" }, notes.join(" · "));
  return button("entry", () => app.goToRow(mark), iconOf(app, mark), ` ${data.title(mark)} `, aside);
}

function countEntry(app, mark) {
  const { data } = app;
  const reason = data.reasonOf(mark) ?? "other reasons";
  const text = ` ${data.groupOf(mark).locale}: ${rowsText(data.weight[mark])}, ${reason}`;
  return element("p", { className: "quiet" }, iconOf(app, mark), text);
}
