// Which frame is on show: stepping, playing, and fetching ahead.

import * as api from "./api.js";
import { byId, clamp, say } from "./dom.js";

const KEPT_PIXELS = 60e6;
const NOT_YET = 503;
const AHEAD = 4;
const BEHIND = 10; // going back may mean decoding from a key frame, so it is begun sooner

export class Player {
  frame = 0; // changes only together with `picture`, so points are never drawn on another frame's
  picture = null;
  wanted = 0;
  playing = false;
  coming = []; // frames that are likely to be jumped to next
  #kept = new Map();
  #direction = 1;
  #pursuit = null;
  #fetching = null;
  #closed = false;

  /** `on` has prepare(frame), which fetches what else the frame needs, shown() and failed(error). */
  constructor(path, { count, rate }, on) {
    Object.assign(this, { path, count, rate, on });
  }

  /** Resolves once the last frame that was asked for is on show. Those overtaken meanwhile may be skipped. */
  go(frame) {
    const wanted = clamp(frame, 1, this.count);
    this.#direction = wanted < this.wanted && this.wanted - wanted <= BEHIND ? -1 : 1;
    this.wanted = wanted;
    return (this.#pursuit ??= this.#pursue());
  }

  play(until) {
    let [position, then] = [this.wanted, performance.now()];
    const playing = (this.playing = Symbol());
    const tick = (now) => {
      if (this.playing !== playing) return;
      position += (clamp(now - then, 0, 200) / 1000) * this.rate * byId("speed").value;
      then = now;
      if (position >= until) this.playing = false;
      if (Math.floor(position) !== this.wanted || !this.playing) this.go(Math.min(Math.floor(position), until));
      requestAnimationFrame(tick);
    };
    requestAnimationFrame(tick);
  }

  pause() {
    if (this.playing && this.frame) this.wanted = this.frame;
    this.playing = false;
  }

  close() {
    this.pause();
    this.#closed = true;
  }

  async #pursue() {
    try {
      let waited = false;
      const later = (error) => {
        if (error.status !== NOT_YET) throw error;
        waited = true;
        if (!this.#closed) say(error.message);
      };
      do {
        const frame = this.wanted;
        const [picture] = await Promise.all([this.#fetch(frame).catch(later), this.on.prepare(frame)]);
        if (this.#closed) return;
        if (picture) [this.frame, this.picture] = [frame, picture];
        this.on.shown();
      } while (this.frame !== this.wanted);
      if (waited) say("");
      this.#fetching ??= this.#fetchAhead().finally(() => (this.#fetching = null));
    } catch (error) {
      [this.wanted, this.playing] = [this.frame, false];
      if (!this.#closed) this.on.failed(error);
    } finally {
      this.#pursuit = null;
    }
  }

  async #fetchAhead() {
    await new Promise(setTimeout);
    while (!this.#closed && !this.#pursuit) {
      const reach = Math.min(this.#direction > 0 ? AHEAD : BEHIND, this.#room - 2);
      const near = Array.from({ length: reach }, (_, at) => this.frame + this.#direction * (at + 1));
      const coming = this.coming.length && !this.playing ? this.coming.slice(0, this.#room - 2) : near;
      const next = coming.find((frame) => frame >= 1 && frame <= this.count && !this.#kept.has(frame));
      // A fault here is told when the user reaches that frame.
      if (!next || !(await Promise.all([this.#fetch(next), this.on.prepare(next)]).catch(() => null))) return;
    }
  }

  get #room() {
    return this.picture ? clamp(Math.floor(KEPT_PIXELS / (this.picture.width * this.picture.height)), 2, 64) : 2;
  }

  #fetch(frame) {
    const picture = this.#kept.get(frame) ?? api.picture(`${this.path}/frames/${frame}`);
    picture.catch(() => this.#kept.delete(frame));
    this.#kept.delete(frame);
    this.#kept.set(frame, picture);
    const distance = (own) => (this.coming.includes(own) ? 0.5 : Math.abs(own - this.wanted));
    const farthest = [...this.#kept.keys()].sort((one, other) => distance(one) - distance(other));
    for (const far of farthest.slice(this.#room)) this.#kept.delete(far);
    return picture;
  }
}
