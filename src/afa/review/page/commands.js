// What each key and button does to the open recording. `page` is the state that view.js draws.

import * as api from "./api.js";
import { spoken } from "./diagram.js";
import { ask, byId, clamp, complain, html, say } from "./dom.js";
import { eventCommands, told } from "./events.js";
import { anchorsOf, faceOn, markedOn, uncorrected, withPoints } from "./marks.js";
import { signed } from "./view.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1], a: [-1, 0], d: [1, 0], w: [0, -1], s: [0, 1] };
const PAN_PX = 60;

export function commandsOf(page) {
  const { layout, stage, timeline } = page;
  const names = layout.points.map(({ name }) => name);
  const marker = () => byId("marker").value.trim();
  let clicksMove = false;
  let saving = null;

  async function go(frame) {
    page.work.player.pause();
    if (page.clicks) page.clicks = page.work.marks ? null : []; // anchors belong to one frame
    await page.work.player.go(frame);
    stage.keepInSight(Object.values(page.work?.points ?? {}));
  }

  const step = (by) => go(page.work.player.wanted + by);

  /** To the next of some frames, or with Shift to the one before. */
  function goAmong(frames, event, what) {
    const { wanted } = page.work.player;
    const frame = event.shiftKey ? frames.findLast((own) => own < wanted) : frames.find((own) => own > wanted);
    say(frame ? "" : `There is no ${event.shiftKey ? "earlier" : "later"} ${what}.`);
    if (frame) go(frame);
    return frame;
  }

  /** Throws the reason why this frame's points cannot be changed. */
  function checkEditable({ anew = false } = {}) {
    const { marks, frame, first, player } = page.work;
    player.pause();
    if (layout.second && frame !== first) throw new Error(`The frame to mark is ${first}.`);
    if (!anew && !marks) throw new Error("Mark the face by three clicks first.");
    if (!anew && frame < marks.frame) throw new Error(`Only frames after the marks, on frame ${marks.frame}, can be corrected.`);
  }

  function inside(place) {
    const { width, height } = page.work.player.picture;
    return [clamp(place[0], 0, width - 1), clamp(place[1], 0, height - 1)];
  }

  function move(name, place, gesture) {
    checkEditable();
    page.work.change(withPoints(page.work.marks, page.work.frame, { [name]: inside(place) }), gesture);
    say("");
  }

  function choose(name) {
    page.work.player.pause();
    Object.assign(page, { chosen: name, clicks: null, aim: null, unit: null });
    page.shows.points = true;
    if (page.work.points[name]) stage.keepInSight([page.work.points[name]]);
  }

  function markAnew(points) {
    const { work } = page;
    const marks = markedOn(work.marks, work.frame, points);
    const dropped = Object.keys(work.marks?.corrections ?? {}).length - Object.keys(marks.corrections).length;
    work.change(marks);
    return dropped ? ` The corrections on ${dropped} earlier frame${dropped > 1 ? "s are" : " is"} dropped; Undo brings them back.` : "";
  }

  function click(place) {
    const { work, clicks, chosen } = page;
    if (!clicks) return chosen && !work.points[chosen] ? move(chosen, place) : (page.chosen = null);
    checkEditable({ anew: true });
    if (clicks.push(inside(place)) < 3) return;
    const anchors = anchorsOf(clicks);
    page.clicks = anchors ? null : [];
    if (!anchors) throw new Error("Those three places do not make a face. Start again with their right eye.");
    if (work.marks && work.frame > work.marks.frame && !clicksMove) {
      work.change(withPoints(work.marks, work.frame, anchors));
      return say("The anchors are corrected on this frame. Track again (T) finds the other points from them.");
    }
    say(`The points are placed as on an average face. Move each to its own place; N takes them in turn.${markAnew(faceOn(anchors, layout.points))}`);
    stage.fit(Object.values(work.points));
    choose(names[0]);
  }

  /** On a frame after the marks, the clicks are a correction, unless they are to move the marks there. */
  function anchors({ moves = false } = {}) {
    checkEditable({ anew: true });
    clicksMove = moves;
    if (!Object.keys(page.work.points).length) stage.fit();
    Object.assign(page, { clicks: [], aim: null, chosen: null, unit: null });
    say("");
    byId("stage").focus();
  }

  const isAiming = () => page.clicks || (page.chosen && !page.work.points[page.chosen]);

  function arrow(event) {
    const direction = DIRECTIONS[event.key];
    const along = (from, by) => from.map((start, axis) => start + by * direction[axis]);
    if (isAiming()) {
      page.aim = inside(along(page.aim ?? stage.centre, (event.shiftKey ? 25 : event.altKey ? 1 : 4) / stage.scale));
      stage.keepInSight([page.aim]);
    } else if (page.chosen) {
      move(page.chosen, along(page.work.points[page.chosen], event.shiftKey ? 5 : event.altKey ? 0.25 : 1), `${page.chosen} ${page.work.frame}`);
      stage.keepInSight([page.work.points[page.chosen]]);
    } else if (direction[0]) return step(direction[0] * (event.shiftKey ? 10 : 1));
  }

  async function markHere() {
    checkEditable({ anew: true });
    const { work } = page;
    const frame = work.frame;
    if (frame === work.marks?.frame) return;
    if (layout.startsAtMarks && frame === work.count) throw new Error("A sequence starts at rest, so its last frame cannot be the resting one.");
    const found = Object.keys(work.points).length === names.length ? work.points : (await api.json(`${work.path}/found/${frame}`))?.points;
    const points = found ?? (work.marks && { ...work.marks.points, ...work.points }); // with no face, as they lay
    if (work.closed || work.frame !== frame) return;
    if (!points) return anchors({ moves: true });
    say(`${layout.startsAtMarks ? "The sequence now starts at rest" : "The marks are now"} on frame ${frame}. Check its points.${markAnew(points)}`);
  }

  function rest() {
    if (layout.startsAtMarks) return markHere();
    const { work } = page;
    checkEditable({ anew: true });
    if (work.layer?.neutral) throw new Error(`This face’s rest was given as a neutral (${work.layer.neutral}), which overrides any frame chosen here. afa code --reset forgets it.`);
    if (!work.marks || Object.keys(work.points).length < names.length) throw new Error("The resting frame must show the whole face, with all its points.");
    work.change({ ...work.marks, resting_frame: work.frame });
    say(`Frame ${work.frame} is now the resting face. Track again (T) to see the units measured from it.`);
  }

  async function track({ quietly = false } = {}) {
    const { work } = page;
    if (layout.second) return;
    if (!quietly) say("Tracking. You can go on working meanwhile.");
    if (!(await work.track()) || work.closed) return;
    if (work.tracks.notes.length) complain(work.tracks.notes.join(" "));
    else if (!quietly) say(work.unsaved ? "Tracked. Save to keep the marks." : "Tracked.");
  }

  /** Resolves to whether the marks were saved. */
  async function save() {
    const { work } = page;
    if (!work.marks && !work.editsChanged) throw new Error("There are no marks to save yet.");
    if (!marker()) {
      byId("marker").focus();
      throw new Error("Give your name, at the bottom left. It is saved with the marks.");
    }
    await saving; // or a key that repeats would find its own save to be somebody else's
    if (!work.unsaved && (work.origin === "saved" || work.editsRevision)) return true;
    const before = work.signature?.marker;
    if (work.marksChanged && work.origin === "saved" && before && before !== marker()) {
      const advice = layout.second ? "" : " To mark independently of them, run afa review with --second.";
      if (!(await ask(`${before} saved the present marks. Yours will replace them, and theirs will be kept under “Other marks”.${advice}`, { yes: "Replace them" }))) return false;
    }
    try {
      const saved = work.save(marker());
      saving = saved.catch(() => {});
      await saved;
    } catch (error) {
      await recover(work, error);
      return false;
    }
    page.list.markSaved(work.key, true);
    say(`Saved. Run ${layout.command} again to ${layout.second ? "compare the markers" : "bring the results up to date"}.`);
    return true;
  }

  async function recover(work, error) {
    complain(`Not saved: ${error.message}`);
    if (error.status === 409) {
      if (!(await ask(`${error.message} Yours are not saved.`, { yes: "Show the newer work" }))) return;
      await work.catchUp();
      say("This is the newer work, with your edits of events added. Undo brings your marks back. Then save again.");
      if (work.needsTracking) await track({ quietly: true });
    } else if (await ask(`Not saved: ${error.message}`, { yes: `Download my ${work.editsChanged ? "work" : "marks"} as a file` })) {
      const download = (document, suffix) => html("a", { href: URL.createObjectURL(new Blob([JSON.stringify(document, null, 1)])), download: work.name + suffix }).click();
      if (work.marksChanged || !work.editsChanged) download({ ...layout.header, ...work.document(marker()), marked_at: new Date().toISOString() }, ".json");
      if (work.editsChanged) download({ ...layout.editsHeader, ...work.state.edits }, ".edits.json");
    }
  }

  async function versions() {
    const { work } = page;
    const { automatic, saved } = await work.versions();
    const answers = Object.fromEntries(saved.map((marks, at) => [`saved ${at}`, `Saved by ${signed(marks)}`]));
    const answer = await ask(
      "Go back to other marks. Undo returns to the present ones.",
      { automatic: automatic ? "The automatic marks" : "No marks: no face was found", ...answers, ...(work.revision && { withdraw: `Withdraw the saved marks, so that ${layout.command} no longer uses them` }) },
      { menu: true },
    );
    if (answer === "withdraw") {
      await work.withdraw().catch((error) => Promise.reject(new Error(`Not withdrawn: ${error.message}`)));
      page.list.markSaved(work.key, false);
      await work.catchUp();
      say("Withdrawn. They can still be found under “Other marks”.");
    } else if (answer === "automatic") work.change(null);
    else if (answer) work.restore(saved[answer.split(" ")[1]]);
    if (!answer) return;
    await go(work.marks?.frame ?? work.first);
    if (work.needsTracking) await track({ quietly: true });
  }

  async function retrace(way) {
    const { work } = page;
    const { edits } = work.state;
    say("");
    const { frame } = await work.retrace(way);
    page.event = { apex: frame };
    await go(frame);
    if (edits.faces !== work.state.edits.faces && work.needsTracking) await track({ quietly: true });
  }

  function nextPoint(by) {
    const at = names.indexOf(page.chosen);
    choose(names.at(at < 0 ? Math.min(by, 0) : (at + by) % names.length));
  }

  const zoom = (factor) => stage.zoom(factor, page.work.points[page.chosen] ?? page.aim ?? stage.centre);

  return {
    ...eventCommands(page, { go, track }),
    go, choose, move, click, anchors, arrow, markHere, rest, track, versions,
    write: save,
    async save() {
      const { work } = page;
      page.saving = save();
      if ((await page.saving) && page.work === work && work.needsTracking && !work.job) await track({ quietly: true });
    },
    stop() {
      if (page.work.job) say("Stopped.");
      page.work.stop();
    },
    nextPoint: () => nextPoint(1),
    previousPoint: () => nextPoint(-1),
    release() {
      Object.assign(page, { chosen: null, clicks: null });
      byId("stage").focus();
    },
    place: () => isAiming() && click((page.aim ??= stage.centre)),
    uncorrect() {
      const { work, chosen } = page;
      if (!Object.keys(work.corrections).length) return;
      say(chosen in work.corrections ? `${spoken(chosen)} is left to the tracker again.` : "This frame is left to the tracker again.");
      work.change(uncorrected(work.marks, work.frame, chosen));
    },
    undo: () => (page.clicks?.length ? page.clicks.pop() : page.work.history.canUndo && retrace("undo")),
    redo: () => page.work.history.canRedo && retrace("redo"),
    async play() {
      const { player, count, marks, first } = page.work;
      if (player.playing) return player.pause();
      Object.assign(page, { clicks: null });
      if (player.wanted >= count) await go(layout.startsAtMarks ? (marks?.frame ?? first) : 1);
      player.play(count);
    },
    back: () => step(-1),
    forward: () => step(1),
    leap: (event) => step(Math.round(page.work.rate) * (event.key === "PageUp" ? -1 : 1)),
    marked: () => go(page.work.marks?.frame ?? page.work.first),
    last: () => go(page.work.count),
    goTo: () => byId("frame").select() ?? byId("frame").focus(),
    event(event) {
      const { layer } = page.work;
      const events = (layer?.events ?? []).toSorted((one, other) => one.apex - other.apex);
      const frame = goAmong(events.map(({ apex }) => apex), event, "event");
      if (frame) say(`Apex of ${events.filter(({ apex }) => apex === frame).map((own) => told(own, layer)).join("; ")}.`);
    },
    doubt: (event) => goAmong(page.work.layer?.doubts() ?? [], event, "uncertain stretch"),
    correction: (event) => goAmong(Object.keys(page.work.marks?.corrections ?? {}).map(Number), event, "correction"),
    narrow: () => timeline.zoom(2),
    widen: () => timeline.zoom(1 / 2),
    zoomIn: () => zoom(1.4),
    zoomOut: () => zoom(1 / 1.4),
    pan: (event) => stage.pan(DIRECTIONS[event.key.toLowerCase()].map((along) => along * PAN_PX)),
    fitFace: () => stage.fit(Object.values(page.work.points)),
    fitPicture: () => stage.fit(),
    togglePoints: () => (page.shows.points = !page.shows.points),
    toggleTrails: () => (page.shows.trails = !page.shows.trails),
    async showLayer(at) {
      const { work } = page;
      page.event = null;
      await work.show(work.tracks.layers[at]);
      if (!Object.keys(work.points).length) await go(work.layer.automatic?.frame ?? work.frame);
      if (!layout.startsAtMarks) stage.fit(Object.values(work.points));
    },
    nextLayer() {
      const layers = page.work.tracks?.layers ?? [];
      return layers.length > 1 && this.showLayer((layers.indexOf(page.work.layer) + 1) % layers.length);
    },
  };
}
