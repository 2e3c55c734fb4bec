/** The page's state, and everything that changes it. */

import { byId } from "../../format.js";
import { CanvasView } from "./canvas.js";
import { showCard } from "./card.js";
import { loadData } from "./data.js";
import { readFragment, saveFragment } from "./fragment.js";
import { arcBetween, boundsOf, easternEdge } from "./geo.js";
import { showCounts, showFilters, wirePanel } from "./panel.js";
import { addStreetsButton } from "./streets.js";
import { donutRadius } from "./symbols.js";

const TOUCH_PIXELS = 10;

class App {
  constructor(map, data) {
    Object.assign(this, { map, data, state: { ...readFragment(data)[0], streets: false } });
    this.view = new CanvasView(map, data, this.state);
  }

  draw() {
    showCounts(this, this.view.draw());
    saveFragment(this);
  }

  /** Any move comes first, without drawing, so that one change paints once. */
  change(changes, move = () => {}) {
    Object.assign(this.state, changes);
    showFilters(this);
    showCard(this);
    this.moving = true;
    move();
    this.moving = false;
    this.draw();
  }

  restore() {
    const [state, view] = readFragment(this.data);
    this.change(state, () => {
      if (view) this.map.setView(view.slice(1), view[0], { animate: false });
      else this.fit(state.mark >= 0 ? this.boundsOfRow(state.mark) : this.boundsOfLocale(state.locale));
    });
  }

  fit(bounds) {
    const card = byId("card");
    const beside = !card.hidden && this.map.getSize().x > 760 ? card.offsetWidth : 0;
    const padding = { paddingTopLeft: [18 + beside, 18], paddingBottomRight: [beside ? 130 : 18, 18] };
    if (bounds) this.map.fitBounds(bounds, { ...padding, maxZoom: 18, animate: false });
  }

  /** Adds the edges of a centre's circles to bounds in the making. */
  reachOf(center, add) {
    const metres = this.data.radius(center, this.state.level) ?? 2000;
    for (const [lat, lon] of this.data.pointsOf(center)) {
      for (const [reached, east] of easternEdge(this.data.earth, lat, metres, 4)) {
        for (const side of [-1, 1]) add(reached, ((lon + side * east + 540) % 360) - 180);
      }
    }
  }

  boundsOfRow(mark) {
    const { data } = this;
    const position = data.position(mark);
    if (!position) return null;
    if (data.center[mark] < 0) return L.latLng(position).toBounds(6000);
    return boundsOf((add) => {
      add(...position);
      this.reachOf(data.center[mark], add);
    });
  }

  boundsOfLocale(locale) {
    const { data } = this;
    const wanted = data.groups.map((group) => !locale || group.locale === locale);
    return boundsOf((add) => {
      for (let mark = 0; mark < data.size; mark++) {
        const position = wanted[data.group[mark]] && data.position(mark);
        if (position) add(position[0], position[1]);
      }
      const centers = [];
      for (let center = 0; center < data.centerX.length && centers.length <= 20; center++) {
        if (wanted[data.centerGroup[center]]) centers.push(center);
      }
      if (centers.length <= 20) for (const center of centers) this.reachOf(center, add);
    });
  }

  goToLocale(locale, box) {
    const around = ([west, south, east, north]) =>
      L.latLngBounds([south, west], [north, east]).extend(
        L.latLng((south + north) / 2, (west + east) / 2).toBounds(3000),
      );
    this.change({ locale, mark: -1, center: -1 }, () => this.fit(box ? around(box) : this.boundsOfLocale(locale)));
  }

  openRow(mark, travel) {
    const { data, state } = this;
    state.hidden.delete(data.categories[data.categoriesAt(state.level)[mark]]);
    const locale = data.groups[data.group[mark]].locale === state.locale ? state.locale : "";
    this.change({ mark, center: data.center[mark], locale }, () => travel && this.fit(this.boundsOfRow(mark)));
  }

  openCircle(center) {
    this.change({ mark: -1, center });
  }

  /** A click opens the nearest mark, else a pin, else the circle whose centre is nearest. */
  pick(point) {
    const { data, map } = this;
    const { frame, marks, donuts, pins, circles } = this.view.scene;
    const gap = (x, y) => Math.hypot(x - point.x, y - point.y);
    const least = (items, measure, limit) =>
      items.reduce((best, item) => (measure(item) <= (best === null ? limit : measure(best)) ? item : best), null);

    const donut = least(donuts, ({ x, y, total }) => gap(x, y) - donutRadius(total), 3);
    if (donut) {
      const center = data.center[donut.mark];
      if (donut.total === 1 && !data.aggregated) return this.openRow(donut.mark, false);
      if ((!donut.mixed || frame.zoom >= map.getMaxZoom()) && center >= 0 && data.stacked)
        return this.openCircle(center);
      return map.setZoomAround(L.point(donut.x, donut.y), frame.zoom + 2);
    }
    const markGap = (mark) => gap(frame.x(data.x[mark]), frame.y(data.y[mark]));
    const mark = least(marks, markGap, TOUCH_PIXELS);
    const pin = least(pins, ({ x, y }) => gap(x, y), mark === null ? TOUCH_PIXELS : markGap(mark) - 2);
    if (pin) return this.openCircle(pin.center);
    if (mark !== null) return this.openRow(mark, false);
    const { lat, lng } = map.containerPointToLatLng(point);
    const away = ({ center }) => arcBetween(data.nearestCandidate(center, [lat, lng]), [lat, lng]) * data.earth.radius;
    const holding = circles.filter((circle) => away(circle) <= circle.metres);
    return this.openCircle(least(holding, away, Infinity)?.center ?? -1);
  }
}

export async function start(map) {
  document.body.classList.add("live");
  // Folium's own tag forbids zooming the page, which readers with poor sight need.
  document.querySelector('meta[name="viewport"]').content = "width=device-width, initial-scale=1";
  map.invalidateSize({ animate: false });
  map.getContainer().ariaLabel = "Map. Arrow keys pan, plus and minus zoom, Enter opens what is in the middle.";
  map.attributionControl.setPrefix("geoconf · Leaflet").addAttribution("Land: Natural Earth");
  L.control.scale({ imperial: false }).addTo(map);

  const app = new App(map, await loadData());
  wirePanel(app);
  addStreetsButton(app);
  app.restore();
  map.on("moveend", () => app.moving || app.draw());
  map.on("click", ({ containerPoint }) => app.pick(containerPoint));
  map.on("keydown", ({ originalEvent: { key, target } }) => {
    if (key === "Enter" && target === map.getContainer()) app.pick(map.getSize().divideBy(2));
  });
  window.addEventListener("keydown", ({ key }) => key === "Escape" && app.openCircle(-1));
  window.addEventListener("hashchange", () => app.restore());
  document.documentElement.dataset.ready = "true";
}
