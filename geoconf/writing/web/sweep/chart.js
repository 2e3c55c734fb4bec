/** A small SVG chart with two axes. */

import { clamp } from "geoconf/numbers.js";

const MARGIN = { left: 68, right: 14, top: 10, bottom: 34 };
const BETWEEN_LABELS = 8;

/** The least n for which every nth of these boxes stands clear of the next. */
function strideFor(boxes) {
  let stride = 1;
  const touchesNext = (box, at) => box.x + box.width + BETWEEN_LABELS > boxes[at + stride]?.x;
  while (boxes.some(touchesNext)) stride++;
  return stride;
}

export class Chart {
  constructor(svg, across, up, caption) {
    const { width, height } = svg.getBoundingClientRect();
    this.svg = svg;
    this.width = width;
    this.across = across;
    this.up = up;
    this.left = MARGIN.left;
    this.right = width - MARGIN.right;
    this.top = MARGIN.top;
    this.bottom = height - MARGIN.bottom;
    svg.replaceChildren();
    this.#drawTicks();
    this.text(caption, (this.left + this.right) / 2, height - 3, "middle");
  }

  #drawTicks() {
    for (const tick of this.up.ticks) {
      this.level(tick, "grid");
      this.text(this.up.label(tick), this.left - 6, this.y(tick) + 4, "end");
    }
    const labels = this.across.ticks.map((tick) => this.#labelAcross(tick));
    const stride = strideFor(labels.map((label) => label.getBBox()));
    for (const [at, label] of labels.entries()) {
      if (at % stride) label.remove();
      else this.add("path", { class: "tick", d: `M${this.x(this.across.ticks[at])} ${this.bottom}v4` });
    }
  }

  /** Under its tick, or as near as the chart's edges allow. */
  #labelAcross(tick) {
    const label = this.text(this.across.label(tick), 0, this.bottom + 15, "middle");
    const half = label.getBBox().width / 2;
    label.setAttribute("x", clamp(this.x(tick), half, this.width - half));
    return label;
  }

  x(value) {
    return this.left + this.across.at(value) * (this.right - this.left);
  }

  y(value) {
    return this.bottom - this.up.at(value) * (this.bottom - this.top);
  }

  add(tag, attributes) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    this.svg.append(node);
    return node;
  }

  text(text, x, y, anchor) {
    const node = this.add("text", { x, y, "text-anchor": anchor });
    node.textContent = text;
    return node;
  }

  /** A horizontal line at a value, between two pixels. */
  level(value, kind, left = this.left, right = this.right) {
    this.add("path", { class: kind, d: `M${left} ${this.y(value)}H${right}` });
  }

  /** Greys the chart between two values. */
  shade(from, to) {
    const x = this.x(from);
    const width = this.x(to) - x;
    this.add("rect", { class: "starved", x, y: this.top, width, height: this.bottom - this.top });
  }
}
