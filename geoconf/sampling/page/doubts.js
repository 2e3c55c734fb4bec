/**
 * Whether a new label looks like a slip. A heuristic, tried in test_labelling_page.py.
 *
 * It goes by the labels placed so far: with few rows, even the extent of a locale's pins would give them away.
 */

import { isOnEarth } from "geoconf/labelling/coordinates.js";
import { arcBetween } from "geoconf/map/js/geo/sphere.js";

const EARTH_RADIUS_KM = 6371;
const NEVER_FAR_KM = 25;
// One or two labels say little of how large a locale is.
const FEW_LABELS = 3;
const NEVER_FAR_FROM_FEW_KM = 1000;
const FAR_IN_SPREADS = 3;

function distancesKm(point, others) {
  return others.map((other) => EARTH_RADIUS_KM * arcBetween(point, other));
}

/** Whether the nearest label is several times as far away as the rest typically are from that one. */
function isFar(point, others) {
  const distances = distancesKm(point, others);
  const gap = Math.min(...distances);
  const fromNearest = distancesKm(others[distances.indexOf(gap)], others).sort((a, b) => a - b);
  const spread = fromNearest[Math.floor(others.length / 2)];
  const least = others.length < FEW_LABELS ? NEVER_FAR_FROM_FEW_KM : NEVER_FAR_KM;
  return gap > Math.max(least, FAR_IN_SPREADS * spread);
}

/** Returns a question for the labeller as `text`, and the `swapped` point if that may be meant; or else null. */
export function doubtOf(point, others, isOnLand) {
  const swapped = [point[1], point[0]];
  if (!others.length) {
    const fitsSwapped = isOnEarth(swapped) && !isOnLand(point) && isOnLand(swapped);
    return fitsSwapped ? { text: "This seems to be at sea. Are latitude and longitude swapped?", swapped } : null;
  }
  if (!isFar(point, others)) return null;
  const gap = Math.round(Math.min(...distancesKm(point, others))).toLocaleString("en");
  if (others.length === 1) {
    return { text: `This and the other label in its locale are ${gap} km apart. Either may have its axes swapped.` };
  }
  const far = `This is ${gap} km from the nearest label in its locale.`;
  if (!isOnEarth(swapped) || isFar(swapped, others)) return { text: `${far} Is it the right place?` };
  return { text: `${far} Are latitude and longitude swapped?`, swapped };
}
