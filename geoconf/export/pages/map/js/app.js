/** The page's state, and everything that changes it. The parts of the panel listen; the app knows none of them. */

import { boundsOfBox, boundsOfLocale, boundsOfRow, fit } from "geoconf/map/js/camera.js";
import { NONE } from "geoconf/map/js/data.js";
import { readState, readView, saveFragment } from "geoconf/map/js/fragment.js";
import { CanvasView } from "geoconf/map/js/paint/canvas.js";

/**
 * The state is replaced, never edited. It holds `level` (a position in `data.levels`), `locale` ("" for all),
 * `hidden` (a Set of categories' names), the open `mark` and `center` (or NONE), whether `streets` show, and
 * whether `onlyDoubtful` rows do.
 */
export class App {
  #changeListeners = [];
  #drawListeners = [];
  #moving = false;

  constructor(map, data) {
    this.map = map;
    this.data = data;
    this.state = { ...readState(data), streets: false };
    this.canvas = new CanvasView(map, data);
    this.scene = null;
  }

  /** Called after each change of state, before the map moves. */
  onChange(listener) {
    this.#changeListeners.push(listener);
  }

  /** Called after each painting, when `scene` says what is in view. */
  onDraw(listener) {
    this.#drawListeners.push(listener);
  }

  start() {
    this.#restore();
    window.addEventListener("hashchange", () => this.#restore());
    this.map.on("moveend", () => {
      if (!this.#moving) this.#draw();
    });
  }

  /** Any move comes first, without drawing, so that one change paints once. */
  change(changes, move = null) {
    this.state = { ...this.state, ...changes };
    for (const listener of this.#changeListeners) listener();
    this.#moving = true;
    move?.();
    this.#moving = false;
    this.#draw();
  }

  toggleCategory(name) {
    const hidden = new Set(this.state.hidden);
    if (hidden.has(name)) hidden.delete(name);
    else hidden.add(name);
    this.change({ hidden });
  }

  /** Shows one locale's rows, within a [west, south, east, north] box if there is one. */
  goToLocale(locale, box = null) {
    const bounds = box ? boundsOfBox(box) : boundsOfLocale(this.data, locale, this.state.level);
    this.change({ locale, mark: NONE, center: NONE }, () => fit(this.map, bounds));
  }

  goToRow(mark) {
    const bounds = boundsOfRow(this.data, mark, this.state.level);
    this.change(this.#showing(mark), () => fit(this.map, bounds));
  }

  openRow(mark) {
    this.change(this.#showing(mark));
  }

  openCircle(center) {
    this.change({ mark: NONE, center });
  }

  closeCard() {
    this.openCircle(NONE);
  }

  /** The changes that open a row, and lift any filter that would hide it. */
  #showing(mark) {
    const { data, state } = this;
    const hidden = new Set(state.hidden);
    hidden.delete(data.categories[data.categoryOf(mark, state.level)]);
    const locale = data.groupOf(mark).locale === state.locale ? state.locale : "";
    const onlyDoubtful = state.onlyDoubtful && data.zones.isDoubtful(mark);
    return { mark, center: data.center[mark], locale, hidden, onlyDoubtful };
  }

  #draw() {
    this.scene = this.canvas.draw(this.state);
    for (const listener of this.#drawListeners) listener();
    saveFragment(this.map, this.data, this.state);
  }

  #restore() {
    const view = readView();
    this.change(readState(this.data), () => {
      if (view) this.map.setView([view.lat, view.lon], view.zoom, { animate: false });
      else fit(this.map, this.#boundsOfState());
    });
  }

  #boundsOfState() {
    const { mark, locale, level } = this.state;
    if (mark === NONE) return boundsOfLocale(this.data, locale, level);
    return boundsOfRow(this.data, mark, level);
  }
}
