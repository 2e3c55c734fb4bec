/** Painting a scene, from the land up. */

import { easternEdge, greatCircle, mercatorX, mercatorY, metresPerTurn } from "./geo.js";
import { donutRadius, drawDonut, drawSymbol } from "./symbols.js";

// Larger circles are only outlined, so that a few of them cannot bury the rest.
const LARGEST_FILLED_M = 250000;
const MOST_NAMES = 70;

export function landPath(land) {
  const path = new Path2D();
  for (const ring of land.features.flatMap((feature) => feature.geometry.coordinates)) {
    path.moveTo(mercatorX(ring[0][0]), mercatorY(ring[0][1]));
    for (const [lon, lat] of ring) path.lineTo(mercatorX(lon), mercatorY(lat));
  }
  return path;
}

export class Painter {
  constructor(pen, data, state, scene) {
    Object.assign(this, { pen, data, state, scene, frame: scene.frame, palette: data.palette });
  }

  paint(land) {
    Object.assign(this.pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    if (land) this.land(land);
    this.circles();
    this.missLines();
    this.pins();
    this.marks();
    this.names();
    this.selection();
  }

  /** The coast is coarse, so it fades before a point could seem to be at sea. */
  land(path) {
    const { pen, frame, palette } = this;
    const faded = Math.min(1, Math.max(0, (frame.zoom - 8.5) / 2));
    for (const turn of faded < 1 ? [-1, 0, 1] : []) {
      const left = (turn + Math.floor(frame.middleX) - frame.middleX) * frame.world + frame.width / 2;
      if (left > frame.width + frame.margin || left + frame.world < -frame.margin) continue;
      pen.save();
      pen.transform(frame.world, 0, 0, frame.world, left, frame.y(0));
      pen.fillStyle = palette.land;
      pen.fill(path, "evenodd");
      pen.restore();
    }
    pen.globalAlpha = faded;
    pen.fillStyle = palette.land;
    pen.fillRect(-frame.margin, -frame.margin, frame.width + 2 * frame.margin, frame.height + 2 * frame.margin);
    pen.globalAlpha = 1;
  }

  /** A circle's inside, closed along the map's edge if it holds a pole, and its edge alone. */
  outline({ lat, metres, x, y, pixels, round }) {
    const { frame } = this;
    const [inside, edge] = [new Path2D(), new Path2D()];
    if (round && pixels < 150) {
      edge.arc(x, y, pixels, 0, 2 * Math.PI);
      return [edge, edge];
    }
    const half = easternEdge(this.data.earth, lat, metres, Math.min(360, 32 + Math.ceil(2 * Math.sqrt(pixels))));
    const pole = ([, east], beyond) => (east > 90 ? [[beyond, 180]] : []);
    const closed = [...pole(half[0], 90), ...half, ...pole(half.at(-1), -90)];
    for (const turn of round ? [0] : [-1, 0, 1]) {
      const pixel = ([reached, east], side) => [
        x + ((side * east) / 360 + turn) * frame.world,
        frame.y(mercatorY(reached)),
      ];
      inside.moveTo(...pixel(closed[0], 1));
      for (const point of closed) inside.lineTo(...pixel(point, 1));
      for (const point of closed.toReversed()) inside.lineTo(...pixel(point, -1));
      for (const side of [1, -1]) {
        edge.moveTo(...pixel(half[0], side));
        for (const point of half) edge.lineTo(...pixel(point, side));
      }
    }
    return [inside, edge];
  }

  /** One even tint over all the circles, however many overlap. */
  circles() {
    const { pen, palette, scene } = this;
    const tint = new OffscreenCanvas(pen.canvas.width, pen.canvas.height).getContext("2d");
    tint.setTransform(pen.getTransform());
    tint.fillStyle = palette.marks.covered.colour;
    pen.strokeStyle = palette.circle;
    const vast = scene.circles.filter((circle) => circle.metres > LARGEST_FILLED_M).length;
    const strength = (n, full, least) => Math.max(least, Math.min(0.7, 0.7 * (full / n) ** 0.4));
    pen.lineWidth = 1;
    for (const circle of scene.circles) {
      const [inside, edge] = this.outline(circle);
      const filled = circle.metres <= LARGEST_FILLED_M;
      if (filled) tint.fill(inside);
      pen.globalAlpha = filled ? strength(scene.circles.length, 40, 0.18) : strength(vast, 0.5, 0.05);
      pen.stroke(edge);
    }
    pen.save();
    pen.resetTransform();
    pen.globalAlpha = 0.09;
    pen.drawImage(tint.canvas, 0, 0);
    pen.restore();
    pen.globalAlpha = 1;
  }

  /** A geodesic from the true point, whose copy of the world it follows. */
  line(from, to) {
    const { pen, frame } = this;
    const [x] = frame.at(from);
    pen.beginPath();
    for (const [lat, lon] of greatCircle(from, to)) {
      pen.lineTo(x + ((lon - from[1]) / 360) * frame.world, frame.y(mercatorY(lat)));
    }
    pen.stroke();
  }

  missLines() {
    const { pen, data, scene } = this;
    const category = data.categoriesAt(this.state.level);
    const missed = scene.marks.filter(
      (mark) => data.styles[category[mark]].shape === "triangle" && data.center[mark] >= 0,
    );
    pen.lineWidth = 1;
    for (const mark of missed) {
      pen.strokeStyle = data.styles[category[mark]].colour;
      pen.globalAlpha = data.error[mark] > 100000 ? 0.25 : 0.7;
      this.line(data.position(mark), data.nearestCandidate(data.center[mark], data.position(mark)));
    }
    pen.globalAlpha = 1;
  }

  pins() {
    const { pen, scene } = this;
    if (scene.pins.length > 500 || scene.donuts.length) return;
    pen.beginPath();
    for (const { x, y } of scene.pins) {
      pen.rect(x - 4, y - 0.6, 8, 1.2);
      pen.rect(x - 0.6, y - 4, 1.2, 8);
    }
    pen.fillStyle = this.palette.ink;
    pen.fill();
  }

  mark(mark, size) {
    const { data, frame } = this;
    const style = data.styles[data.categoriesAt(this.state.level)[mark]];
    drawSymbol(this.pen, this.palette, style, frame.x(data.x[mark]), frame.y(data.y[mark]), size);
  }

  marks() {
    const { marks, donuts } = this.scene;
    const size = Math.max(1.7, Math.min(4, 4 * (500 / marks.length) ** 0.33, 1.2 + 0.35 * this.frame.zoom));
    for (const mark of marks) this.mark(mark, size);
    for (const donut of donuts) drawDonut(this.pen, this.data, donut);
  }

  /** The busiest places that have room, each beside its pin or the donut that hides it. */
  names() {
    const { pen, data, scene, frame } = this;
    // From afar, a few names among thousands of places would only mislead.
    if (frame.zoom < 4 && scene.pins.length > 300) return;
    const taken = scene.donuts.map(({ x, y, total }) => ({ x, y, w: donutRadius(total), h: donutRadius(total) }));
    const isFree = ({ x, y, w, h }) =>
      taken.every((other) => Math.abs(other.x - x) >= other.w + w || Math.abs(other.y - y) >= other.h + h);
    const most = taken.length + Math.min(MOST_NAMES, 8 * frame.zoom);
    Object.assign(pen, { font: "11.5px system-ui, sans-serif", lineWidth: 3, fillStyle: this.palette.ink });
    pen.strokeStyle = `${this.palette.halo}dd`;
    for (const pin of scene.pins.slice(0, 800)) {
      const name = data.place[pin.center].slice(0, 40);
      if (!name || !frame.holds(pin.x, pin.y, 0)) continue;
      const over = scene.donuts.find(({ x, y }) => Math.hypot(x - pin.x, y - pin.y) < 8);
      const [middle, gap] = over ? [over.y, donutRadius(over.total) + 11] : [pin.y, 13];
      const w = pen.measureText(name).width / 2 + 8;
      const box = [middle + gap, middle - gap].map((y) => ({ x: pin.x, y, w, h: 10 })).find(isFree);
      if (!box) continue;
      pen.strokeText(name, box.x, box.y);
      pen.fillText(name, box.x, box.y);
      if (taken.push(box) >= most) break;
    }
  }

  selection() {
    const { pen, data, frame } = this;
    const { mark, center, level } = this.state;
    Object.assign(pen, { strokeStyle: this.palette.ink, fillStyle: this.palette.circle, lineWidth: 1.6 });
    const metres = center < 0 ? null : data.radius(center, level);
    for (const point of center < 0 ? [] : data.pointsOf(center)) {
      const [x, y] = frame.at(point);
      pen.strokeRect(x - 1.5, y - 1.5, 3, 3);
      if (metres === null) continue;
      const pixels = (metres / metresPerTurn(data.earth, point[0])) * frame.world;
      const [inside, edge] = this.outline({ lat: point[0], metres, x, y, pixels, round: pixels < frame.world / 1000 });
      pen.globalAlpha = 0.1;
      pen.fill(inside);
      pen.globalAlpha = 1;
      pen.stroke(edge);
    }
    const position = mark < 0 ? null : data.position(mark);
    if (!position) return;
    if (center >= 0) this.line(position, data.nearestCandidate(center, position));
    pen.beginPath();
    pen.arc(...frame.at(position), 12, 0, 2 * Math.PI);
    pen.stroke();
    this.mark(mark, 5);
  }
}
