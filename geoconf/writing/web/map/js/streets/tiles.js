/** The user's own street map. Where a tile is missing, the land under it shows. */

import { element } from "geoconf/dom.js";

// A page is not told why an image failed.
const MISSING =
  "Street tiles are missing here, so plain land stands in. The server cannot be reached, or has none for this place or zoom.";
const SILENT = "The street map's server does not answer, so plain land stands in.";
const PATIENCE_MS = 8000;

/** Adds the layer and returns it. It stays on when tiles fail, since another view may have them. */
export function addTiles(streets, { url, credit }) {
  const { map, pane } = streets;
  const attribution = element("span", {}, credit).innerHTML;
  const layer = L.tileLayer(url, { pane, attribution, maxNativeZoom: 19, maxZoom: 20 });
  const failed = new Set();
  let patience = null;

  // A request that hangs neither loads nor fails.
  function watchForSilence() {
    clearTimeout(patience);
    patience = setTimeout(() => layer.isLoading() && streets.say(SILENT), PATIENCE_MS);
  }

  function report() {
    if (layer.isLoading()) return;
    const isMissing = [...failed].some((tile) => overlap(tile, map.getContainer()));
    streets.say(isMissing ? MISSING : "");
  }

  layer.on("loading tileload", watchForSilence);
  layer.on("tileerror", ({ tile }) => failed.add(tile));
  layer.on("tileunload", ({ tile }) => failed.delete(tile));
  layer.on("load tileunload", report);
  layer.on("add", () => map.on("moveend", report));
  layer.on("remove", () => {
    clearTimeout(patience);
    map.off("moveend", report);
    layer.off("loading tileload", watchForSilence);
    layer.off("load tileunload", report);
  });
  return layer.addTo(map);
}

function overlap(one, other) {
  return boundsOf(one).overlaps(boundsOf(other));
}

function boundsOf(node) {
  const { left, top, right, bottom } = node.getBoundingClientRect();
  return L.bounds([left, top], [right, bottom]);
}
