// The open recording: its marks as they are being edited, its tracks, and the frame on show.

import * as api from "./api.js";
import { complain, say } from "./dom.js";
import { History, same } from "./marks.js";
import { Player } from "./player.js";
import { Layer } from "./tracks.js";

const TRAIL_FRAMES = 12;
const POLL_MS = 150;

export class Work {
  tracks = null;
  layer = null; // the one on show
  own = null; // where layers are faces, the one that the marks belong to
  trackedFrom = undefined; // the marks that gave the tracks
  preview = null;
  job = null;
  share = 0;
  closed = false;

  /** `changed` is called whenever there is something new to draw. */
  static async open(key, layout, changed) {
    const path = `recordings/${key}`;
    return new Work(key, path, await api.json(path), layout, changed);
  }

  constructor(key, path, opened, layout, changed) {
    Object.assign(this, opened, { key, path, layout, changed: () => this.closed || changed() });
    this.player = new Player(path, opened, {
      prepare: (frame) => this.#loadPoints(frame),
      shown: this.changed,
      failed: (error) => complain(error.message),
    });
  }

  set marks(marks) {
    this.start = marks; // as saved, or as first shown
    this.history = new History(marks);
  }

  get marks() {
    return this.history.marks;
  }

  get frame() {
    return this.player.frame;
  }

  get unsaved() {
    return !same(this.marks, this.start);
  }

  get isAutomatic() {
    return !this.marks || same(this.marks, this.automatic);
  }

  get outdated() {
    return Boolean(this.tracks) && (this.trackedFrom === undefined || !same(this.marks, this.trackedFrom));
  }

  get needsTracking() {
    return Boolean(this.marks) && (!this.tracks || this.outdated);
  }

  /** True while another face is on show than the marked one. */
  get elsewhere() {
    return !this.layout.startsAtMarks && Boolean(this.layer) && this.layer !== this.own;
  }

  /** Fetch the last run's tracks, and the automatic marks if nobody has given others. */
  async load() {
    const stored = this.layout.second ? null : await api.json(`${this.path}/tracks`).catch((error) => void this.notes.push(error.message));
    if (!this.marks) {
      this.automatic = stored?.layers[stored.own]?.automatic ?? (await this.versions()).automatic;
      this.marks = this.automatic;
    }
    if (stored) await this.#take(stored, stored.own, stored.current ? this.marks : undefined);
  }

  async versions() {
    const versions = await api.json(`${this.path}/versions`, "POST", { marks: this.marks });
    this.automatic = versions.automatic;
    return versions;
  }

  close() {
    this.closed = true;
    this.player.close();
    this.stop();
  }

  /** What the tracker measured on a frame, by name. */
  tracked(frame) {
    const ahead = this.preview && frame >= this.preview.first && frame <= this.preview.last;
    return (ahead ? this.preview : this.layer)?.points(frame) ?? {};
  }

  get corrections() {
    return (!this.elsewhere && this.marks?.corrections[this.frame]) || {};
  }

  get points() {
    if (this.frame === this.marks?.frame && !this.elsewhere) return this.marks.points;
    return { ...this.tracked(this.frame), ...this.corrections };
  }

  get trail() {
    return Array.from({ length: TRAIL_FRAMES }, (_, back) => this.tracked(this.frame - back));
  }

  get restingFrame() {
    if (this.layout.startsAtMarks) return this.marks?.frame;
    return (!this.elsewhere && this.marks?.resting_frame) || this.layer?.restingFrame;
  }

  change(marks, gesture = null) {
    this.history.change(marks, this.frame, gesture);
    this.changed();
  }

  /** Another face takes the place of the first for as long as nobody has marked either. */
  async show(layer) {
    await Promise.all([layer.loadCurves(), layer.load(this.frame, this.frame - TRAIL_FRAMES)]);
    if (!this.layout.startsAtMarks && layer.automatic && this.isAutomatic && !this.origin && !this.outdated) {
      this.marks = this.automatic = this.trackedFrom = layer.automatic;
      this.own = layer;
    }
    this.layer = layer;
    this.changed();
  }

  /** Resolves to true once the new tracks are on show, and to false if it was stopped. */
  async track() {
    const marks = this.marks;
    const wanted = { marks: this.isAutomatic && !this.origin ? null : marks, frame: this.frame, points: this.points };
    const job = (this.job = api.json(`${this.path}/jobs`, "POST", wanted));
    [this.share, this.preview] = [0, null];
    this.changed();
    try {
      const number = await job;
      while (this.job === job) {
        const { tracks, preview, share } = await api.json(`jobs/${number}`);
        if (this.job !== job) break;
        if (tracks) {
          const own = tracks.layers.findIndex(({ automatic }) => (wanted.marks ? !automatic : same(automatic, marks)));
          await this.#take(tracks, Math.max(own, 0), marks);
          return true;
        }
        if (preview && !this.preview) await this.#takePreview(preview);
        this.share = share;
        this.changed();
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      }
    } catch (error) {
      if (this.job === job) throw new Error(`Not tracked: ${error.message}`);
    } finally {
      if (this.job === job) [this.job, this.preview] = [null, null];
      this.changed();
    }
    return false;
  }

  stop() {
    this.job?.then((number) => api.json(`jobs/${number}`, "DELETE")).catch(() => {}); // it has failed by itself
    [this.job, this.preview] = [null, null];
    this.changed();
  }

  async save(marker) {
    const marks = this.marks;
    const saved = await api.json(`${this.path}/marks`, "PUT", { marks: this.document(marker), revision: this.revision });
    const { marked_at } = saved.marks;
    Object.assign(this, { revision: saved.revision, origin: "saved", start: { ...marks, marker, marked_at } });
    this.changed();
  }

  document(marker) {
    return { ...this.marks, marker, source: this.source };
  }

  /** Take up what has been saved elsewhere. The marks made here stay one step back. */
  async catchUp() {
    const { marks, revision, origin } = await api.json(this.path);
    Object.assign(this, { revision, origin, start: marks ?? (await this.versions()).automatic });
    this.change(this.start);
  }

  withdraw() {
    return api.json(`${this.path}/marks`, "DELETE", { revision: this.revision });
  }

  #layerOf(tracks, at) {
    return new Layer(tracks, at, this.layout.points.map(({ name }) => name));
  }

  #loadPoints(frame) {
    return Promise.all([this.layer, this.preview].map((layer) => layer?.load(frame, frame - TRAIL_FRAMES)));
  }

  /** The frame may move on while its points are fetched. */
  async #loaded(layer) {
    for (let frame; frame !== this.player.wanted; ) {
      frame = this.player.wanted;
      await layer.load(frame, frame - TRAIL_FRAMES, this.frame);
    }
    return layer;
  }

  async #take(tracks, own, trackedFrom) {
    const layers = tracks.layers.map((_, at) => this.#layerOf(tracks, at));
    const kept = this.layout.startsAtMarks && (layers.find(({ label }) => label === this.layer?.label) ?? layers[0]);
    const layer = kept || layers[own] || null;
    if (layer) await this.#loaded(await layer.loadCurves());
    Object.assign(this, { tracks: { ...tracks, layers }, layer, own: layers[own], trackedFrom });
    this.changed();
  }

  async #takePreview(tracks) {
    this.preview = await this.#loaded(this.#layerOf(tracks, 0));
    say(`Frames ${tracks.first} to ${tracks.last} show a preview from the correction, until the whole recording is tracked.`);
  }
}
