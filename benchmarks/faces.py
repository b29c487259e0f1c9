"""Whether `afa code` keeps hold of each face, and how well it gives pose and gaze. It needs ffmpeg."""

import numpy as np
import pandas as pd
from common import H264, code, made, publish

import units
from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import Take, write_sequence
from units import coded, events_of

PARTS = ("ids", "awkward", "turned", "gaze", "openface")


class Benchmark(units.Benchmark):
    def tables(self, name: str, sources: list) -> pd.DataFrame:
        """The first row of each picture."""
        code(self.gathered(name, sources), out := self.scratch / name)
        return pd.concat([pd.read_csv(out / f"{source.stem}.csv", nrows=1) for source in sources])

    def ids(self) -> None:
        code(self.gathered("ids", self.clips()), self.scratch / "ids")
        summary = pd.read_csv(self.scratch / "ids/summary.csv").set_index("recording")
        print(summary[["face_id", "frames", "measured_frames", "motionless"]].to_string())
        inputs = [
            part for name in ("d10", "d14") for part in ("-i", self.data / f"clips/liveportrait/{name}.mp4")
        ]
        graph = (
            "[0]scale=400:400,split[a][b];[1]scale=400:400,split[c][d];"
            "[a][c]hstack[e];[d][b]hstack[f];[e][f]overlay=enable='gte(t,4)',trim=0:8"
        )
        frames = coded(made(self.scratch / "swap.mp4", *inputs, "-filter_complex", graph, *H264)).frames
        tiles = frames.groupby(["face_id", frames.timestamp >= 4, frames.x_nose_tip > 400]).size()
        print("Two clips that swap places: frames by id, after the swap, and on the right", tiles, sep="\n")

    def awkward(self) -> None:
        """The recordings under "Faces" in awkward.sh."""
        folder = self.awkward_files()
        for source in (self.data / "clips/py-feat/single_face.mp4", folder / "upside_down.mp4"):
            print(source.name, events_of(coded(source)))
        poster = coded(folder / "poster.mp4", neutral=folder / "rest.png")
        print(poster.frames.groupby("face_id").x_nose_tip.median(), *poster.notes, sep="\n")

    def turned(self) -> None:
        hard = pd.read_csv(self.data / "portraits/labels.csv").query("sample == 'hard'").source
        found = self.tables("hard", [self.data / "portraits" / source for source in hard])
        whole = found.pose_Ry.notna() & found.filter(regex="^AU").notna().any(axis=1)
        print(f"Hard portraits, of the training split, with a pose and units: {whole.mean():.1%}")
        poses = pd.read_csv(next(self.data.glob("poses/*.csv")))
        found = self.tables("poses", [self.data / "poses" / source for source in poses.source])
        error = (np.degrees(found.pose_Ry.to_numpy()) - poses.pan).abs().groupby(poses.pan.abs())
        table = pd.DataFrame(
            {
                "Share found": error.count() / error.size(),
                "Error of yaw, degrees": error.mean().round().map("{:.0f}".format),
            }
        )
        publish("turned", table.rename("{}°".format).T, "Real heads, turned by")

    def gaze(self) -> None:
        errors, video = [], self.scratch / "gaze.mp4"
        for script in plan(PhantomSettings(seed=21, people=30, sequences=30, turn_degrees=15)):
            write_sequence(script := script | {"glancing": 2.5}, video, video.with_suffix(".npz"))
            frames = coded(video).frames
            # The phantom's camera is far away, so its lines of sight are parallel.
            off_centre = np.arctan(frames[["pose_Tx", "pose_Ty"]].div(frames.pose_Tz, axis=0).to_numpy(float))
            found = frames[["gaze_angle_x", "gaze_angle_y"]].to_numpy(float) + off_centre
            errors += [*np.degrees(found - Take(script).gaze_angles())]
        print(
            f"Gaze of rendered eyes: {np.nanmean(np.linalg.norm(errors, axis=1)):.1f}° off; across and down",
            np.nanmean(np.abs(errors), axis=0).round(1),
        )

    def openface(self) -> None:
        video = self.data / "clips/open-dbm/subj01_timepoint01.mp4"
        code(video, self.scratch / "open-dbm", "--openface")
        ours = pd.read_csv(self.scratch / f"open-dbm/openface/{video.stem}.csv")
        theirs = pd.read_csv(video.with_suffix(".csv"), skipinitialspace=True)
        apart = (ours - theirs).abs()
        points = np.hypot(*(apart.filter(regex=rf"^{axis}_").to_numpy() for axis in "xy")).mean(axis=0)
        points *= 100 / (theirs.x_45 - theirs.x_36).mean()
        print("Points, in percent of the distance between the outer eye corners:", points.round(1))
        print(np.degrees(apart.filter(regex="pose_R|gaze_angle").mean()).round(1).to_dict())
        print("pose_Tz, ours over theirs:", (ours.pose_Tz / theirs.pose_Tz).mean().round(3))


if __name__ == "__main__":
    Benchmark.main(PARTS, __doc__)
