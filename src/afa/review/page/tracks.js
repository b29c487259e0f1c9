// What a tracker measured: a layer for each face, or for each of a study's trackers.

import * as api from "./api.js";

// A layer's curves have a byte for each frame and column.
export const FULL = 250;
export const MISSING = 255;
export const CONFIDENCE = 0;
export const gradeColumn = (unitIndex, side) => 1 + 2 * unitIndex + side;
const BLOCK_FRAMES = 256;

export class Layer {
  #blocks = new Map();
  #asked = new Map();
  #curves = null;
  #times = [];
  #applied = new Map(); // by unit, the edits that its events and curves show

  constructor(tracks, at, layout) {
    Object.assign(this, tracks.layers[at], { first: tracks.first, last: tracks.last, layout, names: layout.points.map(({ name }) => name) });
    this.path = `tracks/${tracks.id}/${at}`;
  }

  async loadCurves() {
    if (!this.#curves) {
      const [curves, times] = await Promise.all(["curves", "times"].map((part) => api.bytes(`${this.path}/${part}`)));
      [this.#curves, this.#times] = [new Uint8Array(curves), new Float32Array(times)];
    }
    this.columns = this.#curves.length / (this.last - this.first + 1);
    return this;
  }

  /** The server works out each unit whose edits have changed, by the very code of `afa code`. */
  apply(edits) {
    const byUnit = Map.groupBy(edits, ({ unit }) => unit);
    const asked = this.layout.units.map(async ({ unit }, at) => {
      const [own, before] = [byUnit.get(unit) ?? [], this.#applied.get(unit) ?? []];
      if (own.length === before.length && own.every((edit, place) => edit === before[place])) return;
      this.#applied.set(unit, own);
      const { events, levels } = await api.json(`${this.path}/events`, "POST", { unit, edits: own });
      if (this.#applied.get(unit) !== own) return; // a later edit has overtaken this one
      const bytes = atob(levels);
      for (let place = 0; place < bytes.length; place++) this.#curves[(place >> 1) * this.columns + gradeColumn(at, place & 1)] = bytes.charCodeAt(place);
      this.events = [...this.events.filter((event) => event.unit !== unit), ...events];
    });
    return (this.applying = Promise.all([this.applying?.catch(() => {}), ...asked]));
  }

  level(frame, column) {
    return this.#curves[(frame - this.first) * this.columns + column] ?? MISSING;
  }

  isAbsent(first, last) {
    for (let frame = first; frame <= last; frame++) if (this.level(frame, CONFIDENCE) !== MISSING) return false;
    return true;
  }

  /** Whether the two faces are ever on one frame. */
  meets(other) {
    for (let frame = this.first; frame <= this.last; frame++) if (!this.isAbsent(frame, frame) && !other.isAbsent(frame, frame)) return true;
    return false;
  }

  /** The frames on which the tracker loses the face, or begins to doubt it. */
  doubts() {
    const sure = (frame) => this.level(frame, CONFIDENCE) >= this.layout.lowConfidence * FULL && this.level(frame, CONFIDENCE) !== MISSING;
    const frames = Array.from({ length: this.last - this.first + 1 }, (_, at) => this.first + at);
    return frames.filter((frame) => !sure(frame) && (frame === this.first || sure(frame - 1)));
  }

  /** Fetch the points of these frames and of those between them, which must be few. */
  load(...frames) {
    return Promise.all(frames.map((frame) => this.#block(Math.floor(Math.max(frame, 0) / BLOCK_FRAMES))));
  }

  /** By name; a point that was not measured is absent. */
  points(frame) {
    const row = this.#row(frame);
    const pairs = this.names.map((name, at) => [name, [row[2 * at], row[2 * at + 1]]]);
    return Object.fromEntries(pairs.filter(([, [x]]) => Number.isFinite(x)));
  }

  seconds(frame) {
    return this.#times[frame - this.first];
  }

  /** The first frame that is not before a time. */
  frameAt(seconds) {
    let [low, high] = [0, this.#times.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = this.#times[middle] < seconds - 1e-4 ? [middle + 1, high] : [low, middle];
    }
    return low + this.first;
  }

  #row(frame) {
    const length = 2 * this.names.length;
    const start = (frame % BLOCK_FRAMES) * length;
    return this.#blocks.get(Math.floor(frame / BLOCK_FRAMES))?.subarray(start, start + length) ?? [];
  }

  #block(at) {
    if (!this.#asked.has(at)) {
      const asked = api.bytes(`${this.path}/points/${at * BLOCK_FRAMES}/${BLOCK_FRAMES}`);
      asked.catch(() => this.#asked.delete(at));
      this.#asked.set(at, asked.then((buffer) => this.#blocks.set(at, new Float32Array(buffer))));
    }
    return this.#asked.get(at);
  }
}
