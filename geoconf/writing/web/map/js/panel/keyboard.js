/** Short ways for the keyboard: the skip buttons, the way to the notes, "/" for the search, and back from a closed card. */

import { byId } from "geoconf/dom.js";

export function wireKeys(app) {
  const skips = byId("skips");
  skips.hidden = false;
  skips.onclick = ({ target }) => focusOn(byId(target.value));
  window.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches(":read-write");
    if (event.key !== "/" || isTyping) return;
    event.preventDefault();
    byId("search")?.focus();
  });
  returnFromCard(app);
  leadToNotes();
}

function leadToNotes() {
  const link = byId("to-notes");
  if (!link) return;
  link.hidden = false;
  link.onclick = () => {
    byId("notes").open = true;
    focusOn(byId("notes"));
  };
}

function focusOn(part) {
  if (!part) return;
  if (!part.hasAttribute("tabindex")) part.tabIndex = -1;
  part.focus();
}

/** When the card closes, the focus goes back to where it came from. */
function returnFromCard(app) {
  const card = byId("card");
  let opener = null;
  card.addEventListener("focusin", ({ relatedTarget }) => {
    if (relatedTarget && !card.contains(relatedTarget)) opener = relatedTarget;
  });
  app.onChange(() => {
    if (!card.hidden) return;
    // The card hands the focus to the map.
    if (document.activeElement === app.map.getContainer()) opener?.focus();
    opener = null;
  });
}
