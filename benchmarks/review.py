"""How quickly the review page answers, timed in Chromium from a key press to the frame's painting.

usage: review.py FOLDER [CASE...]   FOLDER keeps the videos and their coding between runs

The cases are `list` and the keys of VIDEOS. Each video is an hour of a drawn face at 30 frames a second.
"""

import csv
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
import psutil
from common import publish
from playwright.sync_api import Browser, Page, sync_playwright

from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import Take
from afa.formats.documents import read_json, write_json
from afa.formats.record import read_records, write_record
from afa.study.index import INDEX

AFA = Path(sys.executable).with_name("afa")
FRAMES, LOOP, RECORDINGS = 108_000, 750, 5000
JUMPS, STEPS = 40, 260
# File, size, codec, its options. 250 frames between keys is x264's default; cameras and phones use 15 to 60.
VIDEOS = {
    "sd": ("sd.mp4", (640, 480), "libx264", {"g": "250", "preset": "veryfast"}),
    "hd": ("hd.mp4", (1920, 1080), "libx264", {"g": "30", "preset": "veryfast"}),
    "hd-sparse": ("hd-sparse.mp4", (1920, 1080), "libx264", {"g": "250", "preset": "veryfast"}),
    "avi": ("avi.avi", (640, 480), "mpeg4", {"g": "250", "b": "1500000"}),
}
# Resolves to the milliseconds from an action to the painting of the frame that it asks for.
TIMED = """([key, frame]) => new Promise((resolve) => {
  const [stage, input] = ["stage", "scrub"].map((id) => document.getElementById(id));
  const [began, before] = [performance.now(), stage.dataset.frame];
  const watch = new MutationObserver(() => {
    if (frame ? stage.dataset.frame != frame : stage.dataset.frame == before) return;
    watch.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
  });
  watch.observe(stage, { attributes: true });
  if (key) stage.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  else Object.assign(input, { value: frame }).dispatchEvent(new Event("input"));
})"""
LISTED = """() => new Promise((resolve) => {
  const done = () => resolve(performance.now());
  const look = () => (document.querySelector(".row") ? setTimeout(done) : requestAnimationFrame(look));
  look();
})"""


