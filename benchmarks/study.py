"""The cost of a study beside the cost of decoding its videos. Run it on an idle Linux or macOS machine.

usage: study.py CORPUS [COPIES]   CORPUS is a manifest of videos or `phantom`; COPIES multiplies a manifest
"""

import csv
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import psutil


def afa_study(corpus: object, out: Path) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and the peak megabytes of all its processes, on two cores."""
    began, cpu_before_s, megabytes = time.perf_counter(), sum(os.times()[2:4]), 0.0
    command = [Path(sys.executable).with_name("afa"), "study", str(corpus), "--out", out, "--cores", "2"]
    study = psutil.Popen(command, stderr=subprocess.DEVNULL)
    while study.poll() is None:
        with suppress(psutil.Error):
            held = sum(process.memory_info().rss for process in (study, *study.children(recursive=True)))
            megabytes = max(megabytes, held / 2**20)
        time.sleep(0.2)
    return time.perf_counter() - began, sum(os.times()[2:4]) - cpu_before_s, megabytes


def decoding_s(videos: list[Path]) -> tuple[float, int]:
    """CPU seconds on one core, and the number of frames."""
    began, frames = time.process_time(), 0
    for video in videos:
        with av.open(str(video)) as container:
            container.streams.video[0].thread_count = 1
            frames += sum(1 for _ in container.decode(video=0))
    return time.process_time() - began, frames


def write_manifest(path: Path, rows: list[dict[str, str]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def multiplied(manifest: Path, copies: int, scratch: Path) -> Path:
    """Every sequence several times, as if by other people: good for timing, and for nothing else."""
    with manifest.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for name in ("videos", "truth"):
        (scratch / name).symlink_to(manifest.parent.absolute() / name)
    renamed = [
        row | {key: f"{row[key]}_{n}" for key in ("sequence", "subject")}
        for n in range(copies)
        for row in rows
    ]
    return write_manifest(scratch / "sequences.csv", renamed)


def whole_study(corpus: str, copies: int, scratch: Path) -> None:
    out = scratch / "out"
    given = multiplied(Path(corpus), copies, scratch) if copies > 1 else corpus
    wall_s, cpu_s, megabytes = afa_study(given, out)
    assert (out / "report.html").exists()
    folder = out if corpus == "phantom" else Path(corpus).parent
    decode_s, frames = (copies * value for value in decoding_s(sorted(folder.rglob("*.mp4"))))
    print(f"{frames} frames: {wall_s:.1f} s on two cores, {cpu_s:.1f} s of CPU, {megabytes:.0f} MB")
    print(f"Decoding on one core: {decode_s:.2f} s. The study takes {wall_s / decode_s:.1f} times as long.")
    print(f"Again, unchanged: {afa_study(given, out)[0]:.1f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        whole_study(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 1, Path(temporary))
