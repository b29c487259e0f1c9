// Every command's keys. The buttons and the list of keys are made from the same table.

import { byId, html } from "./dom.js";

// Command, keys, and what it does. A capital letter is that letter with Shift.
const COMMANDS = [
  ["nextRecording", ["j"], "Next recording"],
  ["previousRecording", ["k"], "Previous recording"],
  ["find", ["/"], "Find a recording"],
  ["nextPoint", ["n"], "Next point"],
  ["previousPoint", ["p", "N"], "Previous point"],
  ["arrow", ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"], "Nudge the chosen point by 1 px: 5 with Shift, ¼ with Alt. With none chosen, step"],
  ["release", ["Escape"], "Choose no point; stop placing anchors"],
  ["anchors", ["3"], "Mark the face by three clicks on its anchors"],
  ["place", ["Enter"], "Place an anchor, or a missing point, at the cross"],
  ["uncorrect", ["Delete", "Backspace"], "Remove the point’s correction, or this frame’s"],
  ["undo", ["Ctrl+z"], "Undo"],
  ["redo", ["Ctrl+Z", "Ctrl+y"], "Redo"],
  ["rest", ["r"], "Take this frame for the resting face"],
  ["markHere", ["m"], "Move the marks to this frame"],
  ["versions", ["o"], "Go back to the automatic marks, or to earlier ones"],
  ["track", ["t"], "Track again from the marks and corrections"],
  ["stop", ["T"], "Stop tracking"],
  ["save", ["Ctrl+s"], "Save"],
  ["play", [" "], "Play or pause"],
  ["back", [","], "Previous frame"],
  ["forward", ["."], "Next frame"],
  ["leap", ["PageUp", "PageDown"], "A second back or on"],
  ["marked", ["Home"], "Go to the marked frame"],
  ["last", ["End"], "Go to the last frame"],
  ["goTo", ["g"], "Go to a frame by its number"],
  ["event", ["e", "E"], "Next or previous event"],
  ["doubt", ["u", "U"], "Next or previous uncertain stretch"],
  ["correction", ["c", "C"], "Next or previous correction"],
  ["narrow", ["z"], "Zoom the timeline in"],
  ["widen", ["x"], "Zoom the timeline out"],
  ["zoomIn", ["+", "="], "Zoom in"],
  ["zoomOut", ["-"], "Zoom out"],
  ["pan", ["w", "a", "s", "d"], "Pan"],
  ["fitFace", ["f"], "Fit the face"],
  ["fitPicture", ["0"], "Fit the whole picture"],
  ["togglePoints", ["h"], "Hide or show the points"],
  ["toggleTrails", ["l"], "Hide or show the trails"],
  ["nextUnit", ["]"], "Check the events of the next unit"],
  ["previousUnit", ["["], "Those of the previous unit"],
  ["faces", ["F"], "Join this face to another, or drop it"],
  ["nextLayer", ["v"], "Next face, or the other tracker"],
  ["help", ["?"], "This list"],
];
// While a unit is chosen, these come first.
const CHECKING = [
  ["accept", ["y"], "Accept the event, and go to the next"],
  ["reject", ["Delete", "Backspace"], "Delete the event, and go to the next"],
  ["regrade", ["1", "2", "3", "4", "5"], "Give it the grade A to E"],
  ["turnSide", ["l"], "Both sides, right or left"],
  ["startHere", ["i"], "Let it start on this frame"],
  ["endHere", ["o"], "Let it end on this frame"],
  ["add", ["b"], "Add an event that begins on this frame"],
  ["stepEvent", ["e", "E"], "Next or previous event, the most doubtful first"],
  ["playEvent", [" "], "Play the event"],
  ["leaveUnit", ["Escape"], "Back to the points"],
];
const NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

function named(key) {
  const control = navigator.platform.startsWith("Mac") ? "⌘" : "Ctrl+";
  return NAMES[key] ?? key.replace(/\b[A-Z]$/, "Shift+$&").replace(/\b[a-z]$/, (letter) => letter.toUpperCase()).replace("Ctrl+", control);
}

function pressed(event) {
  const letter = /^[a-z]$/i.test(event.key); // Caps Lock is not Shift
  const key = letter ? event.key[event.shiftKey ? "toUpperCase" : "toLowerCase"]() : event.key;
  if (event.getModifierState("AltGraph")) return key; // as for [ on many keyboards
  return event.ctrlKey || event.metaKey ? `Ctrl+${key}` : event.altKey && letter ? "" : key;
}

/** Whether the control that has the focus has its own use for a key. */
function isTaken(key, target) {
  if (target.closest("dialog")) return true;
  if (target.matches("button, [type=checkbox]")) return key === " " || key === "Enter";
  if (target.matches("select, [type=range]")) return key.length > 1 && !key.startsWith("Ctrl+") && key !== "Escape";
  return target.matches("input") && key !== "Escape" && key !== "Ctrl+s";
}

/** `run(command, event)` is called for a key or a button. */
export function bind(run, isChecking) {
  for (const [command, keys, text] of [...COMMANDS, ...CHECKING]) {
    byId(CHECKING.some(([own]) => own === command) ? "checking-keys" : "key-list").append(html("div", {}, html("dt", {}, keys.map(named).join(keys.length > 2 ? " " : " or ")), html("dd", {}, text)));
    for (const button of document.querySelectorAll(`[data-do=${command}]`)) {
      button.title = `${text} (${named(keys[0])})`;
      button.addEventListener("click", (event) => {
        if (event.detail) byId("stage").focus(); // after a click, Space should play and not press it again
        run(command, button.value ? { key: button.value } : event);
      });
    }
  }
  addEventListener("keydown", (event) => {
    const key = pressed(event);
    const [command] = [...(isChecking() ? CHECKING : []), ...COMMANDS].find(([, keys]) => keys.includes(key)) ?? [];
    if (!command || isTaken(key, event.target)) return;
    event.preventDefault();
    run(command, event);
  });
}
