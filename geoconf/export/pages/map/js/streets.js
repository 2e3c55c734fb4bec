/** The street map. Nothing is requested until the reader asks for it. */

import { element } from "geoconf/dom.js";

// OpenFreeMap needs neither a key nor a Referer, which file:// pages never send. It is vector-only.
const STREET_STYLE = "https://tiles.openfreemap.org/styles/positron";
const STREET_CREDIT =
  '<a href="https://openfreemap.org">OpenFreeMap</a> © OpenMapTiles © <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a>';
const CDN = "https://cdn.jsdelivr.net/npm/";
const RENDERER = [
  ["maplibre-gl@5.24.2/dist/maplibre-gl.css", "uTttxo/aOKbdE5RlD/SPzSDoDmNvGlUYPjONi2MN/b7c9HPSvW07OIuyP7uL6jxK"],
  ["maplibre-gl@5.24.2/dist/maplibre-gl.js", "X6kbdejl82fAIaiA17OIV7LfhWyT6rQvwuUjE6h1+vcrMM+DMjVkzy6lgHDrNksF"],
  [
    "@maplibre/maplibre-gl-leaflet@0.1.4/leaflet-maplibre-gl.js",
    "tXYNKOHx4T02jMP7YYCtBxPIv1B5gaA5mcVPBzqMp6d7VzWzxJgI2aWF/nJLrQdS",
  ],
];
const PATIENCE_MS = 20000;
const FAILED = "The street map could not load. It needs a network connection; the rest works without one.";

function tagFor(path) {
  if (path.endsWith(".css")) return element("link", { rel: "stylesheet", href: CDN + path });
  return element("script", { src: CDN + path });
}

function fetched(path, digest) {
  return new Promise((resolve, reject) => {
    const tag = tagFor(path);
    tag.integrity = `sha384-${digest}`;
    tag.crossOrigin = "anonymous";
    tag.onload = resolve;
    tag.onerror = reject;
    document.head.append(tag);
  });
}

async function streetLayer(tiles) {
  if (tiles) return L.tileLayer(tiles, { maxNativeZoom: 19, maxZoom: 20 });
  if (!L.maplibreGL) {
    for (const [path, digest] of RENDERER) await fetched(path, digest);
  }
  return L.maplibreGL({ style: STREET_STYLE, attributionControl: { customAttribution: STREET_CREDIT } });
}

function firstPicture(layer) {
  return new Promise((resolve, reject) => {
    setTimeout(reject, PATIENCE_MS);
    if (layer.getMaplibreMap) {
      layer.getMaplibreMap().once("load", resolve).on("error", reject);
    } else {
      // Leaflet's `load` comes after every tile has arrived or failed.
      layer.once("tileload", resolve).once("load", reject);
    }
  });
}

class Streets {
  button = element("button", { type: "button", id: "streets", ariaPressed: "false" }, "Street map");
  message = element("p", { id: "streets-message", role: "status" });
  #layer = null;
  #loading = false;

  constructor(app) {
    this.app = app;
    this.button.onclick = () => this.#toggle();
  }

  #toggle() {
    if (this.#loading) return;
    if (this.app.state.streets) this.#settle(false, "");
    else this.#load();
  }

  async #load() {
    this.#loading = true;
    this.message.textContent = "Loading…";
    try {
      this.#layer = await streetLayer(this.app.data.tiles);
      await firstPicture(this.#layer.addTo(this.app.map));
      this.#settle(true, "");
    } catch {
      this.#settle(false, FAILED);
    }
  }

  #settle(streets, message) {
    this.#loading = false;
    this.message.textContent = message;
    this.button.ariaPressed = String(streets);
    this.app.change({ streets });
    if (!streets) this.#layer?.remove();
  }
}

export function addStreetsButton(app) {
  const { button, message } = new Streets(app);
  const container = element("div", { className: "streets" }, button, message);
  L.DomEvent.disableClickPropagation(container);
  const control = L.control({ position: "topright" });
  control.onAdd = () => container;
  control.addTo(app.map);
}
