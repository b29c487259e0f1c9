"""The tracker beside its peers: precision, speed, start-up, a long recording, and the real clips.

usage: tracker.py SHARED SCRATCH --peer-python PYTHON [PART ...]
SHARED holds tools/ and data/. PYTHON is an environment with mediapipe 0.10.21 and av. The parts are
precision, speed, start-up, long and real; all run by default. On Linux, everything is pinned to one core.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import av
import numpy as np
import pandas as pd

import afa
from afa.cli.code import code
from afa.face.marking import points_on
from afa.face.mesh import OUTER_CORNERS, find_faces, fit_mesh, refine_lids, square_around
from afa.face.points import NAMES
from afa.media.video import read_video

AFA = [sys.executable, "-c", "from afa.cli.main import main; main()", "code"]
PEERS = ("lucas-kanade", "mediapipe", "mediapipe-refined")
RATE = 30
MINUTE = 60 * RATE
ROUNDS = 3  # a timing is the least of these, since other work on the machine only adds to it
# Codes a recording as the command does. Prints peak memory in MB (ru_maxrss is in kB on Linux), and the
# CPU time at each frame.
WATCHED = """
import json, pathlib, resource, sys, time
from afa.cli.code import Job
from afa.pipeline.recordings import Recording
clock = []
video, out = map(pathlib.Path, sys.argv[1:])
Job(out)(Recording("long", [video]), lambda _: clock.append(time.process_time()))
print(json.dumps([resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, clock]))
"""


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def encode(path: Path, frames: Iterable[av.VideoFrame], width: int, height: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast", "crf": "18"})
        stream.width, stream.height = width, height
        for at, frame in enumerate(frames):
            scaled = frame.reformat(width, height, "yuv420p", interpolation="BICUBIC")
            scaled.pts, scaled.time_base, scaled.pict_type = at, 1 / stream.codec_context.framerate, 0
            container.mux(stream.encode(scaled))
        container.mux(stream.encode())


def points_of(table: pd.DataFrame, names: Iterable[str]) -> np.ndarray:
    return np.stack([table[[f"x_{name}", f"y_{name}"]].to_numpy(float) for name in names], axis=1)


def longest_run(mask: np.ndarray) -> int:
    return max((len(list(run)) for value, run in groupby(mask) if value), default=0)


@dataclass
class Benchmark:
    shared: Path
    scratch: Path
    peer_python: Path

    def corpus(self, name: str) -> Path:
        return self.shared / "data/yardstick" / name

    def peer(self, method: str, corpus: Path) -> float:
        """Run a peer, and return its CPU time per frame in ms."""
        python = self.peer_python if "mediapipe" in method else sys.executable
        printed = output_of(
            python, self.shared / "tools/peers.py", method, corpus, self.scratch / method / corpus.name
        )
        return json.loads(printed)["ms_per_frame"]

    def ours(self, corpus: Path) -> float:
        """Run `afa code` in this process, and return its CPU time per frame in ms."""
        out, began = self.scratch / "afa" / corpus.name, time.process_time()
        code([corpus / "videos"], out, cores=1)
        spent = time.process_time() - began
        return 1e3 * spent / sum(len(path.read_bytes().splitlines()) - 1 for path in out.glob("*.csv"))

    def precision(self) -> None:
        scores = {}
        for name in ("displays", "turning", "streams"):
            self.ours(self.corpus(name))
            for method in PEERS:
                self.peer(method, self.corpus(name))
            for method in ("afa", *PEERS):
                printed = output_of(
                    sys.executable,
                    self.shared / "tools/score.py",
                    self.corpus(name),
                    self.scratch / method / name,
                )
                scores[name, method] = json.loads(printed)
        print(pd.DataFrame(scores).T[["error_px", "position_px", "share_missing", "aligned_error_px"]])
        bands = pd.concat(self._errors(name) for name in ("displays", "turning", "streams"))
        print(
            bands.groupby(pd.cut(bands.confidence, [0, 0.8, 0.9, 0.95, 0.98, 1])).error.agg(["size", "mean"])
        )
        last = self._errors("displays").groupby("sequence").last()
        last["tuned_on"] = last.subject < "S042"
        for trait in ("tuned_on", "gender", "ethnicity"):
            print(last.groupby(trait).error.agg(["size", "mean"]))

    def _errors(self, name: str) -> pd.DataFrame:
        """Each frame's confidence and mean error, but for the first frames."""
        rows = []
        for sequence in pd.read_csv(self.corpus(name) / "sequences.csv").to_dict("records"):
            table = pd.read_csv(self.scratch / "afa" / name / f"{sequence['sequence']}.csv")
            true = np.load(self.corpus(name) / "truth" / f"{sequence['sequence']}.npz")["points"]
            rows.append(
                pd.DataFrame({**sequence, "confidence": table.confidence, "error": _error(table, true)})[1:]
            )
        return pd.concat(rows)

    def speed(self) -> None:
        small, large = self.corpus("streams"), self.scratch / "streams-1080p"
        for video in sorted((small / "videos").glob("*.mp4")):
            if not (large / "videos" / video.name).exists():
                with av.open(video) as container:
                    encode(large / "videos" / video.name, container.decode(video=0), 1410, 1080)
        if not (large / "truth").exists():
            (large / "truth").symlink_to((small / "truth").resolve())  # peers.py opens it even to decode
        afa.code(next((self.corpus("displays") / "videos").iterdir()))  # start-up
        rounds = [
            {
                "decode": self.peer("decode", small),
                "afa": self.ours(small),
                **{method: self.peer(method, small) for method in PEERS},
                "decode, 1080p": self.peer("decode", large),
                "afa, 1080p": self.ours(large),
            }
            for _ in range(ROUNDS)
        ]
        ms = pd.DataFrame(rounds).min()
        print(f"CPU ms per frame:\n{ms.to_string()}\nafa over mediapipe: {ms['afa'] / ms['mediapipe']:.2f}")
        growth = (ms["afa, 1080p"] - ms["decode, 1080p"]) / (ms["afa"] - ms["decode"])
        print(f"Cost beyond decoding, 1080p over 490p: {growth:.2f}")

    def start_up(self) -> None:
        def seconds(*command: object) -> float:
            began = time.perf_counter()
            output_of(*command)
            return time.perf_counter() - began

        clip = self.corpus("displays") / "videos/S001_001.mp4"
        ours = min(seconds(*AFA, clip, "--out", self.scratch / "one") for _ in range(ROUNDS))
        imports = min(seconds(sys.executable, "-c", "import cv2, av") for _ in range(ROUNDS))
        print(f"One short clip: {ours:.2f} s, {ours / imports:.1f} times `import cv2, av` ({imports:.2f} s)")

    def long(self) -> None:
        """One stream forward and back makes a minute, whose packets are then repeated for half an hour."""
        minute, video = self.scratch / "minute.mp4", self.scratch / "long.mp4"
        with av.open(self.corpus("streams") / "videos/S102_000.mp4") as container:
            frames = list(container.decode(video=0))
        encode(minute, frames + frames[::-1], frames[0].width, frames[0].height)
        del frames
        with av.open(video, "w") as target:
            for repeat in range(30):
                with av.open(minute) as source:
                    if not repeat:
                        stream = target.add_stream_from_template(source.streams.video[0])
                    for packet in source.demux():
                        if packet.size:
                            shift = int(60 * repeat / packet.time_base)
                            packet.pts, packet.dts, packet.stream = (
                                packet.pts + shift,
                                packet.dts + shift,
                                stream,
                            )
                            target.mux(packet)
        peak_mb, clock = json.loads(output_of(sys.executable, "-c", WATCHED, video, self.scratch / "long"))
        true = np.load(self.corpus("streams") / "truth/S102_000.npz")["points"]
        error = _error(pd.read_csv(self.scratch / "long/long.csv"), np.vstack([true, true[::-1]] * 30))
        print(f"Half an hour: {len(clock)} frames, peak memory {peak_mb:.0f} MB")
        for name, span in (("First", slice(1, MINUTE)), ("Last", slice(-MINUTE, None))):
            ms = 1e3 * np.diff(clock[span]).mean()
            print(f"{name} minute: {ms:.2f} ms per frame, error {error[span].mean():.3f} px")

    def real(self) -> None:
        """Distance from the mesh on every frame, in percent of the distance between the outer eye corners."""
        rows = {}
        for clip in sorted((self.shared / "data/clips").glob("*/*")):
            if clip.suffix in (".mp4", ".mov", ".mpg", ".flv"):
                began = time.process_time()
                table = afa.code(clip).frames
                ms = 1e3 * (time.process_time() - began) / len(table)
                points, (marks, eyes) = points_of(table, NAMES), _mesh_on_every_frame(clip)
                away = 100 * np.linalg.norm(points - marks, axis=2) / eyes[:, None]
                rows[clip.stem] = {
                    "frames": len(table),
                    "faces": table.face_id.nunique(),
                    "empty": np.isnan(points).mean(),
                    "mean_away": np.nanmean(away),
                    "longest_s_over_8": max(map(longest_run, (away > 8).T)) * table.timestamp.diff().mean(),
                    "ms_per_frame": ms,
                }
        print(pd.DataFrame(rows).T.round(2).to_string())


