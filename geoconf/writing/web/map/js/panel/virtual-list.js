/** A list of any length that makes only the entries in sight. It is one stop for the Tab key. */

import { button, element } from "geoconf/dom.js";
import { clamp } from "geoconf/numbers.js";

const ENTRY_PIXELS = 38;
const IN_SIGHT = 6;
// Browsers cut off an element that is much taller.
const MOST_PIXELS = 16e6;
const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: IN_SIGHT, PageUp: -IN_SIGHT, End: Infinity, Home: -Infinity };

export class Scroller {
  #items = [];
  /** The positions of the first entry in sight, and of the one that Enter opens. */
  #first = 0;
  #current = 0;
  #sight = element("div", { className: "sight" });
  #track = element("div", {}, this.#sight);
  // On a phone, where a swipe must scroll the panel, these turn the list.
  #previous = button("entry more", () => this.#turn(-IN_SIGHT), "↑ Previous rows");
  #next = button("entry more", () => this.#turn(IN_SIGHT), "↓ Next rows");

  /** `entryOf` makes an item's element, and `open` is called with the item that is chosen. */
  constructor(box, entryOf, open) {
    Object.assign(this, { box, entryOf, open });
    box.append(this.#track);
    box.after(element("div", { className: "pager" }, this.#previous, this.#next));
    box.style.setProperty("--entry", `${ENTRY_PIXELS}px`);
    box.style.maxHeight = `${IN_SIGHT * ENTRY_PIXELS}px`;
    box.onscroll = () => this.#followScroll();
    box.onkeydown = (event) => this.#press(event);
  }

  get place() {
    return { first: this.#first, current: this.#current };
  }

  show(items, { first, current } = { first: 0, current: 0 }) {
    this.#items = items;
    this.#current = current;
    this.box.hidden = items.length === 0;
    this.#track.style.height = `${Math.min(items.length * ENTRY_PIXELS, MOST_PIXELS)}px`;
    this.#scrollTo(first);
  }

  get #lastFirst() {
    return Math.max(0, this.#items.length - IN_SIGHT);
  }

  get #pixelsAnEntry() {
    const range = this.box.scrollHeight - this.box.clientHeight;
    return range / this.#lastFirst || ENTRY_PIXELS;
  }

  #scrollTo(first) {
    this.#first = clamp(first, 0, this.#lastFirst);
    this.#fill();
    this.box.scrollTop = this.#first * this.#pixelsAnEntry;
  }

  #turn(step) {
    this.#scrollTo(this.#first + step);
    this.#current = this.#first;
    this.#fill();
  }

  #followScroll() {
    const first = clamp(Math.round(this.box.scrollTop / this.#pixelsAnEntry), 0, this.#lastFirst);
    if (first === this.#first) return;
    this.#first = first;
    this.#current = clamp(this.#current, first, first + IN_SIGHT - 1);
    this.#fill();
  }

  #press(event) {
    if (event.key === "Enter") this.open(this.#items[this.#current]);
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    this.#current = clamp(this.#current + STEPS[event.key], 0, this.#items.length - 1);
    this.#scrollTo(clamp(this.#first, this.#current - IN_SIGHT + 1, this.#current));
  }

  #fill() {
    const end = Math.min(this.#first + IN_SIGHT, this.#items.length);
    const entries = [];
    for (let at = this.#first; at < end; at++) entries.push(this.#entryAt(at));
    this.#sight.replaceChildren(...entries);
    this.#previous.disabled = this.#first === 0;
    this.#next.disabled = this.#first === this.#lastFirst;
    this.box.setAttribute("aria-activedescendant", `${this.box.id}-${this.#current}`);
  }

  #entryAt(at) {
    const entry = this.entryOf(this.#items[at]);
    entry.id = `${this.box.id}-${at}`;
    entry.role = "option";
    entry.ariaPosInSet = at + 1;
    entry.ariaSetSize = this.#items.length;
    entry.classList.toggle("current", at === this.#current);
    entry.onclick = () => {
      this.#current = at;
      this.open(this.#items[at]);
    };
    return entry;
  }
}
