/** The street map's button. Nothing is requested until the reader presses it. */

import { byId, element } from "geoconf/dom.js";
import { addTiles } from "geoconf/map/js/streets/tiles.js";
import { addVectors } from "geoconf/map/js/streets/vectors.js";

// Over the land and a user's own tile layers, and under the marks.
const PANE = "streets";
const PANE_Z_INDEX = 250;

class Streets {
  button = element("button", { type: "button", id: "streets", ariaPressed: "false" }, "Street map");
  message = element("p", { id: "streets-message", role: "status" });
  #tiles = JSON.parse(byId("street-tiles").textContent);
  #layer = null;
  #loading = false;

  constructor(map) {
    this.map = map;
    this.pane = PANE;
    map.createPane(PANE).style.zIndex = PANE_Z_INDEX;
    this.button.onclick = () => this.#toggle();
  }

  say(text) {
    this.message.textContent = text;
  }

  /** Takes the street map away, which uncovers the land. */
  close(why) {
    this.#layer?.remove();
    this.#layer = null;
    this.button.ariaPressed = "false";
    this.say(why);
  }

  #toggle() {
    if (this.#loading) return;
    if (this.#layer) this.close("");
    else this.#open();
  }

  async #open() {
    this.#loading = true;
    this.say("Loading…");
    try {
      this.#layer = this.#tiles.url ? addTiles(this, this.#tiles) : await addVectors(this);
      this.button.ariaPressed = "true";
    } catch (error) {
      this.close(error.message);
    }
    this.#loading = false;
  }
}

export function addStreetsButton(map) {
  const { button, message } = new Streets(map);
  const container = element("div", { className: "streets" }, button, message);
  L.DomEvent.disableClickPropagation(container);
  const control = L.control({ position: "topright" });
  control.onAdd = () => container;
  control.addTo(map);
}
