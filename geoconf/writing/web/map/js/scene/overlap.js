/** Whether circles cross each other too often for their outlines to be told apart. */

const MOST_SAMPLED = 100;
const MOST_CROSSINGS = 12;

function cross(a, b) {
  const apart = Math.hypot(a.x - b.x, a.y - b.y);
  return apart > Math.abs(a.pixels - b.pixels) && apart < a.pixels + b.pixels;
}

/** Judged by the mean over an even sample of the discs. */
export function overlapHeavily(discs) {
  const step = Math.ceil(discs.length / MOST_SAMPLED);
  const sampled = discs.filter((_, at) => at % step === 0);
  let crossings = 0;
  for (const disc of sampled) crossings += discs.filter((other) => cross(disc, other)).length;
  return crossings > MOST_CROSSINGS * sampled.length;
}
