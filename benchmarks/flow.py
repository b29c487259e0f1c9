"""Which dense flow is nearer the phantom's true flow: OpenCV's methods, or the tracker's own warp.

Each gives the flow from the first frame to the last, and is scored on the skin that the warp covers.
"""

import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pandas as pd

from afa.coding.measuring import measure_person
from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import HEIGHT, WIDTH, Take, write_sequence
from afa.media.frames import read_frames
from afa.tracking.warp import DenseWarp


def dis(preset: int, finest_scale: int | None = None) -> cv2.DISOpticalFlow:
    method = cv2.DISOpticalFlow.create(preset)
    if finest_scale is not None:
        method.setFinestScale(finest_scale)
    return method


OPENCV = {
    "DIS, fast": dis(cv2.DISOPTICAL_FLOW_PRESET_FAST),
    "DIS, medium": dis(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM),
    "DIS, medium, full resolution": dis(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM, 0),
    "Farneback": cv2.FarnebackOpticalFlow.create(),
}


def main() -> None:
    cv2.setNumThreads(1)
    errors, costs = defaultdict(list), defaultdict(list)
    for script in plan(PhantomSettings(seed=1, people=36, sequences=36)):
        with TemporaryDirectory() as scratch:
            video = Path(scratch, "take.mp4")
            write_sequence(script, video, video.with_suffix(".npz"))
            frames = list(read_frames([video]))
        began = time.process_time()
        nodes = measure_person(frames).whole.track.nodes
        costs["The tracker's warp"].append((time.process_time() - began) / len(frames))
        warp = DenseWarp(nodes[0], (WIDTH, HEIGHT))
        flows = {"The tracker's warp": warp.field(nodes[-1] - nodes[0])}
        left, top, width, height = cv2.boundingRect(warp.inside.astype(np.uint8))
        face = np.s_[max(top - 40, 0) : top + height + 40, left - 40 : left + width + 40]
        for name, method in OPENCV.items():
            flows[name], began = np.zeros((HEIGHT, WIDTH, 2)), time.process_time()
            flows[name][face] = method.calc(*(frames[at].grey()[face].copy() for at in (0, -1)), None)
            costs[name].append(time.process_time() - began)
        true = Take(script).flow(len(frames) - 1)
        for name, flow in flows.items():
            errors[name].append(np.nanmean(np.linalg.norm(flow - true, axis=2)[warp.skin]))
    table = {"error_px": pd.DataFrame(errors).mean(), "cpu_ms_per_frame": 1000 * pd.DataFrame(costs).mean()}
    print("On rendered faces:", pd.DataFrame(table).round(2), sep="\n")


if __name__ == "__main__":
    main()
