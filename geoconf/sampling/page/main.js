/** The labelling page: what it shows, and what each button and key does. */

import { byId, element } from "geoconf/dom.js";
import { parsePoint } from "geoconf/labelling/coordinates.js";
import { doubtOf } from "geoconf/labelling/doubts.js";
import { hostOf, PickingMap, unpackLand } from "geoconf/labelling/map.js";
import { answersIn, csvOf, degreesText } from "geoconf/labelling/sheet.js";
import { Work } from "geoconf/labelling/work.js";
import { clamp } from "geoconf/numbers.js";

const SITES = [
  ["OpenStreetMap", "https://www.openstreetmap.org/search?query={query}"],
  ["Google Maps", "https://www.google.com/maps/search/?api=1&query={query}"],
];
const PASSING = "This row has no point. If you pass over it, it counts as a miss.";

const data = JSON.parse(byId("geoconf-data").textContent);
const work = new Work(data);
const map = new PickingMap(await unpackLand(data.land), data.tiles, place, () => {
  say("Zoomed in. A click picks the point once the map shows single streets.");
});
// The warning on show: its `text`, any `swapped` point, and whether it `holds` the next press of Next.
let warning = null;

function say(text) {
  byId("answer").textContent = text;
}

function warn(newWarning) {
  warning = newWarning;
  byId("doubt").hidden = !warning;
  byId("warning").textContent = warning?.text ?? "";
  byId("swap").hidden = !warning?.swapped;
}

function fileName() {
  const { first, last } = work.state;
  return work.range.length === work.rows.length ? `${data.stem}.csv` : `${data.stem}-rows-${first + 1}-${last + 1}.csv`;
}

/** The range that `fileName` put in a name, or else all rows. */
function rangeIn(name) {
  const end = work.rows.length;
  const [, from = 1, to = end] = /-rows-(\d+)-(\d+)/.exec(name) ?? [];
  const first = clamp(from - 1, 0, end - 1);
  return { first, last: clamp(to - 1, first, end - 1) };
}

function showSaving() {
  const { isSaved, savedAs } = work.state;
  const kept = work.isKept
    ? "Only this browser has your work."
    : "This browser cannot keep your work: save before you close it.";
  const saved = savedAs ? `Saved to your downloads as ${savedAs}.` : "Nothing to save yet.";
  const nOutside = work.nDoneOutsideRange;
  const outside = nOutside ? ` Save leaves out finished rows outside your range: ${nOutside}.` : "";
  byId("saved").textContent = (isSaved ? saved : `Not saved to a file. ${kept}`) + outside;
  byId("saved").className = isSaved ? "" : "unsaved";
}

function show() {
  const { row, range, state, passedOver } = work;
  const { point, notFound, note = "" } = work.answerOf(row);
  const nDone = range.filter((each) => work.isDone(each)).length;
  byId("position").textContent = `Row ${state.at + 1} of ${work.rows.length}`;
  byId("count").textContent = `${nDone} done, ${range.length - nDone} to go`;
  Object.assign(byId("progress"), { max: range.length, value: nDone });
  byId("query").textContent = row.label || row.id;
  byId("about").textContent = `Id ${row.id} · locale ${row.locale}`;
  byId("point").value = point?.map(degreesText).join(", ") ?? "";
  byId("note").value = note;
  byId("passed").textContent = passedOver.length ? `Passed over so far: ${passedOver.length}.` : "";
  byId("from").value = state.first + 1;
  byId("to").value = state.last + 1;
  byId("back").disabled = state.at === state.first;
  byId("undo").disabled = !work.canUndo;
  byId("first-open").disabled = nDone === range.length;
  byId("look-up").disabled = !row.label;
  say(point ? "Point set." : notFound ? "Marked as not found." : "No point yet.");
  warn(null);
  showSaving();
  map.mark(point);
}

function goTo(at) {
  work.update({ at: clamp(at, work.state.first, work.state.last) });
  show();
  const { point } = work.answerOf(work.row);
  if (point) map.goTo(point);
}

function place(point, doubt = "") {
  work.answer({ point, notFound: false });
  show();
  const found = doubtOf(point, work.neighbours, (each) => map.isOnLand(each));
  if (found || doubt) warn({ ...found, text: `${doubt} ${found?.text ?? ""}`.trim(), holds: true });
}

/** Returns whether the text gave a point. */
function placeText(text) {
  try {
    const { point, doubt } = parsePoint(text);
    place(point, doubt);
    map.goTo(point);
    return true;
  } catch (error) {
    say("Nothing was changed.");
    warn({ text: error.message, holds: true });
    return false;
  }
}

function next() {
  const isLast = work.state.at === work.state.last;
  if (warning?.holds) return warn({ ...warning, text: `${warning.text} Press Next again to go on.`, holds: false });
  if (!work.isDone(work.row) && !warning?.isPassing) {
    return warn({ text: `${PASSING} Press Next again to go on.`, isPassing: true });
  }
  goTo(work.state.at + 1);
  if (isLast) say("That was your last row. Press Save, and send the file back.");
}

