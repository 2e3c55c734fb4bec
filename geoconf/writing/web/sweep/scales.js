/** Axes: `at` gives a value's share of the way along, and `label` writes each of the `ticks`. */

const MOST_STEPS = 6;
const FEWEST_TICKS = 3;
// Enough to tell ticks apart, and too few to show floating-point error.
const DIGITS = 14;
const SHORT_DIGITS = 3;

function rounded(value, digits = DIGITS) {
  return Number(value.toPrecision(digits));
}

export function linear(low, high, label, leastStep = 0) {
  if (low === high) return { at: () => 0, ticks: [low], label };
  const span = high - low;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const steps = [1, 2, 5, 10].map((factor) => factor * power);
  const finest = steps.find((size) => span / size <= MOST_STEPS);
  const step = Math.max(finest, leastStep);
  const first = Math.ceil(low / step);
  // The allowance absorbs floating-point error.
  const last = Math.floor(high / step + 1e-6);
  // Adding to `first` also turns −0 into 0.
  const ticks = Array.from({ length: last - first + 1 }, (_, n) => rounded((first + n) * step));
  return { at: (value) => (value - low) / span, ticks, label };
}

/** Values under `low` are drawn at it, since a logarithm has no zero. */
export function logarithmic(low, high, label) {
  const powers = multiplesOfPowers([1], low, high);
  const ticks = powers.length < FEWEST_TICKS ? multiplesOfPowers([1, 2, 5], low, high) : powers;
  const span = Math.log(high / low);
  const at = (value) => Math.log(Math.max(value, low) / low) / span;
  return { at, ticks, label };
}

function multiplesOfPowers(factors, low, high) {
  const multiples = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); power++) {
    for (const factor of factors) multiples.push(rounded(factor * 10 ** power));
  }
  return multiples.filter((multiple) => low <= multiple && multiple <= high);
}

/** A tick of any size, with all its digits: 2e-7, 0.0004, 2020, 250K or 1,700,000,020. */
export function numberText(value) {
  const size = Math.abs(value);
  const isExtreme = size >= 1e15 || (size > 0 && size < 1e-4);
  if (isExtreme) return value.toExponential();
  const isShort = size >= 1e4 && value === rounded(value, SHORT_DIGITS);
  const notation = isShort ? "compact" : "standard";
  return value.toLocaleString("en-US", { notation, useGrouping: "min2", maximumSignificantDigits: DIGITS });
}
