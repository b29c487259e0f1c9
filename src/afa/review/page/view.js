// Drawing the whole page from the open recording and from what the user has chosen.

import { spoken } from "./diagram.js";
import { byId, clock, html, write } from "./dom.js";
import { chosenEvent, eventsOf, isChecked, told } from "./events.js";
import { ANCHORS } from "./marks.js";

const ASKED = ["the inner corner of their right eye", "the inner corner of their left eye", "the point where the nose’s septum meets the upper lip"];
const ALWAYS = ["help"];

export function draw(page) {
  const { layout, work, stage, timeline, diagram, chosen, clicks, aim, unit } = page;
  const event = chosenEvent(page);
  const shows = { ...page.shows, points: page.shows.points && !unit }; // they would hide what is to be judged
  const points = work?.frame ? work.points : {};
  const wanted = clicks ? ANCHORS[clicks.length] : chosen;
  stage.draw({
    picture: work?.player.picture,
    points: clicks ? Object.fromEntries(clicks.map((place, at) => [ANCHORS[at], place])) : shows.points ? points : {},
    corrected: work?.corrections,
    trail: work && shows.points && shows.trails && !clicks ? work.trail : [],
    chosen: clicks ? null : chosen,
    aim: clicks || (chosen && !points[chosen]) ? aim : null,
    placing: clicks || (chosen && !points[chosen] && !work?.player.playing),
  });
  diagram.show(wanted, clicks ? aim : points[chosen]);
  timeline.show(work && { count: work.count, layer: work.layer, events: work.layer?.events, flags: flags(work), unit, event }, work?.frame);
  drawButtons(work, page.shows, event);
  drawChecking(page, event);
  drawLayers(work);
  write("hint", !work?.ready ? "" : unit ? checking(work, event) : hint(work, points, chosen, clicks));
  write("standing", work?.ready ? standing(work) : "");
  byId("standing").classList.toggle("unsaved", Boolean(work?.unsaved));
  byId("outdated").hidden = !work?.outdated;
  byId("timeline").classList.toggle("outdated", Boolean(work?.outdated));
  byId("working").hidden = !work?.job;
  if (work?.share) byId("progress").value = work.share;
  else byId("progress").removeAttribute("value");
  write("title", `${work?.unsaved ? "• " : ""}${work?.name ?? layout.title} – afa review`);
  if (work?.frame) drawTransport(work);
  else write("count", "");
}

function drawTransport({ frame, count, player, layer }) {
  for (const input of [byId("scrub"), byId("frame")]) input.max = count;
  byId("scrub").value = player.wanted;
  if (document.activeElement !== byId("frame")) byId("frame").value = frame;
  byId("stage").dataset.frame = frame;
  const seconds = layer?.seconds(frame);
  write("count", `of ${count}${Number.isFinite(seconds) ? ` · ${clock(seconds)}` : ""}`);
  write("play", player.playing ? "Pause" : "Play");
}

function drawChecking({ layout, work, unit }, event) {
  const select = byId("unit");
  if (select.options.length < 2) select.append(...layout.units.map((own) => html("option", { value: own.unit })));
  if (select.events !== work?.layer?.events) {
    select.events = work?.layer?.events;
    for (const [at, own] of layout.units.entries()) {
      const events = eventsOf(work?.layer, own.unit);
      const left = events.filter((one) => !isChecked(one)).length;
      select.options[at + 1].text = `AU ${own.unit} ${own.name}: ${left ? `${left} of ${events.length} to check` : events.length ? "all checked" : "no events"}`;
    }
  }
  select.value = unit ?? "";
  select.disabled = !work?.layer?.graded.length;
  document.body.classList.toggle("checking", Boolean(unit));
  for (const button of document.querySelectorAll("[data-do=regrade]")) button.ariaCurrent = +button.value === Math.floor(event?.peak);
}

function checking({ layer, player }, event) {
  if (!event) return player.playing ? "" : "E goes to an event, and B adds one here.";
  return `${told(event, layer)}. ${isChecked(event) ? `Checked by ${event.by || "you"}.` : "Y accepts it, Delete removes it, Space plays it."}`;
}

