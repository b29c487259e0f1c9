// The open recording: its marks and edits as they are being changed, its tracks, and the frame on show.
// A state is { marks, edits }. Its marks are by slot, one for each face that a person has marked.

import * as api from "./api.js";
import { complain, say } from "./dom.js";
import { History } from "./history.js";
import { content } from "./marks.js";
import { Player } from "./player.js";
import { Layer } from "./tracks.js";

const TRAIL_FRAMES = 12;
const POLL_MS = 150;
const NO_EDITS = { events: [], faces: [], places: {} };

let slots = 0;
const slotted = (document) => Object.fromEntries((document ? [document, ...document.others] : []).map((own) => [++slots, content(own)]));
const marksKey = ({ marks }) => JSON.stringify(Object.values(marks));
const tracksKey = (state) => marksKey(state) + JSON.stringify(state.edits.faces.map(({ face, into }) => [face, into]));
const isSameList = (one, other) => one.length === other.length && one.every((own, at) => own === other[at]);

export class Work {
  tracks = null;
  layer = null; // the one on show
  automatic = null; // its marks, until a person changes them
  trackedFrom = undefined; // the key of the state that gave the tracks
  preview = null;
  job = null;
  share = 0;
  closed = false;
  #slotOf = new Map(); // by face

  /** `changed` is called whenever there is something new to draw. */
  static async open(key, layout, changed) {
    const path = `recordings/${key}`;
    return new Work(key, path, await api.json(path), layout, changed);
  }

  constructor(key, path, { marks, ...opened }, layout, changed) {
    Object.assign(this, opened, { key, path, layout, signature: marks, changed: () => this.closed || changed() });
    this.#begin({ marks: slotted(marks), edits: NO_EDITS });
    this.player = new Player(path, opened, {
      prepare: (frame) => this.#loadPoints(frame),
      shown: this.changed,
      failed: (error) => complain(error.message),
    });
  }

  get state() {
    return this.history.state;
  }

  /** Of the face on show. */
  get marks() {
    return this.state.marks[this.slot] ?? this.automatic;
  }

  get frame() {
    return this.player.frame;
  }

  get marksChanged() {
    return this.state.marks !== this.start.marks && marksKey(this.state) !== marksKey(this.start);
  }

  get editsChanged() {
    return ["events", "faces"].some((kind) => !isSameList(this.state.edits[kind], this.start.edits[kind]));
  }

  get unsaved() {
    return this.marksChanged || this.editsChanged;
  }

  get outdated() {
    return Boolean(this.tracks) && this.trackedFrom !== tracksKey(this.state);
  }

  get needsTracking() {
    return this.outdated || (Boolean(this.marks) && !this.tracks);
  }

  /** Fetch the last run's tracks, and the automatic marks. */
  async load() {
    const stored = this.layout.second ? null : await api.json(`${this.path}/tracks`).catch((error) => void this.notes.push(error.message));
    if (stored) {
      this.#begin({ ...this.state, edits: stored.edits });
      await this.#take(stored, this.state, stored.current);
    }
    if (!this.marks) await this.versions();
  }

  async versions() {
    const versions = await api.json(`${this.path}/versions`, "POST", { marks: this.marks });
    this.automatic = versions.automatic && content(versions.automatic);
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
    return this.marks?.corrections[this.frame] ?? {};
  }

  get points() {
    return this.frame === this.marks?.frame ? this.marks.points : { ...this.tracked(this.frame), ...this.corrections };
  }

  get trail() {
    return Array.from({ length: TRAIL_FRAMES }, (_, back) => this.tracked(this.frame - back));
  }

  get restingFrame() {
    if (this.layout.startsAtMarks) return this.marks?.frame;
    return (!this.layer?.neutral && this.marks?.resting_frame) || this.layer?.restingFrame;
  }

  change(marks, gesture = null) {
    const { [this.slot]: _, ...others } = this.state.marks;
    this.#change({ marks: marks ? { ...others, [this.slot]: content(marks) } : others }, gesture);
  }

  /** All faces' marks, from a saved file. */
  restore(document) {
    this.#change({ marks: slotted(document) });
    this.#showFirstSlot();
  }

  /** `changes` replace the edits' lists of `events` or of `faces`. Undo goes back to `frame`. */
  edit(changes, frame = this.frame) {
    this.#change({ edits: { ...this.state.edits, ...changes } }, null, frame);
  }

  /** Resolves to where the change was made. `way` is undo or redo. */
  async retrace(way) {
    const where = this.history[way]();
    const layer = this.tracks?.layers.find(({ label }) => label === where.label);
    if (layer && layer !== this.layer) await this.show(layer);
    this.slot = where.slot;
    await this.#applyEdits();
    return where;
  }

  async show(layer) {
    await Promise.all([layer.loadCurves(), layer.load(this.frame, this.frame - TRAIL_FRAMES)]);
    this.#enter(layer);
    await this.#applyEdits();
  }

