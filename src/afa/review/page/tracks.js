// What a tracker measured: a layer for each face, or for each of a study's trackers.

import * as api from "./api.js";

// A layer's curves have a byte for each frame and column.
export const FULL = 250;
export const MISSING = 255;
export const CONFIDENCE = 0;
export const gradeColumn = (unitIndex, side) => 1 + 2 * unitIndex + side;
const BLOCK_FRAMES = 256;
const UNSURE = 0.6 * FULL;

export class Layer {
  #blocks = new Map();
  #asked = new Map();
  #curves = null;

  constructor(tracks, at, names) {
    Object.assign(this, tracks.layers[at], { first: tracks.first, last: tracks.last, names });
    this.path = `tracks/${tracks.id}/${at}`;
  }

  async loadCurves() {
    this.#curves ??= new Uint8Array(await api.bytes(`${this.path}/curves`));
    this.columns = this.#curves.length / (this.last - this.first + 1);
    return this;
  }

  level(frame, column) {
    return this.#curves[(frame - this.first) * this.columns + column] ?? MISSING;
  }

  /** The frames on which the tracker loses the face, or begins to doubt it. */
  doubts() {
    const sure = (frame) => this.level(frame, CONFIDENCE) >= UNSURE && this.level(frame, CONFIDENCE) !== MISSING;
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
    const pairs = this.names.map((name, at) => [name, [row[1 + 2 * at], row[2 + 2 * at]]]);
    return Object.fromEntries(pairs.filter(([, [x]]) => Number.isFinite(x)));
  }

  seconds(frame) {
    return this.#row(frame)[0];
  }

  #row(frame) {
    const length = 1 + 2 * this.names.length;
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