function drawButtons(work, shows, event) {
  const possible = work?.ready && {
    undo: work.history.canUndo,
    redo: work.history.canRedo,
    save: work.unsaved || (work.marks && work.origin !== "saved" && !work.editsRevision),
    ...Object.fromEntries(["accept", "reject", "regrade", "startHere", "endHere"].map((command) => [command, event])),
    turnSide: work.layout.units.find(({ unit }) => unit === event?.unit)?.sided,
    marked: work.marks && work.frame !== work.marks.frame,
    markHere: work.frame !== work.marks?.frame,
    uncorrect: Object.keys(work.corrections).length,
    rest: work.frame !== (work.layout.startsAtMarks ? work.marks?.frame : work.marks?.resting_frame),
  };
  for (const button of document.querySelectorAll("[data-do]")) {
    const command = button.dataset.do;
    button.disabled = !ALWAYS.includes(command) && (!possible || (command in possible && !possible[command]));
  }
  document.querySelector("[data-do=togglePoints]").ariaPressed = shows.points;
  document.querySelector("[data-do=toggleTrails]").ariaPressed = shows.trails;
}

function drawLayers(work) {
  const select = byId("layer");
  const labels = work?.tracks?.layers.map(({ label }) => label) ?? [];
  if (`${labels}` !== `${[...select.options].map(({ text }) => text)}`) select.replaceChildren(...labels.map((label) => html("option", {}, label)));
  select.selectedIndex = labels.indexOf(work?.layer?.label);
  select.hidden = labels.length < 2;
  write("graded-by", work?.layer ? grading(work) : "");
}

function grading({ layer, layout, tracks }) {
  if (!layer.graded.length) return "No units are graded from these tracks.";
  const lacking = layout.units.map(({ unit }) => unit).filter((unit) => !layer.graded.includes(unit));
  const told = lacking.length ? `Not graded: AU ${lacking.join(", ")}. ` : "";
  return `${told}Grades run from 0 to 5, by a model trained on ${tracks.gradedBy}.`;
}

/** The frames that have a letter above the curves. */
function flags(work) {
  const letters = new Map();
  const add = (frame, letter) => frame && letters.set(+frame, (letters.get(+frame) ?? "") + letter);
  const { marks } = work;
  add(marks?.frame, "M");
  add(work.restingFrame, "R");
  for (const frame of Object.keys(marks?.corrections ?? {})) add(frame, "C");
  return [...letters];
}

export const signed = ({ marker, marked_at }) =>
  `${marker || "an unnamed marker"}${marked_at ? `, ${new Date(marked_at).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" })}` : ""}`;

function standing({ marks, unsaved, origin, signature, state }) {
  if (unsaved) return "Changes are not saved";
  const edit = state.edits.events.at(-1) ?? state.edits.faces.at(-1);
  if (edit) return `Edited by ${signed({ marker: edit.by, marked_at: edit.at })}`;
  if (!marks) return "No face was found";
  if (origin === "saved" && signature) return `Saved by ${signed(signature)}`;
  return origin ? `Marks from ${origin}` : "Automatic marks, which nobody has checked";
}

function hint(work, points, chosen, clicks) {
  const { marks, frame, layout } = work;
  if (clicks) return `${marks ? "" : "No face was found. "}Click ${ASKED[clicks.length]} (${clicks.length + 1} of 3), or aim with the arrow keys and press Enter.`;
  if (work.player.playing) return "";
  if (layout.second) return frame === work.first ? "Drag each point to its place, then save." : `The frame to mark is ${work.first}. Home goes there.`;
  if (!marks) return "Find a frame that shows the face, then mark it by three clicks (3).";
  if (frame === marks.frame) return `The marked frame${frame === work.restingFrame ? ", at rest" : ""}. Drag any point that is out of place.`;
  if (frame < marks.frame) return `Before the marks, on frame ${marks.frame}. To start here, ${layout.startsAtMarks ? "make this the resting frame (R)" : "move them here (M)"}.`;
  if (chosen && !points[chosen]) return `${spoken(chosen)} was not measured here. Click its place, or press Esc.`;
  if (Object.keys(work.corrections).length) return work.outdated && !work.job ? "Corrected. Track again (T) to go on from here." : "A corrected frame.";
  if (!Object.keys(points).length) return work.job ? "" : "No face is tracked here. If it is in view, three clicks (3) take it up again.";
  return "Tracked points. Drag one to correct it from this frame on.";
}
