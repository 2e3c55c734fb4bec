/** The sheet as a CSV file, written and read back. */

import { parsePoint } from "geoconf/labelling/coordinates.js";
import { headerOf, lineOf, unguarded } from "geoconf/spreadsheet.js";

// As in joins/sample_sheet.py, anything else in `not_found` marks the row.
const UNMARKED = ["", "0", "false", "no", "n"];
// About a centimetre.
const DECIMALS = 7;

export function degreesText(degrees) {
  return degrees.toFixed(DECIMALS).replace(/0{1,6}$/, "");
}

/** Every line and column of the sheet, with the answers filled in. */
export function csvOf({ columns, lines }, answers) {
  const names = [...new Set([...columns, "note"])];
  const records = lines.map((line) => {
    const { point, notFound, note = "" } = answers[line.sample_id] ?? {};
    const [true_lat, true_lon] = point?.map(degreesText) ?? ["", ""];
    const filled = { ...line, true_lat, true_lon, not_found: notFound ? "true" : "", note };
    return names.map((name) => filled[name]);
  });
  return headerOf(names) + records.map(lineOf).join("");
}

/** RFC 4180, with whichever delimiter a spreadsheet has put in the header. */
function recordsOf(text) {
  const delimiter = /[,;\t]/.exec(text)?.[0] ?? ",";
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${delimiter}\\r\\n]*))(${delimiter}|\\r\\n?|\\n|$)`, "gy");
  const records = [[]];
  for (const [, quoted, bare, end] of text.matchAll(cell)) {
    records.at(-1).push(unguarded(quoted?.replaceAll('""', '"') ?? bare));
    if (end !== delimiter) records.push([]);
  }
  return records.filter((cells) => cells.some(Boolean));
}

function answerOf({ id, true_lat = "", true_lon = "", not_found = "", note }) {
  const noted = note ? { note } : {};
  if (!UNMARKED.includes(not_found.trim().toLowerCase())) return { ...noted, notFound: true, point: null };
  const typed = [true_lat, true_lon].filter((cell) => cell.trim()).join(";");
  if (!typed) return noted;
  try {
    return { ...noted, notFound: false, point: parsePoint(typed).point };
  } catch {
    throw new Error(`the point of id ${id} cannot be read. Give it in degrees.`);
  }
}

/** What a saved sheet says of each row, by its sample_id. An error's message is for the labeller. */
export function answersIn(text, rows) {
  const [names = [], ...records] = recordsOf(text);
  const lines = records.map((cells) => Object.fromEntries(names.map((name, at) => [name, cells[at]])));
  const known = new Set(rows.map((row) => row.sample_id));
  if (!lines.length || !lines.every((line) => known.has(line.sample_id))) {
    throw new Error("its sample_id column is missing or names other rows. Choose a file that this page saved.");
  }
  const answers = {};
  for (const line of lines) answers[line.sample_id] = { ...answers[line.sample_id], ...answerOf(line) };
  return answers;
}
