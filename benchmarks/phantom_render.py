"""The cost of rendering the default phantom, and how well the marker does on its first frames.

usage: phantom_render.py
"""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import write_sequence
from afa.errors import InputError
from afa.face.marking import mark
from afa.media.frames import read_frames


def main(video: Path, truth: Path) -> None:
    cv2.setNumThreads(1)
    scripts, rows = plan(PhantomSettings()), []
    write_sequence(scripts[-1], video, truth)  # compiles the loops
    for script in scripts:
        start = time.process_time()
        write_sequence(script, video, truth)
        row = {"cpu_s": time.process_time() - start, "bytes": video.stat().st_size}
        (first,) = read_frames([video], last=1)
        try:
            error_px = np.linalg.norm(mark(first.rgb()) - np.load(truth)["points"][0], axis=1).mean()
        except InputError:
            error_px = np.nan
        rows.append(row | script["traits"] | {"frames": script["frames"], "error_px": error_px})
    table = pd.DataFrame(rows)
    frames = table.frames.sum()
    print(
        f"{frames} frames, {1e3 * table.cpu_s.sum() / frames:.1f} ms each, {table.bytes.sum() / 1e6:.0f} MB"
    )
    print(table.groupby("skin_tone").error_px.agg(faces="size", found="count", error_px="mean").round(1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "video.mp4", Path(folder) / "truth.npz")
