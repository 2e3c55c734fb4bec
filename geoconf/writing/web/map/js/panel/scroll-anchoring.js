/** Holding the panel still while its parts change height. */

import { byId } from "geoconf/dom.js";

/** What was just clicked further down the panel must not slide from under the pointer. */
export function keepingFocusInPlace(change) {
  const focused = document.activeElement;
  const panel = byId("panel");
  const before = focused.getBoundingClientRect().top;
  change();
  if (panel.contains(focused) && focused !== byId("locale")) {
    panel.scrollTop += focused.getBoundingClientRect().top - before;
  }
}
