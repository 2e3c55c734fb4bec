/** Starts the map page: loads the data, and connects the controls to the app. */

import "geoconf/map/js/polyfills.js";
import { App } from "geoconf/map/js/app.js";
import { loadData } from "geoconf/map/js/data.js";
import { startOnUsersView } from "geoconf/map/js/folium.js";
import { wireCard } from "geoconf/map/js/panel/card.js";
import { wireDoubtful, wireFilters, wireStatusMenu } from "geoconf/map/js/panel/filters.js";
import { wireFindings } from "geoconf/map/js/panel/findings.js";
import { wireInView } from "geoconf/map/js/panel/in-view.js";
import { wireKeys } from "geoconf/map/js/panel/keyboard.js";
import { wireLegend } from "geoconf/map/js/panel/legend.js";
import { wireLocaleRadii } from "geoconf/map/js/panel/locale-radii.js";
import { RowList } from "geoconf/map/js/panel/row-list.js";
import { wireRowsWithoutPoint } from "geoconf/map/js/panel/rows-without-point.js";
import { wireSearch } from "geoconf/map/js/panel/search.js";
import { wirePicking } from "geoconf/map/js/picking.js";
import { addStreetsButton } from "geoconf/map/js/streets/button.js";

function prepare(map) {
  // Folium's own tag forbids zooming the page, which readers with poor sight need.
  document.querySelector('meta[name="viewport"]').content = "width=device-width, initial-scale=1";
  map.invalidateSize({ animate: false });
  map.getContainer().ariaLabel = "Map. Arrow keys pan, plus and minus zoom, Enter opens what is in the middle.";
  map.attributionControl.setPrefix("geoconf · Leaflet");
  map.attributionControl.addAttribution("Land: Natural Earth");
  L.control.scale({ imperial: false }).addTo(map);
}

async function start(map) {
  prepare(map);
  const app = new App(map, await loadData());
  wireFilters(app);
  wireLegend(app);
  wireInView(app);
  wireLocaleRadii(app);
  wireDoubtful(app);
  if (!app.data.aggregated) {
    wireSearch(app, new RowList(app));
    wireStatusMenu(app);
  }
  wireFindings(app);
  wireRowsWithoutPoint(app);
  wireCard(app);
  wireKeys(app);
  wirePicking(app);
  addStreetsButton(map);
  startOnUsersView(app);
  document.documentElement.dataset.ready = "true";
}

// Modules run after Folium's script, which makes the map under the name that page.py gives it.
if (document.body.classList.contains("live")) await start(window.map_geoconf);
