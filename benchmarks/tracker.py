"""The tracker beside its peers: precision, a long recording, and real clips. It needs ffmpeg."""

import json
import sys
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import common
import numpy as np
import pandas as pd
from common import H264, code, made, output_of, publish

from afa.face.marking import points_on
from afa.face.mesh import OUTER_CORNERS, find_faces, fit_mesh, refine_lids, square_around
from afa.face.points import NAMES
from afa.media.video import read_video

PEERS = {
    "lucas-kanade": "The papers' tracker",
    "mediapipe": "Face Mesh",
    "mediapipe-refined": "Face Mesh, refined",
}
PARTS = ("precision", "long", "real")
MINUTE = 1800  # frames


def points_of(table: pd.DataFrame, names: Iterable[str]) -> np.ndarray:
    return np.stack([table[[f"x_{name}", f"y_{name}"]].to_numpy(float) for name in names], axis=1)


def longest_run(mask: np.ndarray) -> int:
    return max((len(list(run)) for value, run in groupby(mask) if value), default=0)


class Benchmark(common.Benchmark):
    def precision(self) -> None:
        scores = {}
        for name in ("displays", "turning", "streams"):
            code(self.corpus(name) / "videos", self.scratch / "afa" / name)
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
        errors = pd.DataFrame(scores).T.error_px.astype(float).unstack(0).loc[["afa", *PEERS]]
        publish("precision", errors.rename({"afa": "`afa`"} | PEERS), "Error in px, rendered faces")
        bands = pd.concat(self._errors(name) for name in ("displays", "turning", "streams"))
        print(bands.groupby(pd.cut(bands.confidence, [0, 0.97, 0.99, 0.997, 1])).error.agg(["size", "mean"]))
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

    def long(self) -> None:
        """One stream forward and back makes a minute, whose packets are then repeated for half an hour."""
        stream, there_and_back = (
            self.corpus("streams") / "videos/S102_000.mp4",
            "split[a][b];[b]reverse[c];[a][c]concat",
        )
        minute = made(self.scratch / "minute.mp4", "-i", stream, "-vf", there_and_back, *H264)
        video = made(self.scratch / "long.mp4", "-stream_loop", 29, "-i", minute, "-c", "copy")
        run = code(video, self.scratch / "long")
        true = np.load(self.corpus("streams") / "truth/S102_000.npz")["points"]
        error = _error(pd.read_csv(self.scratch / "long/long.csv"), np.vstack([true, true[::-1]] * 30))
        print(f"Half an hour: {run.cpu_s:.0f} s of CPU, {run.peak_mb:.0f} MB")
        first, last = error[1:MINUTE].mean(), error[-MINUTE:].mean()
        print(f"Error in the first minute {first:.3f} px, and in the last {last:.3f}")

    def real(self) -> None:
        """Distance from the mesh on every frame, in percent of the distance between the outer eye corners.

        The overlays are left in SCRATCH/real, to be looked at.
        """
        clips, out, rows = self.shared / "data/clips", self.scratch / "real", {}
        code(clips, out, "--overlay")
        for clip in sorted(clips.glob("*/*")):
            if clip.suffix in (".mp4", ".mov", ".mpg", ".flv"):
                table = pd.read_csv(out / f"{clip.stem}.csv")
                points, (marks, eyes) = points_of(table, NAMES), _mesh_on_every_frame(clip)
                away = 100 * np.linalg.norm(points - marks, axis=2) / eyes[:, None]
                rows[clip.stem] = {
                    "frames": len(table),
                    "faces": table.face_id.nunique(),
                    "empty": np.isnan(points).mean(),
                    "mean_away": np.nanmean(away),
                    "longest_s_over_8": max(map(longest_run, (away > 8).T)) * table.timestamp.diff().mean(),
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


if __name__ == "__main__":
    Benchmark.main(PARTS, __doc__)
