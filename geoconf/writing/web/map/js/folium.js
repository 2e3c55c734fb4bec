/** The view that a user gave the map through Folium, as with `fit_bounds`. */

// Where Folium puts a map that has no location.
const UNSET_CENTER = [0, 0];
const UNSET_ZOOM = 1;
// Leaflet rounds the centre to a pixel each time the map is resized.
const ROUNDING_PIXELS = 3;

/** Starts the app on that view, if there is one, unless the URL asks for another. */
export function startOnUsersView(app) {
  const { map } = app;
  const center = map.getCenter();
  const zoom = map.getZoom();
  const offset = map.project(center).distanceTo(map.project(UNSET_CENTER));
  const isUnset = zoom === UNSET_ZOOM && offset < ROUNDING_PIXELS;
  const isWanted = !isUnset && !location.hash;
  app.start();
  if (isWanted) map.setView(center, zoom, { animate: false });
  // page.py holds animation back until now, so that the user's view has been reached.
  map.options.zoomAnimationThreshold = L.Map.prototype.options.zoomAnimationThreshold;
}
