// Checking one unit's events, and joining or dropping faces. `page.unit` is the unit, and `page.event` one of its.

import { ask, byId, clamp, clock, say } from "./dom.js";

const ADDED = { seconds: 0.5, peak: 3 };
const AROUND_S = 0.3; // that are played before and after an event
const IN_SIGHT_S = 12;
const FETCHED_AHEAD = 2;
const SIDES = ["both", "right", "left"];

export const isChecked = ({ by }) => by !== null;
export const eventsOf = (layer, unit) => layer?.events.filter((event) => event.unit === unit) ?? [];
const mostDoubtfulFirst = (events) => events.toSorted((one, other) => other.doubt - one.doubt || one.onset - other.onset);

/** The chosen event as it is now, which is another object after each edit. */
export function chosenEvent({ work, unit, event }) {
  return (event && eventsOf(work?.layer, unit).find(({ onset, offset }) => onset <= event.apex && event.apex <= offset)) ?? null;
}

export function told(event, layer) {
  const [start, end] = [event.onset, Math.min(event.offset + 1, layer.last)].map((frame) => layer.seconds(frame));
  const when = Number.isFinite(start) ? `${clock(start)} to ${clock(end)}` : `frames ${event.onset} to ${event.offset}`;
  const side = ["left", "right"].includes(event.side) ? `, ${event.side}` : "";
  return `AU ${event.unit}${"ABCDE"[Math.floor(event.peak) - 1]}${side}, ${when}, peak ${event.peak.toFixed(1)}`;
}

export function eventCommands(page, { go, track }) {
  const { layout, timeline } = page;
  const events = () => eventsOf(page.work.layer, page.unit);
  const waiting = () => mostDoubtfulFirst(events().filter((event) => !isChecked(event)));
  const isSided = () => layout.units.find(({ unit }) => unit === page.unit).sided;
  const name = () => byId("marker").value.trim();

  function show(event) {
    const { work } = page;
    page.event = event;
    work.player.coming = waiting().filter((own) => own !== event).slice(0, FETCHED_AHEAD).map(({ apex }) => apex);
    if (!event) return undefined;
    timeline.bring(event.onset, event.offset, IN_SIGHT_S * work.rate);
    return go(event.apex);
  }

  function chooseUnit(unit) {
    if (unit && (layout.startsAtMarks || layout.second || !page.work.layer?.graded.length)) return undefined;
    Object.assign(page, { unit, chosen: null, clicks: null });
    say(unit && !waiting().length ? `AU ${unit} has no event left to check. B adds one.` : "");
    return show(waiting()[0] ?? null);
  }

  function chosen() {
    const event = chosenEvent(page);
    if (!event) throw new Error("Choose an event first: E goes to the next.");
    return event;
  }

  /** It is drawn at once as it will most likely be. The server's answer follows. */
  function rule(verdict, was, changes = {}) {
    const { work } = page;
    const event = { ...was, ...changes, unit: page.unit, by: name() };
    const { unit, onset: first, offset: last, peak, side, by } = event;
    const edit = { verdict, face: work.layer.face, unit, first, last, peak, side, by, was: verdict === "changed" ? [was.onset, was.offset] : null };
    event.apex = clamp(event.apex ?? first, first, last);
    work.layer.events = [...work.layer.events.filter((own) => own !== was), ...(verdict === "deleted" ? [] : [event])];
    work.edit({ events: [...work.state.edits.events, edit] }, was?.apex ?? first);
    page.event = event;
    say("");
  }

  function ruleAndGoOn(verdict) {
    rule(verdict, chosen());
    const [next] = waiting();
    if (!next) say(`Every event of AU ${page.unit} is checked. ] goes to the next unit, and Ctrl+S saves.`);
    return show(next ?? null);
  }

  function moveEvent(onset, offset, was = chosen()) {
    if (offset < onset) throw new Error("An event cannot end before it starts.");
    if (onset !== was.onset || offset !== was.offset) rule("changed", was, { onset, offset });
  }

  function addEvent(onset, offset) {
    const { work } = page;
    if (work.layer.isAbsent(onset, offset)) throw new Error("This face is not tracked there. Take it up by three clicks first.");
    rule("added", null, { onset, offset, peak: ADDED.peak, side: isSided() ? "both" : null, doubt: 0 });
  }

  function stepUnit(by) {
    const units = layout.units.map(({ unit }) => unit).filter((unit) => unit === page.unit || eventsOf(page.work.layer, unit).length);
    const at = units.indexOf(page.unit);
    return units.length ? chooseUnit(units.at(at < 0 ? Math.min(by, 0) : (at + by) % units.length)) : say("No unit has an event. Choose one from the menu to add any.");
  }

  async function faces() {
    const { work } = page;
    if (layout.startsAtMarks || layout.second || !work.tracks) return;
    const [{ layer }, edits] = [work, work.state.edits.faces];
    const others = work.tracks.layers.filter((other) => other !== layer);
    await Promise.all(others.map((other) => other.loadCurves()));
    const answers = {
      ...Object.fromEntries(others.filter((other) => !layer.meets(other)).map(({ face }) => [`join ${face}`, `This is the same person as face ${face}`])),
      ...(layer && { drop: `Leave face ${layer.face} out of the tables` }),
      ...Object.fromEntries(edits.map(({ face, into }, at) => [`back ${at}`, into === null ? `Bring face ${face} back` : `Part face ${face} from face ${into} again`])),
    };
    const [answer, number] = (await ask("Faces that are never seen together can be joined.", answers, { menu: true })).split(" ");
    if (!answer) return;
    const ids = [layer?.face, +number];
    const edit = answer === "join" ? { face: Math.max(...ids), into: Math.min(...ids) } : { face: ids[0], into: null };
    work.edit({ faces: answer === "back" ? edits.toSpliced(+number, 1) : [...edits, edit] });
    await track();
  }

  return {
    chooseUnit, moveEvent, addEvent, faces,
    chooseEvent: (event) => void (page.event = event),
    nextUnit: () => stepUnit(1),
    previousUnit: () => stepUnit(-1),
    leaveUnit: () => chooseUnit(null) ?? byId("stage").focus(),
    accept: () => ruleAndGoOn("accepted"),
    reject: () => ruleAndGoOn("deleted"),
    regrade: ({ key }) => rule("changed", chosen(), { peak: +key }),
    turnSide: () => isSided() && rule("changed", chosen(), { side: SIDES[(SIDES.indexOf(chosen().side) + 1) % SIDES.length] }),
    startHere: () => moveEvent(page.work.player.wanted, chosen().offset),
    endHere: () => moveEvent(chosen().onset, page.work.player.wanted),
    add() {
      const { player, rate, count } = page.work;
      addEvent(player.wanted, Math.min(player.wanted + Math.round(ADDED.seconds * rate), count));
    },
    /** The unchecked ones come first. */
    stepEvent({ shiftKey, target }) {
      const all = [...waiting(), ...events().filter(isChecked).sort((one, other) => one.onset - other.onset)];
      const [at, by] = [all.indexOf(chosenEvent(page)), shiftKey || target?.dataset.back ? -1 : 1];
      return all.length && show(all.at(at < 0 ? Math.min(by, 0) : (at + by) % all.length));
    },
    async playEvent() {
      const { player, rate, count } = page.work;
      if (player.playing) return player.pause();
      const [event, around] = [chosenEvent(page), Math.round(AROUND_S * rate)];
      if (event) await go(event.onset - around);
      player.play(event ? Math.min(event.offset + around, count) : count);
    },
  };
}
