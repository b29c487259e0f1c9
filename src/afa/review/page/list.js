// The list of recordings. Only the rows in sight exist, so its length costs nothing.

import { byId, clamp, html, write } from "./dom.js";

const ROW_PX = 44;
const DOUBTFUL = 0.3;

export class List {
  #all = [];
  #shown = [];
  #chosen = null;
  #note = "";

  constructor(open) {
    this.open = open;
    const list = byId("list");
    list.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(list);
    list.addEventListener("click", (event) => {
      const row = event.target.closest(".row");
      if (row) open(row.dataset.key).then(() => byId("stage").focus());
    });
    list.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity }[event.key];
      if (step) this.move(step);
      else if (event.key === "Enter") byId("stage").focus();
      else return;
      event.preventDefault();
      event.stopPropagation();
    });
    byId("filter").addEventListener("input", () => {
      list.scrollTop = 0;
      this.#filter();
      if (!byId("filter").value) this.choose(this.#chosen);
    });
    byId("remaining").addEventListener("change", () => this.#filter());
    byId("filter").addEventListener("keydown", (event) => {
      if (event.key === "Enter" && this.#shown.length) open(this.#shown[0].key).then(() => byId("stage").focus());
    });
  }

  fill(recordings, note) {
    [this.#all, this.#note] = [recordings, note];
    this.#filter();
  }

  markSaved(key, saved) {
    this.#all.find((recording) => recording.key === key).saved = saved;
    this.#filter();
  }

  move(step) {
    const at = this.#shown.findIndex((recording) => recording.key === this.#chosen);
    const next = this.#shown[clamp(at + step, 0, this.#shown.length - 1)];
    if (next && next.key !== this.#chosen) this.open(next.key);
  }

  choose(key) {
    this.#chosen = key;
    if (byId("remaining").checked) this.#filter();
    const list = byId("list");
    const top = ROW_PX * this.#shown.findIndex((recording) => recording.key === key);
    if (top >= 0) list.scrollTop = clamp(list.scrollTop, top + ROW_PX - list.clientHeight, top);
    list.setAttribute("aria-activedescendant", `row-${key}`);
    this.#draw();
    return this.#all.find((recording) => recording.key === key);
  }

  #filter() {
    const words = byId("filter").value.normalize().toLowerCase().split(/\s+/);
    this.#shown = this.#all.filter(({ key, name, about, cause, saved }) => {
      if (saved && byId("remaining").checked && key !== this.#chosen) return false;
      const text = `${name} ${about} ${cause} ${saved ? "saved" : ""}`.normalize().toLowerCase();
      return words.every((word) => text.includes(word));
    });
    const [shown, all, saved] = [this.#shown, this.#all, this.#all.filter((recording) => recording.saved)].map((some) => some.length);
    write("tally", `${shown < all ? `${shown} of ` : ""}${all} recording${all === 1 ? "" : "s"}, ${saved} saved. ${this.#note}`);
    byId("rows").style.height = `${ROW_PX * shown}px`;
    this.#draw();
  }

  #draw() {
    const list = byId("list");
    const first = Math.max(Math.floor(list.scrollTop / ROW_PX) - 5, 0);
    const inSight = this.#shown.slice(first, first + Math.ceil(list.clientHeight / ROW_PX) + 10);
    byId("rows").replaceChildren(...inSight.map((recording, at) => this.#row(recording, first + at)));
  }

  #row({ key, name, about, doubt, cause, saved }, at) {
    const attributes = {
      id: `row-${key}`,
      class: `row ${doubt >= DOUBTFUL ? "doubtful" : ""} ${saved ? "saved" : ""}`,
      role: "option",
      title: [name, about, cause].filter(Boolean).join("\n"),
      "data-key": key,
      "aria-selected": key === this.#chosen,
      "aria-posinset": at + 1,
      "aria-setsize": this.#shown.length,
    };
    const badge = saved ? "✓ saved" : doubt === null ? "" : `doubt ${Math.round(100 * Math.min(doubt, 1))}%`;
    const row = html("div", attributes, html("b", {}, name), html("span", {}, badge), html("small", {}, cause || about));
    row.style.top = `${ROW_PX * at}px`;
    return row;
  }
}
