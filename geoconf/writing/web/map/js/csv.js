/** Rows as a CSV file, with the fields of the layers. */

import { NONE } from "geoconf/map/js/data.js";
import { headerOf, lineOf } from "geoconf/spreadsheet.js";

const FLOAT32_DIGITS = 7;

function metres(value) {
  return Number(value?.toPrecision(FLOAT32_DIGITS));
}

function errorFields(data) {
  const lengths = (column) => (row) => metres(column[row]);
  if (!data.isComparison) return [["error_m", lengths(data.error)]];
  return [
    ["old_error_m", lengths(data.oldError)],
    ["new_error_m", lengths(data.error)],
    ["difference_m", lengths(data.worsening)],
  ];
}

function secondOpinionFields(data) {
  if (!data.gap) return [];
  return [
    ["second_lat", (row) => data.secondLat[row]],
    ["second_lon", (row) => data.secondLon[row]],
    ["gap_m", (row) => metres(data.gap[row])],
  ];
}

function zoneFields(data) {
  if (!data.zones) return [];
  const ofPlaced = (read) => (row) => (data.isInvalid(row) || data.center[row] === NONE ? null : read(row));
  return [
    ["zone", ofPlaced((mark) => data.zone[mark])],
    ["zone_status", ofPlaced((mark) => (data.zones.isDoubtful(mark) ? "doubtful" : "trusted"))],
    ["possible_zones", ofPlaced((mark) => data.possibleZones[mark])],
  ];
}

/** Each field's name, and what gives a row's value. */
function fieldsOf(data, level) {
  const ofMark = (read) => (row) => (data.isInvalid(row) ? null : read(row));
  const ofCenter = (read) => ofMark((mark) => (data.center[mark] === NONE ? null : read(data.center[mark])));
  const coverage = Number.parseFloat(`${Number.parseFloat(data.levels[level])}e-2`);
  return [
    ["row_no", (row) => data.rowNo[row]],
    ["id", (row) => data.id[row]],
    ["label", (row) => data.label[row]],
    ["locale", (row) => data.groupOf(row)?.locale],
    ["group_name", ofMark((mark) => data.groupOf(mark).group_name)],
    ["status", (row) => (data.isInvalid(row) ? "invalid" : data.categories[data.categoryOf(row, level)])],
    ["reason", (row) => data.reasons[data.reason[row]]],
    ...errorFields(data),
    ["coverage", ofCenter(() => coverage)],
    ["radius_m", ofCenter((center) => metres(data.region.reach(center, level)))],
    ["guarantee", ofCenter((center) => data.groupOfCenter(center).guarantee)],
    ["place", ofCenter((center) => data.place[center])],
    ["resolved_lat", ofCenter((center) => data.centerLat[center])],
    ["resolved_lon", ofCenter((center) => data.centerLon[center])],
    ...secondOpinionFields(data),
    ["true_lat", (row) => data.lat[row]],
    ["true_lon", (row) => data.lon[row]],
    ...zoneFields(data),
  ];
}

export function csvOf(data, rows, level) {
  const fields = fieldsOf(data, level);
  for (const [caption, column] of data.inputColumns) {
    const clashes = fields.some(([name]) => name === caption.toLowerCase());
    fields.push([clashes ? `input_${caption}` : caption, (row) => data[column][row]]);
  }
  const lines = [headerOf(fields.map(([name]) => name))];
  for (const row of rows) lines.push(lineOf(fields.map(([, read]) => read(row))));
  return new Blob([lines.join("")], { type: "text/csv" });
}
