// Unit curves, events and the tracker's confidence against time. A click or a drag goes there.

import { byId, clamp, cleared, colour, placeIn, sizeOf } from "./dom.js";
import { CONFIDENCE, FULL, MISSING, gradeColumn } from "./tracks.js";

const GRADE_PX = 26;
const LABELS_PX = 140 + GRADE_PX;
const FLAGS_PX = 15;
const AXIS_PX = 16;
const TALLEST_ROW_PX = 52;

export class Timeline {
  #element = byId("timeline");
  #size = sizeOf(this.#element, () => this.#draw());
  #scene = null;
  #view = [1, 1]; // the first and last frame in sight
  #frame = 1;
  #drawn = []; // the rows, each with its top and height

  constructor(units, go) {
    this.units = units;
    byId("all-units").addEventListener("change", () => this.#draw());
    const follow = (event) => {
      if (this.#scene) go(Math.round(clamp(this.#frameAt(placeIn(this.#element, event)[0]), ...this.#view)));
    };
    this.#element.addEventListener("pointerdown", (event) => {
      if (placeIn(this.#element, event)[0] < LABELS_PX) return;
      this.#element.setPointerCapture(event.pointerId);
      follow(event);
    });
    this.#element.addEventListener("pointermove", (event) => this.#element.hasPointerCapture(event.pointerId) && follow(event));
    this.#element.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -200, 200) / 300), this.#frameAt(placeIn(this.#element, event)[0]));
    }, { passive: false });
  }

  look(first, last) {
    this.#view = [first, last];
    this.#draw();
  }

