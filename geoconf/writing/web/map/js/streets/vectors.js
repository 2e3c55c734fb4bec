/** The default street map: OpenFreeMap, drawn by MapLibre. */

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
const NO_WEBGL = "The street map could not load: it needs WebGL, which this browser lacks or has turned off.";
const UNREACHABLE = "The street map could not load: its servers cannot be reached. The rest works without a network.";
const STOPPED = "Part of the street map failed to load, so plain land is back. Press the button to try again.";

/** Adds the layer, and returns it once it has drawn. An error's message is for the reader. */
export async function addVectors(streets) {
  if (!hasWebGL()) throw new Error(NO_WEBGL);
  let layer = null;
  try {
    await loadRenderer();
    const attributionControl = { customAttribution: STREET_CREDIT };
    layer = L.maplibreGL({ style: STREET_STYLE, pane: streets.pane, attributionControl });
    await firstPicture(layer.addTo(streets.map));
  } catch {
    layer?.remove();
    throw new Error(UNREACHABLE);
  }
  // The style's background would hide the land where a tile is missing, so all of it goes.
  const failure = layer.getMaplibreMap().once("error");
  failure.then(() => streets.close(STOPPED));
  streets.say("");
  return layer;
}

function hasWebGL() {
  const canvas = element("canvas");
  return Boolean(canvas.getContext("webgl2") ?? canvas.getContext("webgl"));
}

async function loadRenderer() {
  if (L.maplibreGL) return;
  for (const [path, digest] of RENDERER) await fetched(path, digest);
}

function tagFor(path) {
  if (path.endsWith(".css")) return element("link", { rel: "stylesheet", href: CDN + path });
  return element("script", { src: CDN + path });
}

function fetched(path, digest) {
  return new Promise((resolve, reject) => {
    setTimeout(reject, PATIENCE_MS);
    const tag = tagFor(path);
    tag.integrity = `sha384-${digest}`;
    tag.crossOrigin = "anonymous";
    tag.onload = resolve;
    tag.onerror = reject;
    document.head.append(tag);
  });
}

function firstPicture(layer) {
  return new Promise((resolve, reject) => {
    setTimeout(reject, PATIENCE_MS);
    layer.getMaplibreMap().once("load", resolve).on("error", reject);
  });
}