  /** Resolves to true once the new tracks are on show, and to false if it was stopped. */
  async track() {
    const { state } = this;
    const marks = this.#ordered(state).map((slot) => state.marks[slot]);
    const wanted = { marks: marks.length ? { ...marks[0], others: marks.slice(1) } : null, edits: state.edits, frame: this.frame, points: this.points };
    const [job, order] = [(this.job = api.json(`${this.path}/jobs`, "POST", wanted)), this.#ordered(state)];
    [this.share, this.preview] = [0, null];
    this.changed();
    try {
      const number = await job;
      while (this.job === job) {
        const { tracks, preview, share } = await api.json(`jobs/${number}`);
        if (this.job !== job) break;
        if (tracks) {
          await this.#take(tracks, state, true, order);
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

  /** With nothing changed, it saves the marks as they are, which says that a person has looked. */
  async save(marker) {
    const { state, editsChanged, marksChanged } = this;
    if (editsChanged) {
      const { revision, by, at } = await api.json(`${this.path}/edits`, "PUT", { edits: state.edits, marker, revision: this.editsRevision });
      for (const edit of [...state.edits.events, ...state.edits.faces]) if (!edit.at) Object.assign(edit, { by, at });
      [this.editsRevision, this.start] = [revision, { ...this.start, edits: state.edits }];
    }
    if (marksChanged || !editsChanged) {
      const saved = await api.json(`${this.path}/marks`, "PUT", { marks: this.document(marker), revision: this.revision });
      Object.assign(this, { revision: saved.revision, origin: "saved", signature: saved.marks, start: { ...this.start, marks: state.marks } });
    }
    this.changed();
  }

  document(marker) {
    const [first = this.automatic, ...others] = Object.values(this.state.marks);
    return { ...first, others, marker, source: this.source };
  }

  /** Take up what has been saved elsewhere. Marks made here stay one step back, and edits are added to the others'. */
  async catchUp() {
    const { marks, revision, origin, editsRevision } = await api.json(this.path);
    if (editsRevision !== this.editsRevision) {
      const { edits } = await api.json(`${this.path}/tracks`);
      const joined = (kind) => [...edits[kind], ...this.state.edits[kind].filter(({ at }) => !at)];
      this.edit({ events: joined("events"), faces: joined("faces") });
      [this.editsRevision, this.start] = [editsRevision, { ...this.start, edits }];
    }
    if (revision === this.revision) return;
    if (!marks) await this.versions();
    this.restore(marks);
    Object.assign(this, { revision, origin, signature: marks, start: { ...this.start, marks: this.state.marks } });
  }

  withdraw() {
    return api.json(`${this.path}/marks`, "DELETE", { revision: this.revision });
  }

  #begin(state) {
    [this.start, this.history] = [state, new History(state)];
    this.#showFirstSlot();
  }

  #showFirstSlot() {
    this.slot = Object.keys(this.state.marks)[0] ?? `${++slots}`;
  }

  #change(changes, gesture = null, frame = this.frame) {
    this.history.change({ ...this.state, ...changes }, { frame, label: this.layer?.label, slot: this.slot }, gesture);
    this.changed();
    if (changes.edits) this.#applyEdits().catch((error) => complain(error.message));
  }

  /** The slots that have marks, that of the face on show first. */
  #ordered({ marks }) {
    return Object.keys(marks).sort((one, other) => (other === this.slot) - (one === this.slot));
  }

  #enter(layer) {
    this.layer = layer;
    if (layer?.automatic || !this.layout.startsAtMarks) this.automatic = layer?.automatic ? content(layer.automatic) : null;
    if (!layer || this.layout.startsAtMarks) return;
    if (!this.#slotOf.has(layer.face)) this.#slotOf.set(layer.face, `${++slots}`);
    this.slot = this.#slotOf.get(layer.face);
  }

  async #applyEdits() {
    await this.layer?.apply(this.state.edits.events);
    this.changed();
  }

  #layerOf(tracks, at) {
    return new Layer(tracks, at, this.layout);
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

  /** `order` has the slots of the marks that the tracks' `owners` speak of. */
  async #take(tracks, state, isCurrent, order = Object.keys(state.marks)) {
    const layers = tracks.layers.map((_, at) => this.#layerOf(tracks, at));
    const marked = !this.layout.startsAtMarks && layers[tracks.owners[order.indexOf(this.slot)]];
    const layer = marked || (layers.find(({ label }) => label === this.layer?.label) ?? layers[this.layout.startsAtMarks ? 0 : tracks.owners[0]] ?? null);
    if (layer) await this.#loaded(await layer.loadCurves());
    // A slot without marks stays its face's, so that Redo finds it.
    const spare = [...this.#slotOf].filter(([, slot]) => !order.includes(slot));
    this.#slotOf = new Map([...spare, ...order.map((slot, at) => [layers[tracks.owners[at]]?.face, slot])]);
    // Tracks of a later release may number the faces otherwise.
    if (!this.layout.startsAtMarks && JSON.stringify(tracks.edits.places) !== JSON.stringify(state.edits.places) && state.edits === this.state.edits) {
      if (!this.editsChanged) this.start = { ...this.start, edits: tracks.edits };
      this.history.state = { ...this.state, edits: tracks.edits };
      state = { ...state, edits: tracks.edits };
    }
    Object.assign(this, { tracks: { ...tracks, layers }, trackedFrom: isCurrent ? tracksKey(state) : undefined });
    if (layer || this.layer) this.#enter(layer);
    await this.#applyEdits();
  }

  async #takePreview(tracks) {
    this.preview = await this.#loaded(this.#layerOf(tracks, 0));
    say(`Frames ${tracks.first} to ${tracks.last} show a preview from the correction, until the whole recording is tracked.`);
  }
}