function goToFirstOpen() {
  const open = work.range.find((row) => !work.isDone(row));
  goTo(work.rows.indexOf(open ?? work.row));
}

function save() {
  const answers = Object.fromEntries(work.range.map((row) => [row.sample_id, work.answerOf(row)]));
  const href = URL.createObjectURL(new Blob([csvOf(data, answers)], { type: "text/csv" }));
  element("a", { href, download: fileName() }).click();
  work.update({ isSaved: true, savedAs: fileName() });
  showSaving();
}

async function load() {
  const [file] = byId("file").files;
  try {
    const answers = answersIn(await file.text(), work.rows);
    work.resume(rangeIn(file.name));
    const differing = work.fillIn(answers);
    goToFirstOpen();
    say(`Loaded ${file.name}.`);
    if (differing.length) {
      const count = differing.length === 1 ? "1 row differs" : `${differing.length} rows differ`;
      warn({ text: `${count} from the file, starting at row ${differing[0]}. The page kept its own answers.` });
    }
  } catch (error) {
    warn({ text: `${file.name} was not loaded: ${error.message}` });
  }
  byId("file").value = "";
}

function setRange() {
  const end = work.rows.length;
  const from = clamp(Math.round(byId("from").valueAsNumber) || 1, 1, end);
  const to = clamp(Math.round(byId("to").valueAsNumber) || end, from, end);
  // The last file lacks the rows that were outside the old range.
  const isSaved = work.state.isSaved && !work.nDoneOutsideRange;
  work.update({ first: from - 1, last: to - 1, isRangeChosen: true, isSaved });
  goToFirstOpen();
}

function showWhoSees() {
  byId("who-sees").textContent = `Looking it up sends this text to ${hostOf(byId("site").value)}.`;
}

async function copy() {
  getSelection().selectAllChildren(byId("query"));
  try {
    await navigator.clipboard.writeText(byId("query").textContent);
    say("Copied.");
  } catch {
    say("The browser refused to copy. The text is selected, so copy it as usual.");
  }
}

const ACTIONS = {
  copy,
  next,
  save,
  back: () => goTo(work.state.at - 1),
  load: () => byId("file").click(),
  "first-open": goToFirstOpen,
  "look-up"() {
    const url = byId("site").value.replaceAll("{query}", encodeURIComponent(work.row.label));
    window.open(url, "_blank", "noopener,noreferrer");
  },
  "not-found"() {
    if (work.answerOf(work.row).point && !warning?.isErasing) {
      return warn({ text: "This row has a point. Press Could not find again to erase it.", isErasing: true });
    }
    work.answer({ point: null, notFound: true });
    show();
  },
  swap() {
    const { swapped } = warning;
    place(swapped);
    map.goTo(swapped);
  },
  undo() {
    work.undo();
    goTo(work.state.at);
  },
};

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches("input, select")) {
    if (key === "Escape" || (key === "Enter" && target.matches("input"))) map.focus();
    return;
  }
  if (target.matches("button, summary, a") && (key === "Enter" || key === " ")) return;
  const controls = [...document.querySelectorAll("[aria-keyshortcuts]:not([hidden])")];
  const control = controls.find((node) => node.ariaKeyShortcuts.toLowerCase() === key.toLowerCase());
  if (!control && key !== " ") return;
  event.preventDefault();
  // Leaflet takes the key 6 for a zoom, and a held key would run through the rows.
  event.stopPropagation();
  if (event.repeat) return;
  if (!control) map.pickMiddle();
  else if (control.matches("input")) control.select();
  else control.click();
  if (control?.matches("input")) control.focus();
}

function onPaste(event) {
  if (event.target.matches("input:not(#point)")) return;
  event.preventDefault();
  if (placeText(event.clipboardData.getData("text"))) map.focus();
}

for (const [id, action] of Object.entries(ACTIONS)) byId(id).onclick = action;
const sites = data.lookup_url ? [[hostOf(data.lookup_url), data.lookup_url], ...SITES] : SITES;
byId("site").append(...sites.map(([name, value]) => element("option", { value }, name)));
byId("site").onchange = showWhoSees;
byId("point").onchange = ({ target }) => target.value.trim() && placeText(target.value);
byId("note").oninput = ({ target }) => {
  work.setNote(target.value);
  showSaving();
};
byId("file").onchange = load;
byId("from").onchange = setRange;
byId("to").onchange = setRange;
document.addEventListener("keydown", onKey, { capture: true });
document.addEventListener("paste", onPaste);
// After a click on a button, Enter should mean Next and not that button again.
document.addEventListener("click", ({ target, detail }) => detail && target.closest("button") && map.focus());
// Another tab has the same page open.
window.addEventListener("storage", () => {
  const { at, first, last } = work.state;
  work.restore();
  Object.assign(work.state, { at, first, last });
  show();
});
window.addEventListener("beforeunload", (event) => {
  if (!work.isKept && !work.state.isSaved) event.preventDefault();
});

showWhoSees();
goTo(work.state.at);
map.focus();
document.documentElement.dataset.ready = "true";
