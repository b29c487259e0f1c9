"""Finding the frame on which a face rests, and telling whether it does at all.

One frame cannot say that its brows are raised: they may be high. But of two frames of one person, a network
can say how much acts in one and not in the other, because a muscle pulls one way and wrinkles the skin. The
resting frame is the one in which least acts, beside all the others.
"""

from dataclasses import dataclass

import numpy as np

from afa.arrays import FloatArray, IntArray
from afa.tracking.topology import MEAN_NODES, nodes_at
from afa.units import appearance
from afa.units.model import REGIONS, Network
from afa.units.movement import IS_APPEARANCE, mirrored, nodes_of

KINDS = 24  # of frame, into which a recording is sorted
# Where the networks are unsure, these decide. They are in grades of action.
# A short clip is usually cut to start at rest, and a long recording usually spends much time there.
LENGTHS = (30, 500)  # in frames; the next two go from their first value to their second between these
FIRST_FRAME = (1.9, 0.3)
RARITY = (0.3, 0.85)  # for each e-fold that a region's look is rarer
RARE, ALIKE = 0.1, 1.5  # no share of the frames counts as rarer; frames nearer than this are partly one look
PER_RADIAN = 3.0  # from the head's usual pose
PER_BLUR = 8.0  # a blurred frame has no furrows, whatever it does
PER_RAISED_PX, LOWERED_PX = 0.8, 4.0  # brows rise much further than they fall
PER_SMILING_PX, FRIENDLY_PX = 0.3, 2.5  # nine resting mouths in ten are narrower
# Well beyond the resting faces of the London Set, some of which have parted lips.
SMILING_PX, OPEN_PX, SHUT_PX = 10.5, 20.0, -8.5

# Distances on the standard face, from one vertex to another, outward (0) or down (1).
SPANS = {
    "upper": {
        "eye": (160, 144, 1), "inner_eye": (158, 153, 1), "between_brows": (168, 55, 0),
        "inner_brow": (65, 133, 1), "middle_brow": (52, 33, 1), "outer_brow": (46, 33, 1),
    },
    "lower": {
        "parting": (13, 14, 1), "side_parting": (81, 178, 1), "upper_lip": (37, 82, 1),
        "lower_lip": (87, 84, 1), "philtrum": (2, 0, 1), "corner_drop": (2, 61, 1), "bow": (0, 61, 1),
        "half_mouth": (0, 61, 0), "half_nose": (2, 129, 0), "jaw": (2, 200, 1), "chin": (17, 200, 1),
    },
}  # fmt: skip
_WEIGHTS = np.where(IS_APPEARANCE, 10, 1).astype(np.float32)  # so that a furrow counts like a movement


def spans(nodes: FloatArray, region: str) -> dict[str, FloatArray]:
    """A region's spans on nodes (..., nodes, 2), each the mean of the two sides."""
    found = {}
    for name, (start, end, axis) in SPANS[region].items():
        right, left = np.moveaxis(np.diff(nodes[..., nodes_at(start, end), axis])[..., 0], -1, 0)
        found[name] = (left + (right if axis else -right)) / 2
    return found


_MEAN_SPANS = {region: spans(MEAN_NODES, region) for region in SPANS}


def build(described: FloatArray, region: str) -> dict[str, FloatArray]:
    """By how many pixels each span exceeds the mean resting face's."""
    own = spans(nodes_of(described), region)
    return {name: own[name] - mean for name, mean in _MEAN_SPANS[region].items()}


def _smile_px(described: FloatArray) -> FloatArray:
    """How much wider and higher the mouth is than the mean resting face's, and a little for its teeth."""
    mouth = build(described, "lower")
    return mouth["half_mouth"] - mouth["corner_drop"] / 3 + mouth["parting"].clip(0, 6) / 2


def plain_action(described: FloatArray) -> str:
    """What one frame does that no resting face's build explains, or nothing.

    Brows and furrows never count: they differ more between people than an action moves them.
    """
    if _smile_px(described) > SMILING_PX:
        return "it smiles"
    if build(described, "lower")["parting"] > OPEN_PX:
        return "its mouth is open"
    return "its eyes are closed" if build(described, "upper")["eye"] < SHUT_PX else ""


