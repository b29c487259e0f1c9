// Unit curves, events and the tracker's confidence against time. A click or a drag goes there.
// In the lane of the unit that is being checked, a drag moves an event or one of its ends, or draws a new one.

import { byId, clamp, cleared, clock, colour, placeIn, sizeOf } from "./dom.js";
import { isChecked } from "./events.js";
import { CONFIDENCE, FULL, MISSING, gradeColumn } from "./tracks.js";

const GRADE_PX = 26;
const LABELS_PX = 140 + GRADE_PX;
const FLAGS_PX = 15;
const AXIS_PX = 16;
const TALLEST_ROW_PX = 52;
const EDGE_PX = 5;
const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600];

export class Timeline {
  #element = byId("timeline");
  #size = sizeOf(this.#element, () => this.#draw());
  #scene = null;
  #view = [1, 1]; // the first and last frame in sight
  #frame = 1;
  #drawn = []; // the rows, each with its top and height
  #dragged = null; // the first and last frame of an event that is being dragged

  /** `run` does a command. */
  constructor(units, run) {
    this.units = units;
    byId("all-units").addEventListener("change", () => this.#draw());
    this.#element.addEventListener("pointerdown", (event) => this.#scene && !event.button && this.#press(event, run));
    this.#element.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -200, 200) / 300), this.#frameAt(placeIn(this.#element, event)[0]));
    }, { passive: false });
  }

  look(first, last) {
    this.#view = [first, last];
    this.#draw();
  }

  /** Show these frames, among about `most` unless they are more. */
  bring(onset, offset, most) {
    const [first, last] = this.#view;
    const length = Math.min(Math.max(Math.min(last - first, most), 1.5 * (offset - onset)), this.#scene.count - 1);
    if (onset < first || offset > last || length < last - first) this.#slide((onset + offset - length) / 2, length);
  }

  /** `scene` has count, layer, events, unit, event, and flags as [frame, letter]. Drawing is dear, so the same scene is not drawn twice. */
  show(scene, frame) {
    const before = this.#scene;
    [this.#scene, this.#frame] = [scene, frame];
    const [first, last] = this.#view;
    if (!scene) this.#draw();
    else if (frame < first || frame > last) this.#slide(frame - (last - first) * (frame < first ? 0.9 : 0.1), last - first);
    else if (["layer", "events", "unit", "event"].some((part) => before?.[part] !== scene[part]) || `${before.flags}` !== `${scene.flags}`) this.#draw();
    else this.#putCursor();
  }

  zoom(factor, about = this.#frame) {
    if (!this.#scene) return;
    const [first, last] = this.#view;
    const length = Math.min(Math.max((last - first) / factor, 10), this.#scene.count - 1);
    this.#slide(about - ((about - first) * length) / (last - first || 1), length);
  }

  /** Where a frame lies in a unit's lane. */
  placeOf(unit, frame) {
    const { top, height } = this.#drawn.find((row) => row.unit === unit);
    return [this.#x(frame), top + height / 2];
  }

  #press(press, run) {
    const [x, y] = placeIn(this.#element, press);
    const row = this.#drawn.find(({ top, height }) => y >= top && y < top + height);
    if (x < LABELS_PX) return row?.unit && run("chooseUnit", row.unit);
    const frameOf = (event) => Math.round(clamp(this.#frameAt(placeIn(this.#element, event)[0]), ...this.#view));
    const [start, isEdited] = [frameOf(press), row?.unit && row.unit === this.#scene.unit];
    const event = isEdited && row.events.find(({ onset, offset }) => x > this.#x(onset - 0.5) - EDGE_PX && x < this.#x(offset + 0.5) + EDGE_PX);
    const ends = event && [x - this.#x(event.onset - 0.5), this.#x(event.offset + 0.5) - x];
    const moves = event && (Math.min(...ends) > EDGE_PX ? [1, 1] : ends[0] < ends[1] ? [1, 0] : [0, 1]);
    if (event) run("chooseEvent", event);
    const held = new AbortController();
    const listen = (kind, listener) => this.#element.addEventListener(kind, listener, { signal: held.signal });
    listen("pointermove", (moved) => {
      const frame = frameOf(moved);
      if (isEdited && (this.#dragged || Math.abs(moved.clientX - press.clientX) > 2)) {
        const span = event ? [event.onset, event.offset].map((end, at) => end + moves[at] * (frame - start)) : [start, frame];
        this.#dragged = span.map((end) => clamp(end, 1, this.#scene.count)).sort((one, other) => one - other);
        this.#draw();
      }
      run("go", frame);
    });
    listen("pointerup", () => this.#dragged && run(event ? "moveEvent" : "addEvent", ...this.#dragged));
    listen("lostpointercapture", () => {
      held.abort();
      this.#dragged = null;
      this.#draw();
      byId("stage").focus();
    });
    this.#element.setPointerCapture(press.pointerId);
    return run("go", start);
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
    const shares = rows.map(({ unit }) => (unit && unit === this.#scene.unit && rows.length > 6 ? 3 : 1));
    const rowPx = Math.min((height - FLAGS_PX - AXIS_PX) / shares.reduce((sum, share) => sum + share, 0), TALLEST_ROW_PX);
    let bottom = FLAGS_PX;
    this.#drawn = rows.map((row, at) => ({ ...row, top: (bottom += shares[at] * rowPx) - shares[at] * rowPx, height: shares[at] * rowPx }));
    this.#putCursor();
    Object.assign(pen, { font: `${Math.min(11.5, rowPx)}px system-ui`, textBaseline: "middle", fillStyle: colour("ink") });
    for (const { label, unit, top, height } of this.#drawn) {
      pen.font = `${unit && unit === this.#scene.unit ? "bold" : ""} ${Math.min(11.5, height)}px system-ui`;
      pen.fillText(label, 0, top + height / 2, LABELS_PX - GRADE_PX);
    }
    pen.font = "11.5px system-ui";
    pen.fillStyle = colour("soft");
    pen.fillText(this.#isTimed ? "Time" : "Frame", 0, bottom + 9);
    if (layer?.graded.length && rows.length === 1) pen.fillText("No unit reaches a trace.", 0, bottom + 34);
    pen.beginPath();
    pen.rect(LABELS_PX, 0, width, height);
    pen.clip();
    for (const row of this.#drawn) this.#drawRow(pen, layer, row);
    this.#drawAxis(pen, bottom, flags);
  }

  #rows(layer) {
    const rows = this.units.map(({ unit, name, sided }, at) => ({
      unit,
      label: `AU ${unit} ${name}`,
      events: layer.events.filter((event) => event.unit === unit),
      curves: sided ? [[gradeColumn(at, 0), "right"], [gradeColumn(at, 1), "left"]] : [[gradeColumn(at, 0), "ink"]],
      extreme: Math.max,
      full: 5,
    }));
    const confidence = { label: "Confidence", events: [], curves: [[CONFIDENCE, "soft"]], extreme: Math.min, full: 1 };
    return [confidence, ...rows.filter((row) => row.events.length || row.unit === this.#scene.unit || (layer.graded.length && byId("all-units").checked))];
  }

  #drawRow(pen, layer, { unit, events, curves, extreme, top, height }) {
    const framePx = this.#framePx;
    const band = (first, frames) => pen.fillRect(this.#x(first - 0.5), top + 1, Math.max(frames * framePx, 1), height - 1);
    for (const event of events) {
      pen.fillStyle = colour(isChecked(event) ? "checked" : "event");
      band(event.onset, event.offset - event.onset + 1);
    }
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
    const { unit: edited, event } = this.#scene;
    const [first, last] = (unit && unit === edited && (this.#dragged ?? (event && [event.onset, event.offset]))) || [];
    Object.assign(pen, { lineWidth: 2, strokeStyle: colour("ink") });
    if (first) pen.strokeRect(this.#x(first - 0.5), top + 1, (last - first + 1) * framePx, height - 2);
  }

  get #isTimed() {
    return Number.isFinite(this.#scene.layer?.seconds(this.#scene.layer.last));
  }

  /** Frames at round times, or with round numbers if there are no times, and their labels. */
  #ticks() {
    const { layer } = this.#scene;
    const least = Math.max(60 / this.#framePx, 1);
    const multiples = (step, from, to) => Array.from({ length: Math.floor(to / step) - Math.ceil(from / step) + 1 }, (_, at) => step * (Math.ceil(from / step) + at));
    if (!this.#isTimed || layer.last === layer.first) {
      const step = [1, 2, 5, 10].map((times) => times * 10 ** Math.floor(Math.log10(least))).find((round) => round >= least);
      return multiples(step, ...this.#view).map((frame) => [frame, `${frame}`]);
    }
    const [from, to] = this.#view.map((frame) => layer.seconds(clamp(frame, layer.first, layer.last)));
    const step = TICKS_S.find((round) => round >= (least * (to - from)) / (this.#view[1] - this.#view[0])) ?? TICKS_S.at(-1);
    return multiples(step, from, to).map((seconds) => [layer.frameAt(seconds), to < 60 ? `${+seconds.toFixed(1)} s` : clock(seconds).slice(0, step < 1 ? -1 : -3)]);
  }

  #drawAxis(pen, bottom, flags) {
    const centred = (text, frame, y) => {
      const half = pen.measureText(text).width / 2;
      if (frame < this.#view[0] || frame > this.#view[1]) return;
      pen.fillText(text, clamp(this.#x(frame), LABELS_PX + half, this.#size[0] - half) - half, y);
    };
    pen.fillStyle = colour("soft");
    for (const [frame, label] of this.#ticks()) {
      pen.fillRect(this.#x(frame), bottom, 1, 3);
      centred(label, frame, bottom + 10);
    }
    Object.assign(pen, { fillStyle: colour("accent"), font: "bold 11px system-ui" });
    for (const [frame, letters] of flags) centred(letters, frame, 7);
  }
}