def long_video(folder: Path, case: str) -> Path:
    """A display that comes and goes under sensor noise, encoded once and repeated."""
    name, size, codec, options = VIDEOS[case]
    path, loop = folder / name, folder / f"loop-{name}"
    if path.exists():
        return path
    pictures = [
        cv2.resize(picture, (size[1] * 4 // 3, size[1])) for picture in Take(plan(PhantomSettings())[0])
    ]
    pictures += pictures[::-1]
    margin, rng = (size[0] - pictures[0].shape[1]) // 2, np.random.default_rng(0)
    grains = [rng.integers(0, 6, (size[1], size[0], 3), np.uint8) for _ in range(7)]
    with av.open(loop, "w") as container:
        stream = container.add_stream(
            codec, 30, options | {"sc_threshold": "0"} if codec == "libx264" else options
        )
        stream.cctx.width, stream.cctx.height = size
        for at in range(LOOP):
            wide = cv2.copyMakeBorder(
                pictures[at % len(pictures)], 0, 0, margin, margin, cv2.BORDER_REPLICATE
            )
            container.mux(stream.encode(av.VideoFrame.from_ndarray(cv2.add(wide, grains[at % 7]), "rgb24")))
        container.mux(stream.encode())
    command = [
        "ffmpeg",
        "-v",
        "error",
        "-stream_loop",
        str(FRAMES // LOOP - 1),
        "-i",
        loop,
        "-c",
        "copy",
        path,
    ]
    subprocess.run(command, check=True)
    return path


def manifest(path: Path, video: Path, count: int) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [(f"s{at}", f"p{at // 10}", video.name, "12") for at in range(count)]
        csv.writer(file).writerows([("sequence", "subject", "source", "facs"), *rows])
    return path


def coded(video: Path) -> Path:
    out = video.with_name(f"{video.stem}-coded")
    if not out.exists():
        subprocess.run([AFA, "code", video, "--out", out], check=True)
    return out


def cpu_ms(pid: int) -> np.ndarray:
    """Spent so far by the server, without its tracker, and by all of Chromium."""
    browser = [child for child in psutil.Process().children(recursive=True) if "chrom" in child.name()]
    return 1000 * np.array(
        [sum(sum(one.cpu_times()[:2]) for one in some) for some in ([psutil.Process(pid)], browser)]
    )


def time_frames(page: Page, pid: int, note: str = "") -> None:
    """Jumps to random frames, then steps at the pace of a held key."""

    def report(what: str, key: str, frames: Sequence[int], pause_s: float) -> None:
        before, milliseconds = cpu_ms(pid), []
        for frame in frames:
            milliseconds.append(page.evaluate(TIMED, [key, frame]))
            time.sleep(pause_s)
        median, high, most = np.percentile(milliseconds, [50, 95, 100])
        server, browser = (cpu_ms(pid) - before) / len(frames)
        print(
            f"  {what + note:<32} median {median:3.0f} ms, 95% {high:3.0f}, longest {most:3.0f};",
            f"CPU: server {server:.0f} ms, browser {browser:.0f}; load {psutil.getloadavg()[0]:.1f}",
            flush=True,
        )

    goals = random.Random(1).sample(range(400, FRAMES - 400), JUMPS)
    report("jump", "", goals, 0.2)
    report("step on", ".", range(goals[-1] + 1, goals[-1] + STEPS), 0.02)
    page.evaluate(TIMED, ["", goals[0]])
    report("step back", ",", range(goals[0] - 1, goals[0] - STEPS, -1), 0.02)


def time_events(page: Page) -> None:
    """From the key that accepts an event to the painting of the next."""
    page.keyboard.press("]")
    milliseconds = []
    for _ in range(JUMPS):
        time.sleep(0.5)  # a glance, quicker than any coder's
        milliseconds.append(page.evaluate(TIMED, ["y", None]))
    median, high = np.percentile(milliseconds, [50, 95])
    publish(
        "review",
        pd.DataFrame({"Median": median, "95th percentile": high}, ["Next event"]),
        "ms, in an hour of 1080p",
        0,
    )


def review(browser: Browser, path: Path, case: str) -> None:
    began = time.perf_counter()
    with subprocess.Popen([AFA, "review", path, "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().strip()
            print(f"{case}, {path.name}: the address is printed after {time.perf_counter() - began:.1f} s")
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.set_default_timeout(600_000)
            began, before = time.perf_counter(), cpu_ms(server.pid)
            page.goto(address, wait_until="commit")
            if case == "list":
                print(f"  {RECORDINGS} recordings are listed after {page.evaluate(LISTED):.0f} ms;", end=" ")
                print("CPU: server {:.0f} ms, browser {:.0f}".format(*cpu_ms(server.pid) - before))
                return
            page.locator("#standing:not(:empty)").wait_for()
            print(f"  the recording is open after {time.perf_counter() - began:.1f} s")
            page.keyboard.press("Shift+T")  # a manifest's recording is tracked when it is opened
            print(f"  the first jump, to the end, takes {page.evaluate(TIMED, ['', FRAMES]):.0f} ms")
            time_frames(page, server.pid)
            if case == "hd":
                time_events(page)
            if case == "sd":
                page.keyboard.press("t")
                page.locator("#progress[value]").wait_for()
                time_frames(page, server.pid, ", while tracking again")
        finally:
            page.close()
            server.terminate()


def many_coded(folder: Path, video: Path) -> Path:
    """One recording's record under many names: good for timing the list, and for nothing else."""
    out = folder / "many-coded"
    if not out.exists():
        (record,) = read_records(shutil.copytree(coded(video), out))
        for at in range(1, RECORDINGS):
            write_record(out, replace(record, name=f"s{at}"))
    return out


def many_studied(folder: Path, video: Path) -> Path:
    """The same for a study, which leaves its index even if it has too few sequences to analyse."""
    out = folder / "many-studied"
    if not out.exists():
        subprocess.run(
            [AFA, "study", manifest(folder / "one.csv", video, 1), "--out", out], capture_output=True
        )
        index = read_json(out / INDEX)
        index["sequences"] = [index["sequences"][0] | {"name": f"s{at}"} for at in range(RECORDINGS)]
        write_json(out / INDEX, index)
    return out


def main(folder: Path, cases: list[str]) -> None:
    folder.mkdir(exist_ok=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for case in cases:
            video = long_video(folder, "sd" if case == "list" else case)
            if case == "list":
                short = video.with_name(f"loop-{video.name}")
                review(browser, manifest(folder / "many.csv", short, RECORDINGS), case)
                review(browser, many_coded(folder, short), case)
                review(browser, many_studied(folder, short), case)
            else:
                review(
                    browser,
                    coded(video) if case in ("sd", "hd") else manifest(folder / f"{case}.csv", video, 1),
                    case,
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["list", *VIDEOS])