  /** `scene` has count, layer, and flags as [frame, letter]. Drawing is dear, so the same scene is not drawn twice. */
  show(scene, frame) {
    const before = this.#scene;
    [this.#scene, this.#frame] = [scene, frame];
    const [first, last] = this.#view;
    if (!scene) this.#draw();
    else if (frame < first || frame > last) this.#slide(frame - (last - first) * (frame < first ? 0.9 : 0.1), last - first);
    else if (before?.layer !== scene.layer || `${before.flags}` !== `${scene.flags}`) this.#draw();
    else this.#putCursor();
  }

  zoom(factor, about = this.#frame) {
    if (!this.#scene) return;
    const [first, last] = this.#view;
    const length = Math.min(Math.max((last - first) / factor, 10), this.#scene.count - 1);
    this.#slide(about - ((about - first) * length) / (last - first || 1), length);
  }

  #slide(start, length) {
    const first = clamp(Math.round(start), 1, this.#scene.count - Math.round(length));
    this.look(first, first + Math.round(length));
  }

  get #framePx() {
    return (this.#size[0] - LABELS_PX) / (this.#view[1] - this.#view[0] + 1);
  }

  #x(frame) {
    return LABELS_PX + (frame - this.#view[0] + 0.5) * this.#framePx;
  }

  #frameAt(x) {
    return (x - LABELS_PX) / this.#framePx + this.#view[0] - 0.5;
  }

  #putCursor() {
    const pen = cleared(byId("cursor"), this.#size);
    const last = this.#drawn.at(-1);
    if (!last) return;
    Object.assign(pen, { font: `${Math.min(11.5, last.height)}px system-ui`, textBaseline: "middle", textAlign: "right", fillStyle: colour("cursor") });
    for (const { curves, full, top, height } of this.#drawn) {
      const levels = curves.map(([column]) => this.#scene.layer.level(this.#frame, column)).filter((level) => level !== MISSING);
      if (levels.length) pen.fillText(((full * Math.max(...levels)) / FULL).toFixed(1), LABELS_PX - 5, top + height / 2);
    }
    if (this.#x(this.#frame) > LABELS_PX) pen.fillRect(this.#x(this.#frame) - 0.5, FLAGS_PX, 1, last.top + last.height - FLAGS_PX);
  }

  #draw() {
    const pen = cleared(byId("curves"), this.#size);
    this.#drawn = [];
    const [width, height] = this.#size;
    if (!this.#scene || !width) return this.#putCursor();
    const { layer, flags } = this.#scene;
    const rows = layer ? this.#rows(layer) : [];
    const rowPx = Math.min((height - FLAGS_PX - AXIS_PX) / rows.length, TALLEST_ROW_PX);
    const bottom = FLAGS_PX + rowPx * rows.length;
    this.#drawn = rows.map((row, at) => ({ ...row, top: FLAGS_PX + at * rowPx, height: rowPx }));
    this.#putCursor();
    Object.assign(pen, { font: `${Math.min(11.5, rowPx)}px system-ui`, textBaseline: "middle", fillStyle: colour("ink") });
    for (const { label, top } of this.#drawn) pen.fillText(label, 0, top + rowPx / 2, LABELS_PX - GRADE_PX);
    pen.font = "11.5px system-ui";
    pen.fillStyle = colour("soft");
    pen.fillText("Frame", 0, bottom + 9);
    if (layer?.graded.length && rows.length === 1) pen.fillText("No unit reaches a trace.", 0, bottom + 34);
    pen.beginPath();
    pen.rect(LABELS_PX, 0, width, height);
    pen.clip();
    for (const row of this.#drawn) this.#drawRow(pen, layer, row);
    this.#drawAxis(pen, bottom, flags);
  }

  #rows(layer) {
    const rows = this.units.map(({ unit, name, sided }, at) => ({
      label: `AU ${unit} ${name}`,
      events: layer.events.filter((event) => event.unit === unit),
      curves: sided ? [[gradeColumn(at, 0), "right"], [gradeColumn(at, 1), "left"]] : [[gradeColumn(at, 0), "ink"]],
      extreme: Math.max,
      full: 5,
    }));
    const confidence = { label: "Confidence", events: [], curves: [[CONFIDENCE, "soft"]], extreme: Math.min, full: 1 };
    return [confidence, ...rows.filter((row) => row.events.length || (layer.graded.length && byId("all-units").checked))];
  }

  #drawRow(pen, layer, { events, curves, extreme, top, height }) {
    const framePx = this.#framePx;
    const band = (first, frames) => pen.fillRect(this.#x(first - 0.5), top + 1, Math.max(frames * framePx, 1), height - 1);
    pen.fillStyle = colour("event");
    for (const { onset, offset } of events) band(onset, offset - onset + 1);
    // Where frames share a pixel, it shows the strongest grade or the least confidence, so that nothing brief is lost.
    const stride = Math.max(Math.floor(1 / framePx), 1);
    pen.fillStyle = colour("missing");
    const lines = curves.map(([column, name]) => {
      const line = new Path2D();
      let joined = false;
      for (let frame = this.#view[0]; frame <= this.#view[1]; frame += stride) {
        let value = MISSING;
        for (let within = frame; within < frame + stride; within++) {
          const own = layer.level(within, column);
          if (own !== MISSING) value = value === MISSING ? own : extreme(value, own);
        }
        if (value === MISSING) band(frame, stride + 0.5 / framePx);
        else {
          const [x, y] = [this.#x(frame + (stride - 1) / 2), top + height - 1.5 - (value / FULL) * (height - 4)];
          if (!joined) line.moveTo(x - 1, y);
          line.lineTo(x, y);
        }
        joined = value !== MISSING;
      }
      return [line, name];
    });
    pen.fillStyle = colour("rule");
    pen.fillRect(0, top + height, this.#size[0], 0.6);
    for (const [line, name] of lines) {
      pen.lineWidth = name === "right" ? 2.6 : 1.2; // or an even face would hide it under the left
      pen.strokeStyle = colour(name);
      pen.stroke(line);
    }
  }

  #drawAxis(pen, bottom, flags) {
    const least = Math.max(60 / this.#framePx, 1);
    const step = [1, 2, 5, 10].map((times) => times * 10 ** Math.floor(Math.log10(least))).find((round) => round >= least);
    const centred = (text, frame, y) => {
      const half = pen.measureText(text).width / 2;
      if (frame < this.#view[0] || frame > this.#view[1]) return;
      pen.fillText(text, clamp(this.#x(frame), LABELS_PX + half, this.#size[0] - half) - half, y);
    };
    pen.fillStyle = colour("soft");
    for (let frame = Math.ceil(this.#view[0] / step) * step; frame <= this.#view[1]; frame += step) {
      pen.fillRect(this.#x(frame), bottom, 1, 3);
      centred(`${frame}`, frame, bottom + 10);
    }
    Object.assign(pen, { fillStyle: colour("accent"), font: "bold 11px system-ui" });
    for (const [frame, letters] of flags) centred(letters, frame, 7);
  }
}
