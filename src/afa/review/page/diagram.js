// A small face that shows which point is wanted, and the same in words.

import { byId, svg, write } from "./dom.js";

const PLACES = {
  brow_inner: "The inner end of the brow, on its centre line.",
  brow_middle: "The middle of the brow, on its centre line.",
  brow_outer: "The outer end of the brow, on its centre line.",
  upper_lid_inner: "The upper lid’s edge, a third of the way from the inner corner.",
  upper_lid_outer: "The upper lid’s edge, a third of the way from the outer corner.",
  lower_lid_inner: "The lower lid’s edge, a third of the way from the inner corner.",
  lower_lid_outer: "The lower lid’s edge, a third of the way from the outer corner.",
  nose_root: "On the midline, between the eyes.",
  nose_bridge: "On the midline, halfway down the nose.",
  nose_tip: "The tip of the nose.",
  nose_side_upper: "The flank of the nose, below the eye corner.",
  nose_side_lower: "The flank of the nose, above the wing.",
  nostril_wing: "The widest point of the nostril’s wing.",
  nostril_base: "The nostril’s lower outer rim.",
  nostril_inner: "The nostril’s lower rim, by the septum.",
  mouth_corner: "The corner of the lips.",
  upper_lip_side: "The upper lip’s outer edge, between peak and corner.",
  upper_lip_peak: "The peak of the Cupid’s bow.",
  lower_lip_side: "The lower lip’s outer edge, towards the corner.",
  lower_lip_middle: "The lower lip’s outer edge, beside the midline.",
  canthus: "The inner corner of the eye. An anchor.",
  philtrum_top: "Where the septum meets the upper lip. An anchor.",
};
// Lines on one side of the standard face, through named points and plain places.
const LINES = [
  ["brow_inner", "brow_middle", "brow_outer"],
  ["canthus", "upper_lid_inner", "upper_lid_outer", [84, -3], "lower_lid_outer", "lower_lid_inner", "canthus"],
  ["nose_side_upper", "nose_side_lower", "nostril_wing", "nostril_base", "nostril_inner", [0, 76]],
  [[0, 107], "upper_lip_peak", "upper_lip_side", "mouth_corner", "lower_lip_side", "lower_lip_middle", [0, 135]],
  [[0, 119], "mouth_corner"],
];

export class Diagram {
  #ring = svg("circle", { class: "ring", r: 13 });

  constructor(layout, choose) {
    this.places = Object.fromEntries(layout.map(({ name, standard }) => [name, standard]));
    const path = (line, side) => {
      const places = line.map((place) => this.places[`left_${place}`] ?? place);
      return svg("path", { d: `M${places.map(([x, y]) => [side * x, y]).join("L")}` });
    };
    const dots = layout.map(({ name, part, standard: [cx, cy] }) => {
      const dot = svg("circle", { class: part, cx, cy, r: 5.5 }, svg("title", {}, spoken(name)));
      dot.addEventListener("click", () => choose(name));
      return dot;
    });
    byId("diagram").append(
      ...LINES.flatMap((line) => [path(line, -1), path(line, 1)]),
      svg("text", { x: -88, y: 162 }, "their right"),
      svg("text", { x: 92, y: 162 }, "their left"),
      ...dots,
      this.#ring,
    );
  }

  show(name, position) {
    const [x, y] = this.places[name] ?? [0, -999];
    this.#ring.setAttribute("transform", `translate(${x} ${y})`);
    write("point", name ? spoken(name) : "No point chosen");
    write("place", name ? PLACES[name.replace(/^(right|left)_/, "")] : "Click one, here or on the face, or press N to take them in turn.");
    write("advice", name && position ? "The arrow keys move it; Esc lets go." : "");
    write("position", position ? `x ${position[0].toFixed(2)}, y ${position[1].toFixed(2)}` : "");
  }
}

export const spoken = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
