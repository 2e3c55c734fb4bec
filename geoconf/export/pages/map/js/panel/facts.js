/** What the cards say, as [caption, value] pairs. A pair with no value is left out. */

import { element } from "geoconf/dom.js";
import { count, distanceText, rowsText } from "geoconf/format.js";
import { NONE } from "geoconf/map/js/data.js";
import { swatch } from "geoconf/map/js/paint/symbols.js";

export function rowFacts(data, mark, level) {
  const style = data.styleOf(mark, level);
  const status = element("span", {}, swatch(data.palette, style), ` ${style.label}`);
  const center = data.center[mark];
  const facts = [
    ["Status", status],
    ["Reason", data.reasonOf(mark)],
  ];
  if (data.hasError(mark)) facts.push(["Error", distanceText(data.error[mark])]);
  if (center !== NONE) facts.push(...regionFacts(data, center, level), ["Place", data.place[center]]);
  if (center !== NONE && data.zones) facts.push(...data.zones.facts(mark));
  facts.push(...groupFacts(data.groupOf(mark)));
  facts.push(["ID", data.id[mark]], ["Row", count(data.rowNo[mark])]);
  for (const [caption, column] of data.extras) facts.push([caption, data[column][mark]]);
  return facts;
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

function regionFacts(data, center, level) {
  const guarantee = ["Guarantee", guaranteeText(data.groupOfCenter(center).guarantee)];
  if (data.cellSize) return [...cellFacts(data.cellSize[center]), guarantee];
  const facts = data.region.facts(center, level);
  if (data.radius(center, level) !== null) facts.push(guarantee);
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
