/** The page's state, and everything that changes it. The parts of the panel listen; the app knows none of them. */

import { boundsOfBox, boundsOfLocale, boundsOfRow, fit, panTo } from "geoconf/map/js/camera.js";
import { NONE } from "geoconf/map/js/data.js";
import { isFromLink, keepStep, readState, readView, saveFragment } from "geoconf/map/js/fragment.js";
import { Extent } from "geoconf/map/js/geo/extent.js";
import { CanvasView } from "geoconf/map/js/paint/canvas.js";
import { isInView } from "geoconf/map/js/point-in-view.js";
import { marksOnMap, selected, selectionOf } from "geoconf/map/js/selection.js";

const NO_CARD = { mark: NONE, center: NONE, invalidRow: NONE };

/**
 * The state is replaced, never edited. It holds `level` (a position in `data.levels`), `locale` ("" for all),
 * `hidden` (a Set of categories' names), the open `mark`, `center` and `invalidRow` (or NONE), and
 * whether `onlyDoubtful` rows show. Its `selection` is described in selection.js, and `only` follows from that.
 */
export class App {
  #changeListeners = [];
  #drawListeners = [];
  #moving = false;

  constructor(map, data) {
    this.map = map;
    this.data = data;
    this.state = readState(data);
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
    window.addEventListener("popstate", () => this.#restore());
    this.map.on("moveend", () => {
      if (!this.#moving) this.#draw();
    });
  }

  /** Any move comes first, without drawing, so that one change paints once. */
  change(changes, move = null) {
    const state = { ...this.state, ...changes };
    keepStep(this.data, this.state, state);
    this.#enter(state, move);
  }

  #enter(state, move) {
    this.state = { ...state, only: marksOnMap(this.data, state) };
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

  liftFilters() {
    const selection = selectionOf(selected(this.state, "search"), null);
    this.change({ ...this.#everyRow(), locale: "", selection });
  }

  select(selection) {
    this.change({ selection, ...NO_CARD });
  }

  /** Lists a category alone, whatever was ticked, and keeps any search. "" stands for every kind. */
  selectKind(value, query = selected(this.state, "search")) {
    const selection = selectionOf(query, value);
    this.change({ selection, ...NO_CARD, hidden: this.#everyRow().hidden });
  }

  /** Shows all of a finding's rows and no others, at the level that it speaks of. A second call lets go of it. */
  toggleFinding(finding) {
    if (selected(this.state, "finding") === finding.id) {
      this.select(null);
      return;
    }
    const selection = { kind: "finding", value: finding.id };
    const changes = { selection, level: 0, ...this.#everyRow(), ...NO_CARD };
    this.change(changes, () => fit(this.map, this.#boundsOfFinding(finding)));
  }

  /** A search or a kind carries over to the locale; a finding or a circle lies elsewhere. */
  goToLocale(locale) {
    const bounds = boundsOfLocale(this.data, locale, this.state.level);
    const carriesOver = ["search", "kind"].includes(this.state.selection?.kind);
    const selection = carriesOver ? this.state.selection : null;
    this.change({ locale, selection, ...NO_CARD }, () => fit(this.map, bounds));
  }

  goToRow(mark) {
    const bounds = boundsOfRow(this.data, mark, this.state.level);
    this.change(this.#showing(mark), () => fit(this.map, bounds));
  }

  openRow(mark) {
    this.change(this.#showing(mark));
  }

  openInvalidRow(row) {
    const bounds = boundsOfRow(this.data, row, this.state.level);
    this.change({ ...NO_CARD, invalidRow: row }, () => fit(this.map, bounds));
  }

  /** Lists the circle's rows too, unless the reader is working through another selection. */
  openCircle(center) {
    let { selection } = this.state;
    const isFree = selection === null || selection.kind === "circle";
    if (isFree && !this.data.aggregated) selection = center === NONE ? null : { kind: "circle", value: center };
    this.change({ ...NO_CARD, center, selection });
  }

  closeCard() {
    this.change(NO_CARD);
  }

  /** The changes that tick every category. Hidden circles stay hidden. */
  #everyRow() {
    const hidden = new Set(this.state.hidden);
    for (const name of this.data.categories) hidden.delete(name);
    return { hidden, onlyDoubtful: false };
  }

  /** The changes that open a row, and lift any filter that would hide it. */
  #showing(mark) {
    const { data, state } = this;
    const hidden = new Set(state.hidden);
    hidden.delete(data.categories[data.categoryOf(mark, state.level)]);
    const locale = data.groupOf(mark).locale === state.locale ? state.locale : "";
    const onlyDoubtful = state.onlyDoubtful && data.zones.isDoubtful(mark);
    return { ...NO_CARD, mark, center: data.center[mark], locale, hidden, onlyDoubtful };
  }

  #draw() {
    this.scene = this.canvas.draw(this.state);
    for (const listener of this.#drawListeners) listener();
    saveFragment(this.map, this.data, this.state);
  }

  #restore() {
    const view = readView();
    const mayNotFit = isFromLink();
    this.#enter({ ...this.state, ...readState(this.data) }, () => {
      if (view) this.map.setView([view.lat, view.lon], view.zoom, { animate: false });
      else fit(this.map, this.#boundsOfState());
      if (view && mayNotFit && this.#hidesOpenRow()) panTo(this.map, this.data.position(this.state.mark));
    });
  }

  /** Whether the open row's true point and pin are both off the map or under the card. */
  #hidesOpenRow() {
    const { data, map } = this;
    const { mark, center } = this.state;
    if (mark === NONE || !data.position(mark)) return false;
    const points = [data.position(mark)];
    if (center !== NONE) points.push(data.centerPoint(center));
    return !points.some((point) => isInView(map, point));
  }

  #boundsOfFinding({ box, locale }) {
    const { data } = this;
    const { only, level } = this.state;
    const extent = new Extent();
    for (const mark of data.marksWhere((mark) => only?.[mark] && data.position(mark))) {
      extent.add(data.position(mark));
      if (data.center[mark] !== NONE) extent.add(data.centerPoint(data.center[mark]));
    }
    const ofRows = extent.bounds();
    if (ofRows) return boundsOfBox([ofRows.getWest(), ofRows.getSouth(), ofRows.getEast(), ofRows.getNorth()]);
    return box ? boundsOfBox(box) : boundsOfLocale(data, locale, level);
  }

  #boundsOfState() {
    const { mark, locale, level } = this.state;
    if (mark !== NONE) return boundsOfRow(this.data, mark, level);
    const finding = this.data.findingWith(selected(this.state, "finding"));
    return finding ? this.#boundsOfFinding(finding) : boundsOfLocale(this.data, locale, level);
  }
}
