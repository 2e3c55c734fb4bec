/** The switch that leaves only the rows whose zone is doubtful. */

import { byId } from "geoconf/dom.js";
import { count } from "geoconf/format.js";

export function wireDoubtful(app) {
  if (!app.data.zones) return;
  const box = byId("doubtful");
  box.onchange = () => app.change({ onlyDoubtful: box.checked });
  app.onDraw(() => {
    box.checked = app.state.onlyDoubtful;
    byId("doubtful-count").textContent = count(app.scene.doubtful);
  });
}
