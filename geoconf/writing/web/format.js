/** Figures as units.py writes them. */

/** Python rounds a float's exact value, and a tie to the even digit. Given all the digits, so does `Intl`. */
function writer(options) {
  const format = new Intl.NumberFormat("en-US", { ...options, roundingMode: "halfEven" });
  return (number) => format.format(number.toFixed(60));
}

const whole = writer({ maximumFractionDigits: 0 });
const oneDecimal = writer({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
const twoDecimals = writer({ maximumFractionDigits: 2 });
const threeFigures = writer({ maximumSignificantDigits: 3 });

export function count(number) {
  return number.toLocaleString("en-US");
}

export function rowsText(number) {
  return number === 1 ? "1 row" : `${count(number)} rows`;
}

/** Three significant figures, or whole kilometres. */
export function distanceText(metres) {
  if (!Number.isFinite(metres)) return "∞";
  if (metres < 999.5) {
    const toCentimetres = Number(twoDecimals(metres));
    return `${threeFigures(Math.min(toCentimetres, 999))} m`;
  }
  if (metres < 999500) return `${threeFigures(metres / 1000)} km`;
  return `${whole(metres / 1000)} km`;
}

/** One decimal, but never a round 0% or 100% that is not one. */
export function shareText(share) {
  if (share === null) return "–";
  if (share === 0 || share === 1) return `${100 * share}%`;
  const inside = Math.min(Math.max(share, 0.001), 0.999);
  return `${oneDecimal(100 * inside)}%`;
}

export function areaText(squareMetres) {
  if (squareMetres < 99950) return `${threeFigures(squareMetres)} m²`;
  return `${threeFigures(squareMetres / 1e6)} km²`;
}

// A float of four bytes holds no more.
const MOST_FIGURES = 6;

/** A writer of distances with as many figures as tell these two apart, or null if none does. */
export function writerTellingApart(a, b) {
  if (distanceText(a) !== distanceText(b)) return distanceText;
  const [unit, size] = Math.max(a, b) < 1000 ? ["m", 1] : ["km", 1000];
  for (let figures = 4; figures <= MOST_FIGURES; figures++) {
    const digits = writer({ minimumSignificantDigits: figures, maximumSignificantDigits: figures });
    const write = (metres) => `${digits(metres / size)} ${unit}`;
    if (write(a) !== write(b)) return write;
  }
  return null;
}
