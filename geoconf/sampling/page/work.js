/** The labeller's answers and place, which the browser keeps from one visit to the next. */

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
    const { point, notFound } = this.answerOf(row);
    return Boolean(point || notFound);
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
