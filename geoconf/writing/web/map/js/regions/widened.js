/** A circle that is widened by its row's allowance, where a second geocoder disagrees. */

import Circle from "geoconf/map/js/regions/circle.js";

export default class Widened extends Circle {
  reach(center, level) {
    const threshold = super.reach(center, level);
    return threshold === null ? null : threshold + this.data.centerAllowance[center];
  }
}
