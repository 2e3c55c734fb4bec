/** The street map. Nothing is requested until the reader asks for it. */

import { element } from "../../format.js";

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

function fetched(path, digest) {
  return new Promise((onload, onerror) => {
    const checked = { integrity: `sha384-${digest}`, crossOrigin: "anonymous", onload, onerror };
    const tag = path.endsWith(".css")
      ? element("link", { ...checked, rel: "stylesheet", href: CDN + path })
      : element("script", { ...checked, src: CDN + path });
    document.head.append(tag);
  });
}

async function streetLayer(tiles) {
  if (tiles) return L.tileLayer(tiles, { maxNativeZoom: 19, maxZoom: 20 });
  if (!L.maplibreGL) for (const part of RENDERER) await fetched(...part);
  return L.maplibreGL({ style: STREET_STYLE, attributionControl: { customAttribution: STREET_CREDIT } });
}

function firstPicture(layer) {
  return new Promise((resolve, reject) => {
    setTimeout(reject, PATIENCE_MS);
    // Leaflet's `load` comes after every tile has arrived or failed.
    if (layer.getMaplibreMap) layer.getMaplibreMap().once("load", resolve).on("error", reject);
    else layer.once("tileload", resolve).once("load", reject);
  });
}

export function addStreetsButton(app) {
  const button = element("button", { type: "button", id: "streets", ariaPressed: "false" }, "Street map");
  const message = element("p", { id: "streets-message", role: "status" });
  let layer = null;
  let busy = false;
  const settle = (on, text) => {
    busy = false;
    message.textContent = text;
    button.ariaPressed = String(on);
    app.change({ streets: on });
    if (!on) layer?.remove();
  };
  button.onclick = async () => {
    if (busy) return;
    if (app.state.streets) return settle(false, "");
    busy = true;
    message.textContent = "Loading…";
    try {
      layer = await streetLayer(app.data.tiles);
      await firstPicture(layer.addTo(app.map));
      settle(true, "");
    } catch {
      settle(false, "The street map could not load. It needs a network connection; the rest works without one.");
    }
  };
  const control = L.control({ position: "topright" });
  control.onAdd = () => element("div", { className: "streets" }, button, message);
  L.DomEvent.disableClickPropagation(control.addTo(app.map).getContainer());
}
