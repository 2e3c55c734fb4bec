/** The map on which a point is picked. It opens on the whole world, and requests nothing until a button is pressed. */

import { button, byId, element } from "geoconf/dom.js";
import { mercatorX, mercatorY } from "geoconf/map/js/geo/mercator.js";
import { CanvasOverlay } from "geoconf/map/js/paint/canvas-overlay.js";
import { landPath, paintLand } from "geoconf/map/js/paint/land.js";
import { Frame } from "geoconf/map/js/scene/frame.js";
import { addTiles } from "geoconf/map/js/streets/tiles.js";
import { addVectors } from "geoconf/map/js/streets/vectors.js";

const UNDER_TILES = 150;
// From here on a pixel is under 5 m. A click from further out would add its own error to the geocoder's.
const PICKING_ZOOM = 15;
const ZOOMS_A_CLICK = 3;
const STREET_ZOOM = 17;
const COUNTRY_ZOOM = 5;
const AT_ONCE = { animate: false };

export function hostOf(template) {
  return template.split("/")[2] || template;
}

export async function unpackLand(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return landPath(await new Response(stream).json());
}

/** A button for each basemap. It plays the part of `streets` for the modules of the audit's map. */
class Basemaps {
  pane = "tilePane";
  layer = null;
  #loading = false;

  constructor(map, tiles) {
    this.map = map;
    const hosts = tiles.length ? tiles.map(({ url }) => hostOf(url)) : ["OpenFreeMap (with code from jsDelivr)"];
    this.offer = `Switch on a map to see the ground. Then ${[...new Set(hosts)].join(" or ")} sees where you look.`;
    this.buttons = (tiles.length ? tiles : [null]).map((source, at) => {
      const name = tiles.length > 1 ? `Map ${at + 1}` : source ? "Map" : "Street map";
      const key = element("kbd", { ariaHidden: "true" }, at + 1);
      const node = button("", () => this.#toggle(node, source), `${name} `, key);
      node.ariaKeyShortcuts = at + 1;
      return node;
    });
    byId("basemap-buttons").append(...this.buttons);
    this.close(this.offer);
  }

  say(text) {
    byId("basemap-message").textContent = text;
  }

  close(why) {
    this.layer?.remove();
    this.layer = null;
    for (const node of this.buttons) node.ariaPressed = "false";
    this.say(why);
  }

  async #toggle(node, source) {
    if (this.#loading) return;
    const wasOn = node.ariaPressed === "true";
    this.close(wasOn ? this.offer : "Loading…");
    if (wasOn) return;
    this.#loading = true;
    try {
      this.layer = source ? addTiles(this, source) : await addVectors(this);
      node.ariaPressed = "true";
    } catch (error) {
      this.close(error.message);
    }
    this.#loading = false;
  }
}

export class PickingMap {
  #pen = element("canvas").getContext("2d");

  /** `onPick` gets a [lat, lon]; `onZoom` is called when a click was from too far out to be one. */
  constructor(land, tiles, onPick, onZoom) {
    this.land = land;
    this.map = L.map("map", { center: [20, 0], zoom: 2, minZoom: 1, maxZoom: 20, doubleClickZoom: false });
    this.basemaps = new Basemaps(this.map, tiles);
    this.marker = L.marker([0, 0], { interactive: false, keyboard: false });
    L.control.scale({ imperial: false }).addTo(this.map);
    this.#keepLandPainted();
    this.map.on("click", ({ latlng }) => {
      const zoom = this.map.getZoom();
      const { lat, lng } = latlng.wrap();
      if (zoom >= PICKING_ZOOM) return onPick([lat, lng]);
      this.map.setView([lat, lng], zoom + ZOOMS_A_CLICK, AT_ONCE);
      onZoom();
    });
  }

  #keepLandPainted() {
    const overlay = new CanvasOverlay(this.map, "land", UNDER_TILES);
    const colour = getComputedStyle(document.body).getPropertyValue("--land");
    const paint = () => {
      const frame = new Frame(this.map);
      paintLand(overlay.blank(frame), frame, this.land, colour);
    };
    this.map.on("moveend", paint);
    paint();
  }

  isOnLand([lat, lon]) {
    // The path is in the unit square, where a canvas would round a country away.
    const scale = 2 ** 16;
    this.#pen.setTransform(scale, 0, 0, scale, 0, 0);
    return this.#pen.isPointInPath(this.land, mercatorX(lon) * scale, mercatorY(lat) * scale, "evenodd");
  }

  pickMiddle() {
    this.map.fire("click", { latlng: this.map.getCenter() });
  }

  mark(point) {
    if (point) this.marker.setLatLng(point).addTo(this.map);
    else this.marker.remove();
  }

  /** Without a basemap, only the coast can show that a point is in the right country. */
  goTo(point) {
    this.map.setView(point, this.basemaps.layer ? STREET_ZOOM : COUNTRY_ZOOM, AT_ONCE);
  }

  focus() {
    this.map.getContainer().focus({ preventScroll: true });
  }
}
