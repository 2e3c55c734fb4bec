/** Figures as the command line writes them. */

export const count = (n) => n.toLocaleString("en-US");

export const rowsText = (n) => `${count(n)} ${n === 1 ? "row" : "rows"}`;

export function distanceText(metres) {
  if (metres === null || !Number.isFinite(metres)) return "∞";
  if (metres < 999.5) return `${Number(Number(metres.toFixed(2)).toPrecision(3))} m`;
  const km = metres / 1000;
  return `${km < 999.5 ? Number(km.toPrecision(3)) : count(Math.round(km))} km`;
}

/** An element whose strings become text nodes, so users' text is never markup. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child !== null));
  return node;
}

export const byId = (id) => document.getElementById(id);
