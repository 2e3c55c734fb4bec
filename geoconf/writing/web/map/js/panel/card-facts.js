/** What the cards say, as [caption, value] pairs. A pair with no value is left out. */

import { element } from "geoconf/dom.js";
import { count, distanceText, rowsText, writerTellingApart } from "geoconf/format.js";
import { candidatesOf } from "geoconf/map/js/candidates.js";
import { NONE } from "geoconf/map/js/data.js";
import { isOffTheMap } from "geoconf/map/js/geo/mercator.js";
import { swatch } from "geoconf/map/js/paint/symbols.js";

const POLAR_POINT = "Nearer the pole than 85°, where this map ends, so it is drawn on the edge";
const POLAR_CIRCLE = "The map ends at 85°, so it cannot draw this circle truly. The figures are not affected";

export function rowFacts(data, mark, level) {
  const style = data.styleOf(mark, level);
  const status = element("span", {}, swatch(data.palette, style), ` ${style.label}`);
  const center = data.center[mark];
  const facts = [
    ["Status", status],
    ["Reason", data.reasonOf(mark)],
  ];
  const extras = extraFacts(data, mark);
  // A comparison's extras are its two errors and their difference.
  if (data.isComparison) facts.push(...extras);
  else if (data.hasError(mark)) facts.push(["Error", errorText(data, mark, level)]);
  if (!data.position(mark)) facts.push(["On the map", "Not shown: this row has no point"]);
  if (isMiss(data, mark, level)) facts.push(...data.region.factsOfMiss(mark, level));
  if (center !== NONE) {
    const write = writerFor(data, mark, level) ?? distanceText;
    facts.push(...regionFacts(data, center, level, write), ["Place", data.place[center]]);
  }
  if (data.hasTruth(mark) && isOffTheMap(data.earth, data.lat[mark])) facts.push(["True point", POLAR_POINT]);
  facts.push(...candidateFacts(data, mark), ...secondOpinionFacts(data, mark));
  if (center !== NONE && data.zones) facts.push(...data.zones.facts(mark));
  facts.push(...data.cardCaptions.map((caption, at) => [caption, data[`cardField${at}`][mark]]));
  facts.push(...groupFacts(data.groupOf(mark)));
  facts.push(["ID", data.id[mark]], ["Row", count(data.rowNo[mark])]);
  if (!data.isComparison) facts.push(...extras);
  return facts;
}

export function invalidFacts(data, row) {
  return [
    ["Status", "Invalid, so it is not on the map"],
    ["Reason", `${data.reasonOf(row)}: see invalid.csv`],
    ["Locale", data.groupOf(row)?.locale],
    ["ID", data.id[row]],
    ["Row", count(data.rowNo[row])],
    ...extraFacts(data, row),
  ];
}

function extraFacts(data, row) {
  return data.extras.map(([caption, column]) => [caption, data[column][row]]);
}

function isMiss(data, mark, level) {
  return data.categories[data.categoryOf(mark, level)] === "missed";
}

/** A miss's error must never read the same as its radius. Null if the page's numbers are too coarse for that. */
function writerFor(data, mark, level) {
  if (!isMiss(data, mark, level)) return distanceText;
  return writerTellingApart(data.error[mark], data.region.reach(data.center[mark], level));
}

/** For a row that has an error. */
export function errorText(data, mark, level) {
  const write = writerFor(data, mark, level);
  if (write) return write(data.error[mark]);
  return `Just over ${distanceText(data.error[mark])}`;
}

function secondOpinionFacts(data, mark) {
  if (!data.gap || data.center[mark] === NONE) return [];
  const second = data.secondPin(mark);
  if (!second) return [["Second opinion", "No answer"]];
  return [
    ["Second opinion", pointText(second)],
    ["Gap", distanceText(data.gap[mark])],
  ];
}

function candidateFacts(data, mark) {
  const center = data.center[mark];
  const circled = center === NONE ? [] : data.region.pointsOf(center).map(String);
  return candidatesOf(data, mark).map((candidate) => [
    `Candidate ${candidate.rank}`,
    candidateText(candidate, circled),
  ]);
}

function candidateText({ place, point, fromPin, fromTruth }, circled) {
  if (!point) return place ? `${place}: no point` : "No point";
  const remarks = [];
  if (!Number.isNaN(fromPin)) remarks.push(`${distanceText(fromPin)} from the first`);
  if (!Number.isNaN(fromTruth)) remarks.push(`${distanceText(fromTruth)} from the true point`);
  if (!circled.includes(String(point))) remarks.push("no circle of its own");
  return `${place || pointText(point)}: ${remarks.join(", ")}`;
}

export function pointText([lat, lon]) {
  return `${lat.toFixed(4)}, ${lon.toFixed(4)}`;
}

/** `marks` are those placed at the centre. */
export function centerFacts(data, center, level, marks) {
  const facts = [...regionFacts(data, center, level), ...groupFacts(data.groupOfCenter(center))];
  const categories = data.categoriesAt(level);
  for (const [category, style] of data.styles.entries()) {
    const alike = marks.filter((mark) => categories[mark] === category);
    if (alike.length) facts.push([style.label, rowsText(data.rowsIn(alike))]);
  }
  return facts;
}

function regionFacts(data, center, level, write = distanceText) {
  const guarantee = ["Guarantee", guaranteeText(data.groupOfCenter(center).guarantee)];
  if (data.cellSize) return [...cellFacts(data.cellSize[center]), guarantee];
  const facts = data.region.facts(center, level, write);
  const metres = data.region.reach(center, level);
  if (metres === null) return facts;
  facts.push(guarantee);
  const isPolar = ([lat]) => isOffTheMap(data.earth, lat, metres);
  if (data.region.pointsOf(center).some(isPolar)) facts.push(["Near a pole", POLAR_CIRCLE]);
  return facts;
}

function cellFacts(metres) {
  return [
    ["Area", `Placed within a cell about ${distanceText(metres)} across`],
    ["Radius", "In the table. It applies around each row's own point, which this map leaves out"],
  ];
}

function groupFacts({ locale, group_name: name }) {
  const facts = [["Locale", locale]];
  if (name !== "all") facts.push(["Group", name]);
  return facts;
}

function guaranteeText(guarantee) {
  if (!guarantee.startsWith("withdrawn")) return guarantee;
  const cause = guarantee.replace(/^withdrawn\W*/, "");
  const warning = element("strong", {}, "The guarantee is withdrawn, so the radius promises nothing");
  return element("span", {}, warning, cause ? `: ${cause}` : ".");
}
