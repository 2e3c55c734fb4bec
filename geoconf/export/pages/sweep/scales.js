/** Axes: `at` gives a value's share of the way along, and `label` writes each of the `ticks`. */

const MOST_STEPS = 6;

export function linear(low, high, label) {
  const span = high - low || 1;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const steps = [1, 2, 5, 10].map((factor) => factor * power);
  const step = steps.find((size) => span / size <= MOST_STEPS);
  // The allowance and the rounding absorb floating-point error.
  const last = Math.floor(high / step + 1e-6);
  const ticks = [];
  for (let n = Math.ceil(low / step); n <= last; n++) ticks.push(Number((n * step).toPrecision(12)));
  return { at: (value) => (value - low) / span, ticks, label };
}

/** Values under `low` are drawn at it, since a logarithm has no zero. */
export function logarithmic(low, high, label) {
  const ticks = [];
  for (let power = Math.ceil(Math.log10(low)); 10 ** power <= high; power++) ticks.push(10 ** power);
  const span = Math.log(high / low);
  const at = (value) => Math.log(Math.max(value, low) / low) / span;
  return { at, ticks, label };
}