@dataclass(frozen=True)
class RestFinder:
    # By region. From the difference of two frames and the build of the first, how much more acts in that.
    networks: dict[str, Network]

    def find(self, described: FloatArray, poses: FloatArray) -> int:
        """The row that is most at rest, among described frames of one person in order of time."""
        moved = np.nan_to_num(described - described[0])
        typical, shares = _kinds(moved * _WEIGHTS)
        rows = np.r_[0, typical]
        cost = PER_RADIAN * np.linalg.norm((poses[rows] - np.median(poses, axis=0))[:, :2], axis=1)
        first, rarity = (np.interp(len(described), LENGTHS, values) for values in (FIRST_FRAME, RARITY))
        blurred = PER_BLUR * _blur(moved)[rows]
        smiling = np.fmax(_smile_px(described[rows]) - FRIENDLY_PX, 0)
        suspect = {
            "upper": blurred + PER_RAISED_PX * _raised(moved[rows]),
            "lower": blurred + PER_SMILING_PX * smiling,
        }
        for region in self.networks:
            more = self._more(described[rows], region)
            # What is claimed in both directions is doubt, and cancels.
            cost += (more - more.T + suspect[region][:, None] - suspect[region]).max(axis=1)
            alike = (1 - (more + more.T)[:, 1:] / ALIKE).clip(0) @ shares
            cost -= rarity * np.log(alike + RARE)
        cost[0] -= first
        # A frame that plainly acts comes last, whatever it costs.
        acting = [bool(plain_action(frame)) for frame in described[rows]]
        return int(rows[np.lexsort(np.array([cost, acting]))[0]])

    def _more(self, described: FloatArray, region: str) -> FloatArray:
        """How much acts in each frame (row) and not in each other (column)."""
        network, count = self.networks[region], len(described)
        builds = np.column_stack(list(build(described, region).values())).repeat(count, axis=0)
        more = np.zeros(count**2)
        for view in (described, mirrored(described)):
            own = view[:, REGIONS[region].inputs]
            inputs = np.hstack([(own[:, None] - own).reshape(count**2, -1), builds], dtype=np.float32)
            inputs[np.isnan(inputs)] = 0
            more += network.outputs(inputs, network.activations(inputs))[:, 0] / 2
        return more.clip(0).reshape(count, count)


def _raised(moved: FloatArray) -> FloatArray:
    """How much higher the brows are than a frown could leave them, in pixels."""
    brows = spans(nodes_of(moved), "upper")
    height = (brows["inner_brow"] + brows["middle_brow"] + brows["outer_brow"]) / 3
    return (height - height.min() - LOWERED_PX).clip(0)


def _blur(moved: FloatArray) -> FloatArray:
    """By how much nearly all lines are fainter than usual. An action changes only some."""
    lines = moved[:, IS_APPEARANCE].reshape(len(moved), -1, len(appearance.QUALITIES))[..., 1:]
    return np.quantile(np.median(lines, axis=0) - lines, 0.25, axis=(1, 2)).clip(0)


def _kinds(frames: FloatArray) -> tuple[IntArray, FloatArray]:
    """The most typical frame of each kind, and the kind's share of all frames.

    This is k-means from the frames that lie furthest apart, so that a brief rest gets a kind of its own.
    """
    squares = (frames * frames).sum(axis=1)

    def distances(centres: FloatArray) -> FloatArray:
        return squares[:, None] - 2 * frames @ centres.T + (centres * centres).sum(axis=1)

    chosen, nearest = [0], np.full(len(frames), np.inf)
    for _ in range(min(KINDS, len(frames)) - 1):
        nearest = np.minimum(nearest, distances(frames[chosen[-1:]])[:, 0])
        chosen.append(int(nearest.argmax()))
    centres = frames[chosen]
    for _ in range(3):
        kind = distances(centres).argmin(axis=1)
        members = (np.unique(kind)[:, None] == kind).astype(np.float32)
        centres = members @ frames / members.sum(axis=1, keepdims=True)
    return distances(centres).argmin(axis=0), members.mean(axis=1)
