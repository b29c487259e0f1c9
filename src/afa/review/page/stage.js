// The frame with its points and trails: drawing, zooming, panning and dragging.
// Places are in the picture's pixels, and (0, 0) is the centre of the top-left one.

import { byId, clamp, cleared, colour, placeIn, sizeOf, svg } from "./dom.js";

const GRAB_PX = 12;
const CLICK_PX = 3; // a press that moves less is a click

export class Stage {
  #element = byId("stage");
  #scene = { picture: null, points: {} };
  #centre = [0, 0];
  #scale = 1;
  #ring = svg("circle", { class: "ring", r: 10 });
  #aim = svg("path", { class: "aim", d: "M-16 0H-4M4 0H16M0-16V-4M0 4V16" });
  #dots = new Map();
  #size = sizeOf(this.#element, () => this.draw());
  #colours;

  /** `on` has choose(name), drag(name, place, gesture) and click(place). */
  constructor(layout, on) {
    for (const { name, part } of layout) this.#dots.set(name, svg("circle", { class: part, r: 3.5, "data-point": name }));
    this.#colours = new Map(layout.map(({ name, part }) => [name, colour(part)]));
    byId("points").append(...this.#dots.values(), this.#ring, this.#aim);
    this.#element.addEventListener("pointerdown", (event) => this.#press(event, on));
    this.#element.addEventListener("pointermove", (event) => {
      this.#element.style.cursor = this.#nearest(placeIn(this.#element, event)) ? "pointer" : "";
    });
    this.#element.addEventListener("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1); // a pinch sets ctrlKey
      this.zoom(Math.exp(-clamp(pixels, -200, 200) / 500), this.#toPicture(placeIn(this.#element, event)));
    }, { passive: false });
  }

  get centre() {
    return this.#centre;
  }

  get scale() {
    return this.#scale;
  }

  /** `scene` has picture, points, corrected, trail, chosen, aim and placing. */
  draw(scene = this.#scene) {
    this.#scene = scene;
    const { picture, points, corrected = {}, trail = [], chosen, aim, placing } = scene;
    const pen = cleared(byId("picture"), this.#size);
    if (picture) {
      pen.imageSmoothingQuality = this.#scale < 1 ? "medium" : "low";
      pen.drawImage(picture, ...this.#toScreen([-0.5, -0.5]), picture.width * this.#scale, picture.height * this.#scale);
    }
    pen.lineWidth = 1.5;
    for (const [name, dot] of this.#dots) {
      this.#put(dot, points[name]);
      dot.classList.toggle("corrected", name in corrected);
      pen.beginPath();
      for (let back = 0; trail[back]?.[name]; back++) pen.lineTo(...this.#toScreen(trail[back][name]));
      pen.strokeStyle = this.#colours.get(name);
      pen.stroke();
    }
    this.#put(this.#ring, points[chosen]);
    this.#put(this.#aim, aim);
    this.#element.classList.toggle("placing", Boolean(placing));
  }

  zoom(factor, about = this.#centre) {
    const scale = clamp(this.#scale * factor, 0.02, 60);
    this.#centre = this.#centre.map((along, axis) => about[axis] + ((along - about[axis]) * this.#scale) / scale);
    this.#scale = scale;
    this.draw();
  }

  /** By pixels of the screen, and never out of the picture. */
  pan(by) {
    const { width = 0, height = 0 } = this.#scene.picture ?? {};
    this.#centre = this.#centre.map((along, axis) => clamp(along + by[axis] / this.#scale, 0, axis ? height : width));
    this.draw();
  }

  /** Show these places, `margin` times as wide; with none, the whole picture. */
  fit(places = [], margin = 1.7) {
    const { picture } = this.#scene;
    if (places.length < 4) return picture && this.fit([[0, 0], [picture.width, 0], [0, picture.height], [picture.width, picture.height]], 1);
    const ranges = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...places.map((place) => place[axis]))));
    this.#centre = ranges.map(([low, high]) => (low + high) / 2);
    this.#scale = Math.min(...ranges.map(([low, high], axis) => this.#size[axis] / (margin * (high - low) || 1)));
    this.draw();
  }

  /** If all of these places have left the view, pan to their middle. */
  keepInSight(places) {
    const inSight = (place) => this.#toScreen(place).every((along, axis) => along > 0 && along < this.#size[axis]);
    if (!places.length || places.some(inSight)) return;
    this.#centre = [0, 1].map((axis) => places.reduce((sum, place) => sum + place[axis], 0) / places.length);
    this.draw();
  }

  #toScreen(place) {
    return place.map((along, axis) => (along - this.#centre[axis]) * this.#scale + this.#size[axis] / 2);
  }

  #toPicture(place) {
    return place.map((along, axis) => (along - this.#size[axis] / 2) / this.#scale + this.#centre[axis]);
  }

  #put(element, place) {
    element.style.display = place ? "" : "none";
    if (!place) return;
    const [x, y] = this.#toScreen(place);
    // A transform on each dot would cost more than the picture does.
    if (element === this.#aim) element.setAttribute("transform", `translate(${x} ${y})`);
    else [element.cx.baseVal.value, element.cy.baseVal.value] = [x, y];
  }

  #nearest([x, y]) {
    let [nearest, least] = [null, GRAB_PX];
    for (const [name, place] of this.#scene.placing ? [] : Object.entries(this.#scene.points)) {
      const [across, down] = this.#toScreen(place);
      const distance = Math.hypot(across - x, down - y);
      if (distance < least) [nearest, least] = [name, distance];
    }
    return nearest;
  }

  #press(press, on) {
    if (press.button || !press.isPrimary || press.target.closest("button")) return;
    const element = this.#element;
    const start = placeIn(element, press);
    const name = this.#nearest(start);
    const [from, grabbed] = [this.#scene.points[name], this.#toPicture(start)];
    let [last, moved] = [start, false];
    if (name) on.choose(name);
    const held = new AbortController();
    const listen = (kind, listener) => element.addEventListener(kind, listener, { signal: held.signal });
    listen("pointermove", (event) => {
      const now = placeIn(element, event);
      moved ||= Math.hypot(now[0] - start[0], now[1] - start[1]) >= CLICK_PX;
      if (!moved) return;
      if (name) on.drag(name, this.#toPicture(now).map((along, axis) => along + from[axis] - grabbed[axis]), press);
      else this.pan([last[0] - now[0], last[1] - now[1]]);
      last = now;
    });
    listen("pointerup", () => moved || name || on.click(grabbed));
    listen("lostpointercapture", () => held.abort());
    element.setPointerCapture(press.pointerId);
  }
}
