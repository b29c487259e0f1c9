"""What `afa code` and `afa.Live` cost, beside the peers and beside decoding. It needs Linux and ffmpeg."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import common
import numpy as np
import pandas as pd
from common import H264, code, cost, made, publish

import afa
from afa.media.frames import read_frames

PARTS = ("peers", "large", "cores", "waiting")
DECODE = """
import av, sys, time
with av.open(sys.argv[1]) as video:
    video.streams.video[0].thread_count, began = 1, time.process_time()
    print(sum(1 for _ in video.decode(video=0)), time.process_time() - began)
"""


@contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    yield
    os.sched_setaffinity(0, cores)


class Benchmark(common.Benchmark):
    @property
    def short_clip(self) -> Path:
        return self.corpus("displays") / "videos/S001_001.mp4"

    @one_core()
    def peers(self) -> None:
        """Ours has start-up and files, and theirs has neither."""
        labels = pd.read_csv(self.data / "portraits/labels.csv").query("split == 'test'")
        inputs = {
            "Rendered streams": self.corpus("streams") / "videos",
            "Real clips": self.gathered("clips", self.clips()),
            "Real portraits": self.gathered(
                "some", (self.data / "portraits" / own for own in labels.source[:400])
            ),
        }
        rows = {}
        for name, folder in inputs.items():
            rounds = []
            for _ in range(self.rounds):
                peer = self.landmarker(self.scratch / "landmarker/timed", folder.iterdir())
                ours = 1e3 * code(folder, self.scratch / "timed").cpu_s / peer["frames"]
                rounds.append({"`afa code`": ours, "Face Landmarker": peer["ms_per_frame"]})
                if "Rendered" in name:
                    rounds[-1]["Face Mesh"] = self.peer("mediapipe", folder.parent)["ms_per_frame"]
            rows[name] = pd.DataFrame(rounds).median()
        table = pd.DataFrame(rows).T[["`afa code`", "Face Landmarker", "Face Mesh"]]
        for peer in ("Face Landmarker", "Face Mesh"):
            table[f"Our speed over {peer}'s"] = table[peer] / table["`afa code`"]
        publish("speed", table, "CPU ms per frame", 1)

    @one_core()
    def large(self) -> None:
        """Real clips, enlarged with a camera's noise and bit rate, slowed, or set side by side."""
        interview, grid = (
            self.data / "clips/py-feat/WolfgangLanger_Pexels.mp4",
            sorted(self.data.glob("clips/grid/*.mpg")),
        )

        def camera(height: int, megabits: int) -> list[object]:
            filters = ("-vf", f"scale=-2:{height},noise=alls=4:allf=t")
            return ["-stream_loop", 1, "-i", interview, *filters, *H264[:-2], "-b:v", f"{megabits}M"]

        recipes = {
            "1080p, 17 Mbit/s": camera(1080, 17),
            "4K, 50 Mbit/s": camera(2160, 50),
            "720p, 120 frames/s": ["-i", interview, "-vf", "framerate=120:scene=100,scale=-2:720", *H264],
            "Four faces": [
                *(word for clip in grid[:4] for word in ("-stream_loop", 5, "-i", clip)),
                *("-filter_complex", "xstack=inputs=4:grid=2x2", *H264),
            ],
        }
        rows = {}
        for at, (name, recipe) in enumerate(recipes.items()):
            video, rounds = made(self.scratch / f"large{at}.mp4", *recipe), []
            for _ in range(self.rounds):
                frames, decoding_s = map(float, common.output_of(sys.executable, "-c", DECODE, video).split())
                run, start = (code(own, self.scratch / "timed") for own in (video, self.short_clip))
                rounds.append(
                    [1e3 * (run.cpu_s - start.cpu_s) / frames, 1e3 * decoding_s / frames, run.peak_mb]
                )
            ours, decoding, megabytes = np.median(rounds, axis=0)
            rows[name] = {
                "`afa code`": ours,
                "Decoding alone": decoding,
                "Ratio": ours / decoding,
                "MB": str(round(megabytes)),
            }
        publish("large", pd.DataFrame(rows).T, "CPU ms per frame, without start-up", 1)

    def cores(self) -> None:
        there_and_back = ("-vf", "split[a][b];[b]reverse[c];[a][c]concat,fps=30")
        loop = made(
            self.scratch / "loop.mp4", "-i", self.data / "clips/liveportrait/d10.mp4", *there_and_back, *H264
        )
        video, rows = (
            made(self.scratch / "ten.mp4", "-stream_loop", -1, "-i", loop, "-t", 600, "-c", "copy"),
            {},
        )
        for cores in (1, 2):
            run = code(video, self.scratch / f"cores{cores}", "--cores", cores)
            rows[f"`--cores {cores}`"] = {"Seconds": run.wall_s, "MB of the largest process": run.peak_mb}
        assert len({(self.scratch / f"cores{cores}/ten.csv").read_bytes() for cores in (1, 2)}) == 1
        publish("cores", pd.DataFrame(rows).T, "Ten minutes of a real face", 0)

    @one_core()
    def waiting(self) -> None:
        rounds = [
            (
                code(self.short_clip, self.scratch / "timed").wall_s,
                cost(sys.executable, "-c", "import cv2, av").wall_s,
            )
            for _ in range(3 * self.rounds)
        ]
        ours, imports = 1e3 * np.median(rounds, axis=0)
        rows = {"`afa code` on 20 frames": ours, '`python -c "import cv2, av"`': imports}
        spent_ms = []
        for name in ("s18", "d13"):  # both are 720p
            live, pictures = (
                afa.Live(),
                [own.rgb() for own in read_frames([self.data / f"clips/liveportrait/{name}.mp4"])],
            )
            for at, picture in enumerate(islice(cycle(pictures + pictures[::-1]), 900)):
                began = time.perf_counter()
                live.code(picture, at / 30)
                spent_ms.append(1e3 * (time.perf_counter() - began))
        for name, share in (("median", 50), ("99th percentile", 99)):
            rows[f"`afa.Live` on real 720p frames, {name}"] = np.percentile(spent_ms, share)
        publish("waiting", pd.DataFrame({"ms": rows}), "On one core", 1)


if __name__ == "__main__":
    Benchmark.main(PARTS, __doc__)
