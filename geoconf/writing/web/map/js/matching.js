/** Which rows answer a search, and how well. */

import { NONE } from "geoconf/map/js/data.js";
import { folded } from "geoconf/map/js/search-normalization.js";

// From the best match to none.
const SAME_ID = 0;
const SAME_TEXT = 1;
const SAME_ROW_NUMBER = 2;
const WHOLE_PHRASE = 3;
const WHOLE_WORDS_IN_ADDRESS = 4;
const WHOLE_WORDS = 5;
const STARTS_OF_WORDS = 6;
const PARTS_OF_WORDS = 7;
export const NO_MATCH = 8;

const ROW_NUMBER = /^(?:row |#)?(\d[\d,]*)$/i;
// Few enough that folding them does not hold up a click.
const ROWS_A_BLOCK = 20000;

/**
 * Some rows of a column as one folded text, which is far quicker to make and to search than many.
 * Every word has one space on each side, so " reno " finds only the whole word.
 */
class Block {
  constructor(texts, first) {
    this.first = first;
    this.text = folded(` ${texts.join(" \0 ")} \0`);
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

/** A column of texts, whose blocks are folded when first needed. */
class Column {
  #blocks = [];

  constructor(length, textOf) {
    this.length = length;
    this.textOf = textOf;
  }

  /** Folds one more block. False if none was left. */
  foldNext() {
    const first = this.#blocks.length * ROWS_A_BLOCK;
    if (first >= this.length) return false;
    const length = Math.min(ROWS_A_BLOCK, this.length - first);
    const texts = Array.from({ length }, (_, at) => this.textOf(first + at) ?? "");
    this.#blocks.push(new Block(texts, first));
    return true;
  }

  find(wanted, visit) {
    while (this.foldNext());
    for (const block of this.#blocks) block.find(wanted, visit);
  }
}

export class Matcher {
  #address;
  /** The columns that name the row itself, unlike its place and zone, which many rows share. */
  #own;
  #all;

  constructor(data) {
    this.data = data;
    const named = (name) => new Column(data[name].length, (row) => data[name][row]);
    this.#address = named("label");
    this.#own = [named("id"), this.#address, ...data.inputColumns.map(([, name]) => named(name))];
    this.#all = [...this.#own, new Column(data.size, (mark) => data.place[data.center[mark]])];
    if (data.zones) this.#all.push(named("zone"));
  }

  /** Folds the texts between other tasks, so that neither the page nor the first search waits for it. */
  prepare() {
    if (this.#all.some((column) => column.foldNext())) setTimeout(() => this.prepare());
  }

  /** Each row's rank: the lower, the better. */
  ranks(query) {
    const { data } = this;
    const ranks = new Uint8Array(data.nRows).fill(NO_MATCH);
    const words = folded(query).match(/[^ \0]+/g);
    if (!words) return ranks;
    const promote = (row, rank) => {
      if (rank < ranks[row]) ranks[row] = rank;
    };
    const starts = words.map((word) => ` ${word}`);
    const wholes = words.map((word) => ` ${word} `);
    this.#findAll(words, this.#all, (row) => promote(row, PARTS_OF_WORDS));
    this.#findAll(starts, this.#all, (row) => promote(row, STARTS_OF_WORDS));
    this.#findAll(wholes, this.#all, (row) => promote(row, WHOLE_WORDS));
    this.#findAll(wholes, [this.#address], (row) => promote(row, WHOLE_WORDS_IN_ADDRESS));
    for (const column of this.#own) {
      column.find(` ${words.join(" ")} `, (row, isAll) => {
        if (isAll) promote(row, data.id[row] === query ? SAME_ID : SAME_TEXT);
        else promote(row, WHOLE_PHRASE);
      });
    }
    const digits = query.match(ROW_NUMBER)?.[1].replaceAll(",", "");
    const numbered = data.rowNo.indexOf(Number(digits));
    if (numbered !== NONE) promote(numbered, SAME_ROW_NUMBER);
    return ranks;
  }

  /** Visits the rows that hold every text, in whichever of the columns. */
  #findAll(texts, columns, visit) {
    const nFound = new Uint32Array(this.data.nRows);
    for (const [nBefore, text] of texts.entries()) {
      for (const column of columns) {
        column.find(text, (row) => {
          if (nFound[row] === nBefore) nFound[row]++;
          if (nFound[row] === texts.length) visit(row);
        });
      }
    }
  }
}
