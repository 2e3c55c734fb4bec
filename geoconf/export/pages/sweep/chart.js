/** A small SVG chart with two axes. */

const MARGIN = { left: 58, right: 14, top: 10, bottom: 34 };

export function linear(low, high, label) {
  const span = high - low || 1;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const step = power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= 6);
  const ticks = [];
  for (let n = Math.ceil(low / step); n * step <= high + step / 1e6; n++)
    ticks.push(Number((n * step).toPrecision(12)));
  return { at: (value) => (value - low) / span, ticks, label };
}

/** Values under `low` are drawn at it, since a logarithm has no zero. */
export function logarithmic(low, high, label) {
  const ticks = [];
  for (let power = Math.ceil(Math.log10(low)); 10 ** power <= high; power++) ticks.push(10 ** power);
  return { at: (value) => Math.log(Math.max(value, low) / low) / Math.log(high / low), ticks, label };
}

export class Chart {
  constructor(svg, across, up, caption) {
    const { width, height } = svg.getBoundingClientRect();
    Object.assign(this, {
      svg,
      left: MARGIN.left,
      right: width - MARGIN.right,
      top: MARGIN.top,
      bottom: height - MARGIN.bottom,
    });
    this.x = (value) => this.left + across.at(value) * (this.right - this.left);
    this.y = (value) => this.bottom - up.at(value) * (this.bottom - this.top);
    svg.replaceChildren();
    for (const tick of up.ticks) {
      this.level(tick, "grid");
      this.add("text", { x: this.left - 6, y: this.y(tick) + 4, "text-anchor": "end" }, up.label(tick));
    }
    for (const tick of across.ticks) {
      this.add("text", { x: this.x(tick), y: this.bottom + 15, "text-anchor": "middle" }, across.label(tick));
    }
    this.add("text", { x: (this.left + this.right) / 2, y: height - 3, "text-anchor": "middle" }, caption);
  }

  add(tag, attributes, text = "") {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    this.svg.append(node);
  }

  level(value, kind) {
    this.add("path", { class: kind, d: `M${this.left} ${this.y(value)}H${this.right}` });
  }

  shade(from, to) {
    const box = { x: this.x(from), y: this.top, width: this.x(to) - this.x(from), height: this.bottom - this.top };
    this.add("rect", { class: "starved", ...box });
  }
}
