/** The labeller's answers and place, which the browser keeps from one visit to the next. */

import { degreesText } from "geoconf/labelling/sheet.js";

/** An answer's point or mark, as exactly as a file holds it. Empty for an open row. */
function placeOf({ point, notFound }) {
  return notFound ? "not found" : (point?.map(degreesText).join() ?? "");
}

export class Work {
  /** False if the browser refuses to store the work. */
  isKept = true;
  #key;
  #history = [];

  constructor({ lines, digest }) {
    // A repeated row has several lines, and is labelled once.
    this.rows = [...new Map(lines.map((line) => [line.sample_id, line])).values()];
    this.#key = `geoconf-labels-${digest}`;
    // An answer may have a `point`, `notFound` and a `note`. Rows count from 0.
    this.state = { answers: {}, at: 0, first: 0, last: this.rows.length - 1, isSaved: true };
    this.restore();
  }

  restore() {
    try {
      Object.assign(this.state, JSON.parse(localStorage.getItem(this.#key)));
    } catch {
      this.isKept = false;
    }
  }

  update(changes) {
    Object.assign(this.state, changes);
    try {
      localStorage.setItem(this.#key, JSON.stringify(this.state));
      this.isKept = true;
    } catch {
      this.isKept = false;
    }
  }

  get row() {
    return this.rows[this.state.at];
  }

  get range() {
    return this.rows.slice(this.state.first, this.state.last + 1);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  answerOf(row) {
    return this.state.answers[row.sample_id] ?? {};
  }

  isDone(row) {
    return Boolean(placeOf(this.answerOf(row)));
  }

  get nDoneOutsideRange() {
    const { first, last } = this.state;
    return this.rows.filter((row, at) => (at < first || at > last) && this.isDone(row)).length;
  }

  /** The open rows of the range that come before a finished one. */
  get passedOver() {
    const { range } = this;
    const reached = range.findLastIndex((row) => this.isDone(row)) + 1;
    return range.slice(0, reached).filter((row) => !this.isDone(row));
  }

  /** The points of the other rows in this row's locale. */
  get neighbours() {
    const others = this.rows.filter((row) => row !== this.row && row.locale === this.row.locale);
    return others.map((row) => this.answerOf(row).point).filter(Boolean);
  }

  /** Changes parts of answers, given by sample_id, as one step that can be undone. */
  merge(changes) {
    const answers = { ...this.state.answers };
    const before = {};
    for (const [id, change] of Object.entries(changes)) {
      before[id] = answers[id];
      answers[id] = { ...answers[id], ...change };
    }
    this.#history.push({ before, at: this.state.at });
    this.update({ answers, isSaved: false });
  }

  /** Adds a file's answers where the page has none. Returns the numbers of the rows in which the two differ. */
  fillIn(loaded) {
    const changes = {};
    const differing = [];
    for (const [at, row] of this.rows.entries()) {
      const ours = this.answerOf(row);
      const theirs = loaded[row.sample_id] ?? {};
      const differs = (part) => part(ours) && part(theirs) && part(ours) !== part(theirs);
      if (differs(placeOf) || differs(({ note }) => note)) differing.push(at + 1);
      changes[row.sample_id] = { ...(this.isDone(row) ? ours : theirs), note: ours.note || theirs.note };
    }
    this.merge(changes);
    return differing;
  }

  /** Takes on a loaded file's range, besides that of any work so far. A range that was set by hand stays. */
  resume(range) {
    if (this.state.isRangeChosen) return;
    const held = this.rows.some((row) => this.isDone(row)) ? this.state : range;
    const first = Math.min(held.first, range.first);
    const last = Math.max(held.last, range.last);
    this.update({ first, last, at: first });
  }

  answer(change) {
    this.merge({ [this.row.sample_id]: change });
  }

  /** Keeps each keystroke of a note, without a step to undo for each. */
  setNote(note) {
    const answers = { ...this.state.answers, [this.row.sample_id]: { ...this.answerOf(this.row), note } };
    this.update({ answers, isSaved: false });
  }

  /** Takes back the last step's points and marks. Notes stay. */
  undo() {
    const { before, at } = this.#history.pop();
    const answers = { ...this.state.answers };
    for (const [id, answer] of Object.entries(before)) answers[id] = { ...answer, note: answers[id].note };
    const { first, last } = this.state;
    this.update({ answers, at, first: Math.min(first, at), last: Math.max(last, at), isSaved: false });
  }
}
