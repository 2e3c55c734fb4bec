/** Which rows answer a search, and how well. */

import { NONE } from "geoconf/map/js/data.js";
import { folded } from "geoconf/map/js/search-normalization.js";

// From the best match to none.
const SAME_ID = 0;
const SAME_TEXT = 1;
const SAME_ROW_NUMBER = 2;
const HAS_PHRASE = 3;
const HAS_WORDS = 4;
export const NO_MATCH = 5;

const ROW_NUMBER = /^(?:row |#)?(\d[\d,]*)$/;
// Few enough that folding them does not hold up a click.
const ROWS_A_BLOCK = 20000;

/** Some rows of a column as one folded text, which is far quicker to make and to search than many. */
class Block {
  constructor(texts, first) {
    this.first = first;
    this.text = `${folded(texts.join("\0"))}\0`;
    this.ends = new Int32Array(texts.length);
    let end = -1;
    for (let at = 0; at < texts.length; at++) {
      end = this.text.indexOf("\0", end + 1);
      this.ends[at] = end;
    }
  }

  /** Visits each row that holds the text, and says whether that is all it holds. */
  find(wanted, visit) {
    const { text, ends } = this;
    let at = 0;
    let found = text.indexOf(wanted);
    while (found !== NONE) {
      while (ends[at] < found) at++;
      const start = at ? ends[at - 1] + 1 : 0;
      visit(this.first + at, ends[at] - start === wanted.length);
      found = text.indexOf(wanted, ends[at] + 1);
    }
  }
}

export class Matcher {
  #blocks = [];
  /** The column and first row of each block that is not folded yet. */
  #waiting = [];

  constructor(data) {
    this.data = data;
    const extras = data.inputColumns.map(([, column]) => column);
    for (const column of ["id", "label", ...extras]) {
      for (let first = 0; first < data.nRows; first += ROWS_A_BLOCK) this.#waiting.push([column, first]);
    }
  }

  /** Folds the texts between other tasks, so that neither the page nor the first search waits for it. */
  prepare() {
    if (!this.#waiting.length) return;
    this.#foldBlock();
    setTimeout(() => this.prepare());
  }

  /** Each row's rank: the lower, the better. */
  ranks(query) {
    const { data } = this;
    const ranks = new Uint8Array(data.nRows).fill(NO_MATCH);
    const words = folded(query).match(/[^\s\0]+/g);
    if (!words) return ranks;
    const phrase = words.join(" ");
    const promote = (row, rank) => {
      if (rank < ranks[row]) ranks[row] = rank;
    };
    if (words.length > 1) this.#findWords(words, (row) => promote(row, HAS_WORDS));
    this.#find(phrase, (row, isWhole) => {
      if (isWhole) promote(row, data.id[row] === query ? SAME_ID : SAME_TEXT);
      else promote(row, HAS_PHRASE);
    });
    const digits = phrase.match(ROW_NUMBER)?.[1].replaceAll(",", "");
    const numbered = data.rowNo.indexOf(Number(digits));
    if (numbered !== NONE) promote(numbered, SAME_ROW_NUMBER);
    return ranks;
  }

  /** Visits the rows that hold every word, in whichever columns. */
  #findWords(words, visit) {
    const nFound = new Uint32Array(this.data.nRows);
    for (const [nBefore, word] of words.entries()) {
      this.#find(word, (row) => {
        if (nFound[row] === nBefore) nFound[row]++;
        if (nFound[row] === words.length) visit(row);
      });
    }
  }

  #find(wanted, visit) {
    while (this.#waiting.length) this.#foldBlock();
    for (const block of this.#blocks) block.find(wanted, visit);
  }

  #foldBlock() {
    const [column, first] = this.#waiting.pop();
    const texts = this.data[column].slice(first, first + ROWS_A_BLOCK);
    this.#blocks.push(new Block(texts, first));
  }
}
