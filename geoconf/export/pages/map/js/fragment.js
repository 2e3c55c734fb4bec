/** The view, kept in the URL's fragment so that it survives a reload and can be sent on. */

export function saveFragment({ map, data, state }) {
  const { lat, lng } = map.getCenter();
  const parts = new URLSearchParams();
  if (state.level) parts.set("level", Number.parseFloat(data.levels[state.level]));
  if (state.locale) parts.set("locale", state.locale);
  if (state.hidden.size) parts.set("hide", [...state.hidden].join(" "));
  if (state.mark >= 0) parts.set("row", data.rowNo[state.mark]);
  else if (state.center >= 0) parts.set("circle", state.center);
  const view = `#view=${map.getZoom()}/${lat.toFixed(6)}/${lng.toFixed(6)}`;
  // A notebook shows the page in a frame that has no address to keep it in.
  if (location.protocol !== "about:") history.replaceState(null, "", parts.size ? `${view}&${parts}` : view);
}

/** The state that the fragment asks for, and its [zoom, lat, lon] if it has one. */
export function readFragment(data) {
  const parts = new URLSearchParams(location.hash.slice(1));
  const mark = data.rowNo?.indexOf(Number(parts.get("row"))) ?? -1;
  const circle = Number(parts.get("circle") ?? -1);
  const state = {
    level: Math.max(0, data.levels.indexOf(`${parts.get("level")}%`)),
    locale: data.groups.find((group) => group.locale === parts.get("locale"))?.locale ?? "",
    hidden: new Set(parts.get("hide")?.split(" ")),
    mark,
    center: mark >= 0 ? data.center[mark] : circle in data.centerX ? circle : -1,
  };
  const view = parts.get("view")?.split("/").map(Number);
  return [state, view?.length === 3 && view.every(Number.isFinite) ? view : null];
}
