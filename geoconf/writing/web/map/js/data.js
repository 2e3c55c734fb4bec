/** The page's columns, with the questions that the rest of the page asks of them. */

import { mercatorX, mercatorY } from "geoconf/map/js/geo/mercator.js";
import { unpackColumns } from "geoconf/map/js/unpack.js";
import { Zones } from "geoconf/map/js/zones.js";

/** In place of a mark's or a centre's position in its columns. */
export const NONE = -1;

export async function loadData() {
  const columns = await unpackColumns();
  const { default: Region } = await import(`geoconf/map/js/regions/${columns.about.regionKind}.js`);
  return new Data(columns, Region);
}

function runningTotals(steps) {
  const totals = steps.slice();
  for (let at = 1; at < totals.length; at++) totals[at] += totals[at - 1];
  return totals;
}

/**
 * A mark is a row or, on an aggregated map, several. It sits at its true point, or else at its centre.
 * Invalid rows are no marks: they follow them in `rowNo`, `group`, `reason` and the texts, up to `nRows`.
 * Each column of packing.py is a property, and so is each entry of its `about`.
 */
class Data {
  constructor(columns, Region) {
    Object.assign(this, columns, columns.about);
    this.size = this.center.length;
    this.aggregated = "weight" in columns;
    this.isComparison = "worsening" in columns;
    // A comparison's extras are its errors as text, and no columns of the input.
    this.inputColumns = this.isComparison ? [] : this.extras;
    if (this.aggregated) {
      this.rowNo = new Int32Array();
    } else {
      this.rowNo = runningTotals(this.rowStep);
      this.weight = new Int32Array(this.size).fill(1);
    }
    this.nRows = this.rowNo.length;
    this.lastRowNo = this.rowNo.reduce((a, b) => Math.max(a, b), 0);
    // Whether a centre's marks all lie on one spot.
    this.stacked = this.aggregated || this.lat.every(Number.isNaN);
    this.styles = this.categories.map((name) => this.palette.marks[name]);
    this.centerX = this.centerLon.map(mercatorX);
    this.centerY = this.centerLat.map(mercatorY);
    this.x = this.#projected(this.lon, mercatorX, this.centerX);
    this.y = this.#projected(this.lat, mercatorY, this.centerY);
    this.region = new Region(this);
    this.zones = "doubtful" in columns ? new Zones(this) : null;
  }

  #projected(degrees, project, ofCenters) {
    return degrees.map((value, mark) => {
      if (Number.isNaN(value)) return ofCenters[this.center[mark]] ?? NaN;
      return project(value);
    });
  }

  /** Each mark's position in `categories` and `styles`. */
  categoriesAt(level) {
    return this[`category${level}`];
  }

  categoryOf(mark, level) {
    return this.categoriesAt(level)[mark];
  }

  styleOf(mark, level) {
    return this.styles[this.categoryOf(mark, level)];
  }

  groupOf(mark) {
    return this.groups[this.group[mark]];
  }

  groupOfCenter(center) {
    return this.groups[this.centerGroup[center]];
  }

  /** For each group, whether it is in the locale. "" stands for every locale. */
  groupsIn(locale) {
    return this.groups.map((group) => !locale || group.locale === locale);
  }

  /** In metres, or null where unbounded. */
  radius(center, level) {
    const threshold = this.groupOfCenter(center).thresholds[level];
    return threshold === null ? null : threshold * this.centerScale[center];
  }

  centerPoint(center) {
    return [this.centerLat[center], this.centerLon[center]];
  }

  /** The [lat, lon] where a mark is drawn, or null. */
  position(mark) {
    if (this.hasTruth(mark)) return [this.lat[mark], this.lon[mark]];
    const center = this.center[mark];
    return center === NONE ? null : this.centerPoint(center);
  }

  /** The [lat, lon] that a second opinion gave the row, or null. */
  secondPin(mark) {
    return Number.isFinite(this.gap?.[mark]) ? [this.secondLat[mark], this.secondLon[mark]] : null;
  }

  isInvalid(row) {
    return row >= this.size;
  }

  findingWith(id) {
    return this.findings.find((finding) => finding.id === id);
  }

  hasTruth(mark) {
    return !Number.isNaN(this.lat[mark]);
  }

  isWithdrawn(center) {
    return this.groupOfCenter(center).guarantee.startsWith("withdrawn");
  }

  hasError(mark) {
    return Number.isFinite(this.error[mark]);
  }

  /** Whether the row has no true point, but a gap or a radius of its own to rank it by. */
  hasDoubt(mark) {
    return Number.isFinite(this.doubt?.[mark]);
  }

  reasonOf(mark) {
    return this.reasons[this.reason[mark]]?.replaceAll("_", " ");
  }

  title(mark) {
    return this.label[mark] || this.id[mark] || `Row ${this.rowNo[mark]}`;
  }

  /** The first marks that pass the test. */
  marksWhere(test, most = Infinity) {
    const found = [];
    for (let mark = 0; mark < this.size && found.length < most; mark++) {
      if (test(mark)) found.push(mark);
    }
    return found;
  }

  /** How many rows the marks stand for. */
  rowsIn(marks) {
    return marks.reduce((sum, mark) => sum + this.weight[mark], 0);
  }
}
