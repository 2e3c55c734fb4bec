/** CSV text that a spreadsheet will not run, with the guard of formats/spreadsheet.py. */

const FORMULA = /^'*(?:\s*[=+\-@]|[\t\r])/;
const NUMBER = /^[-+]?\d+(?:[.,]\d+)?$/;
// Without it, Excel misreads accents.
const BYTE_ORDER_MARK = "\ufeff";

function cellOf(value) {
  if (typeof value === "number") return Number.isNaN(value) ? "" : String(value);
  const text = value ?? "";
  const guarded = FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

export function headerOf(names) {
  return BYTE_ORDER_MARK + lineOf(names);
}

export function lineOf(values) {
  return `${values.map(cellOf).join(",")}\n`;
}

/** A cell's text without the apostrophe that guarded it. */
export function unguarded(text) {
  return FORMULA.test(text) ? text.replace(/^'/, "") : text;
}
