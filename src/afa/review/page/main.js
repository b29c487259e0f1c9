// Puts the page together, and opens recordings.

import * as api from "./api.js";
import { commandsOf } from "./commands.js";
import { Diagram } from "./diagram.js";
import { ask, byId, complain, say, write } from "./dom.js";
import { bind } from "./keys.js";
import { List } from "./list.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";
import { draw } from "./view.js";
import { Work } from "./work.js";

const SURVEY_POLL_MS = 2000;

addEventListener("unhandledrejection", ({ reason }) => complain(reason.message));
const [layout, listing] = await Promise.all([api.json("layout"), listed()]);
export const page = { layout, work: null, unit: null, event: null, chosen: null, clicks: null, aim: null, shows: { points: true, trails: true } };
const redraw = () => draw(page);
let opening = null;
let opened = null; // resolves when the recording that was asked for last is ready

page.list = new List((key) => (opened = open(key)));
page.diagram = new Diagram(layout.points, (name) => run("choose", name));
page.timeline = new Timeline(layout.units, run);
page.stage = new Stage(layout.points, {
  choose: (name) => run("choose", name),
  drag: (...what) => run("move", ...what),
  click: (place) => run("click", place),
});
const commands = commandsOf(page);
const anytime = {
  nextRecording: () => page.list.move(1),
  previousRecording: () => page.list.move(-1),
  find: () => byId("filter").focus(),
  help: () => byId("keys").showModal(),
};

/** Do a command, draw what it changed, and tell why if it cannot be done. */
async function run(command, ...what) {
  if (command in anytime) return anytime[command]();
  if (command === "save" && !page.work?.ready) await (page.saving = opened);
  if (!page.work?.ready) return;
  try {
    await commands[command](...what);
  } catch (error) {
    complain(error.message);
  }
  redraw();
}

async function mayLeave() {
  for (let awaited; awaited !== page.saving; ) await (awaited = page.saving)?.catch(() => {});
  if (!page.work?.unsaved) return true;
  const answer = await ask(`The changes to ${page.work.name} are not saved.`, { save: "Save them", discard: "Discard them" });
  return answer === "save" ? commands.write() : answer === "discard";
}

async function open(key) {
  if (!(await mayLeave())) return;
  const mine = (opening = Symbol());
  page.work?.close();
  Object.assign(page, { work: null, event: null, chosen: null, clicks: null, aim: null });
  history.replaceState(null, "", `#${key}`);
  write("name", page.list.choose(key).name);
  say("Opening…");
  redraw();
  try {
    const work = await Work.open(key, layout, redraw);
    if (opening !== mine) return;
    page.work = work;
    page.timeline.look(work.first, work.count);
    say("");
    await work.player.go(work.marks?.frame ?? work.first);
    page.stage.fit(Object.values(work.marks?.points ?? {}));
    await work.load();
    await work.player.go(work.marks?.frame ?? work.first);
    if (opening !== mine || !work.frame) return;
    work.ready = true;
    page.clicks = work.marks ? null : [];
    redraw();
    page.stage.fit(Object.values(work.points));
    const notes = [...work.notes, ...(work.outdated ? [] : (work.tracks?.notes ?? []))];
    if (page.unit) await run("chooseUnit", work.layer?.graded.length ? page.unit : null);
    if (notes.length) complain(notes.join(" "));
    if (work.needsTracking) run("track", { quietly: true });
  } catch (error) {
    if (opening === mine) complain(error.message);
  }
}

/** A fault, as in a manifest that is being edited, is shown until it is mended. */
async function listed() {
  const listing = await api.json("recordings").catch((error) => ({ fault: error.message }));
  write("fault", listing.fault ?? "");
  return listing;
}

async function refreshList(given) {
  const { recordings, pending } = given ?? (await listed());
  if (!recordings) return;
  page.list.fill(recordings, pending);
  if (pending && given !== undefined) setTimeout(() => refreshList(null), SURVEY_POLL_MS);
  if (opened) return;
  const first = recordings.find(({ key }) => `#${key}` === location.hash) ?? recordings[0];
  if (first) opened = open(first.key);
  else say("There are no recordings here.");
}

document.body.classList.toggle("second", layout.second);
document.body.classList.toggle("coded", !layout.startsAtMarks);
write("project", layout.title);
write("role", layout.second ? "2nd marker" : "Marker");
byId("marker").value = sessionStorage[`marker ${layout.start}`] ?? layout.marker;
byId("marker").addEventListener("input", ({ target }) => (sessionStorage[`marker ${layout.start}`] = target.value));
byId("scrub").addEventListener("input", ({ target }) => run("go", target.valueAsNumber));
byId("scrub").addEventListener("pointerup", () => byId("stage").focus());
byId("frame").addEventListener("change", ({ target }) => target.value && run("go", Math.round(target.valueAsNumber)));
byId("frame").addEventListener("blur", redraw);
for (const id of ["frame", "marker"]) byId(id).addEventListener("keydown", ({ key }) => key === "Enter" && byId("stage").focus());
byId("layer").addEventListener("change", ({ target }) => run("showLayer", target.selectedIndex));
addEventListener("beforeunload", (event) => page.work?.unsaved && event.preventDefault());
addEventListener("focus", () => refreshList()); // a run may have ended in the terminal
byId("unit").addEventListener("change", ({ target }) => byId("stage").focus() ?? run("chooseUnit", +target.value || null));
bind(run, () => page.unit);
refreshList(listing);
redraw();
byId("stage").focus();
