"""Draws the manual's pictures again, all of rendered faces. It needs Chromium."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
from playwright.sync_api import sync_playwright

import afa
from afa.corpora.phantom.plan import PhantomSettings, action_of, plan
from afa.corpora.phantom.render import Take
from afa.media.frames import read_frames
from afa.units.scale import NAMES

AFA, PICTURES = Path(sys.executable).with_name("afa"), Path(__file__).parent / "pictures"


def units() -> None:
    script = plan(PhantomSettings(seed=5, people=9, sequences=9, turn_degrees=0, noise=0, canthus_px=80))[0]
    figure, panels = plt.subplots(4, 6, figsize=(11, 9), layout="constrained")
    for panel in panels.flat:
        panel.axis("off")
    for panel, unit in zip(panels.flat, [0, *NAMES], strict=False):
        acting = {unit, 25} if unit in (26, 27) else {43 if unit == 45 else unit} - {0}
        take = Take(script | {"frames": 6, "actions": [action_of(own, 1, 1, 0, 2, 9, 2) for own in acting]})
        x, y = take.truth()["points"][0].mean(axis=0).astype(int)
        panel.imshow(take.frame(4)[max(y - 190, 0) : y + 190, x - 160 : x + 160])
        panel.set_title(f"{unit} {NAMES[unit]}" if unit else "Rest (rendered face)", fontsize=11)
    figure.savefig(PICTURES / "units.jpg", dpi=80)


def coded(out: Path) -> None:
    figure, (face, lanes) = plt.subplots(1, 2, figsize=(11, 3.8), width_ratios=(2, 3), layout="constrained")
    face.imshow(next(read_frames([out / "visit2.overlay.mp4"], 210)).rgb())
    face.set_title("A rendered face, at 7 s")
    face.axis("off")
    afa.load(out).plot([1, 2, 12, 25, 45], ax=lanes)
    figure.savefig(PICTURES / "coded.png", dpi=90)


def review(out: Path) -> None:
    command = [AFA, "review", out, "--no-browser", "--marker", "coder 1"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(server.stdout.readline())
        page.locator("#standing:not(:empty)").wait_for()
        page.locator("#unit").select_option("12")
        page.wait_for_timeout(1500)
        page.screenshot(path=PICTURES / "review.jpg", quality=80)
        server.terminate()


if __name__ == "__main__":
    units()
    with TemporaryDirectory() as scratch:
        subprocess.run([AFA, "sample", sample := Path(scratch, "sample")], check=True)
        out = Path(scratch, "coded")
        subprocess.run([AFA, "code", sample / "clinic/visit2.mp4", "--out", out, "--overlay"], check=True)
        coded(out)
        subprocess.run([AFA, "code", sample / "clinic", sample / "call.mp4", "--out", out], check=True)
        review(out)