def _error(table: pd.DataFrame, true: np.ndarray) -> np.ndarray:
    """Each frame's mean error, as score.py reckons it."""
    import score

    found = points_of(table, [name for _, name, _ in score.POINTS])
    return score.movement_error(found, true[:, score.INDICES]).mean(axis=1)


def _mesh_on_every_frame(clip: Path) -> tuple[np.ndarray, np.ndarray]:
    marks, eyes, mesh = [], [], None
    for frame in read_video(clip):
        if mesh is not None:
            mesh, logit = fit_mesh(frame.rgb(), square_around(mesh))
        if mesh is None or logit < 0:
            mesh = next(iter(find_faces(frame.rgb())), None)
        marks.append(
            np.full((len(NAMES), 2), np.nan) if mesh is None else points_on(refine_lids(frame.rgb(), mesh))
        )
        eyes.append(np.nan if mesh is None else np.linalg.norm(np.subtract(*mesh[list(OUTER_CORNERS), :2])))
    return np.array(marks), np.array(eyes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--peer-python", type=Path, required=True)
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_intermixed_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    sys.path.append(str(arguments.shared / "tools"))
    benchmark = Benchmark(arguments.shared, arguments.scratch, arguments.peer_python)
    for part in arguments.parts or ("precision", "speed", "start-up", "long", "real"):
        getattr(benchmark, part.replace("-", "_"))()


if __name__ == "__main__":
    main()
