/** A small SVG chart with two axes. */

const MARGIN = { left: 58, right: 14, top: 10, bottom: 34 };

export class Chart {
  constructor(svg, across, up, caption) {
    const { width, height } = svg.getBoundingClientRect();
    this.svg = svg;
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
    for (const tick of this.across.ticks) {
      this.text(this.across.label(tick), this.x(tick), this.bottom + 15, "middle");
    }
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
