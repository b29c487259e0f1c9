// One face's marks, as in their file: { frame, resting_frame, points, corrections }, with points as { name: [x, y] }.
// They are never changed in place, so that undoing is going back to an earlier value.

export const ANCHORS = ["right_canthus", "left_canthus", "philtrum_top"];

export const content = ({ frame, resting_frame, points, corrections }) => ({ frame, resting_frame, points, corrections });

export function withPoints(marks, frame, points) {
  if (frame === marks.frame) return { ...marks, points: { ...marks.points, ...points } };
  return { ...marks, corrections: { ...marks.corrections, [frame]: { ...marks.corrections[frame], ...points } } };
}

/** Without one point's correction on a frame, or without all of that frame's. */
export function uncorrected(marks, frame, name) {
  const { [frame]: here, ...others } = marks.corrections;
  const left = Object.entries(here).filter(([own]) => name in here && own !== name);
  return { ...marks, corrections: left.length ? { ...others, [frame]: Object.fromEntries(left) } : others };
}

/** New points on any frame. Only corrections after it can stay. */
export function markedOn(marks, frame, points) {
  const later = Object.entries(marks?.corrections ?? {}).filter(([number]) => number > frame);
  return { frame, resting_frame: marks?.resting_frame ?? null, points, corrections: Object.fromEntries(later) };
}

/** The anchors from three clicks, whichever eye came first; null if they make no face. */
export function anchorsOf([one, other, philtrum]) {
  const [across, down] = [other, philtrum].map(([x, y]) => [x - one[0], y - one[1]]);
  const height = (across[0] * down[1] - across[1] * down[0]) / Math.hypot(...across) ** 2;
  if (!(Math.abs(height) > 0.3 && Math.abs(height) < 5)) return null;
  const places = height > 0 ? [one, other, philtrum] : [other, one, philtrum];
  return Object.fromEntries(ANCHORS.map((name, at) => [name, places[at]]));
}

/** The standard face, whose origin is between the canthi, under the affine map that meets the anchors. */
export function faceOn(anchors, layout) {
  const [right, left, philtrum] = ANCHORS.map((name) => anchors[name]);
  const [, [halfWidth], [, depth]] = ANCHORS.map((name) => layout.find((point) => point.name === name).standard);
  const mapped = ([x, y], axis) => {
    const middle = (right[axis] + left[axis]) / 2;
    return middle + (x / halfWidth) * (left[axis] - middle) + (y / depth) * (philtrum[axis] - middle);
  };
  return Object.fromEntries(layout.map(({ name, standard }) => [name, [mapped(standard, 0), mapped(standard, 1)]]));
}
