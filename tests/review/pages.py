"""Running `afa review`, and working its page as a person would."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from afa.cli.main import app

LAPTOP = {"width": 1366, "height": 768}
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
expect.set_options(timeout=30_000)


@contextmanager
def serving(path, *options):
    """The address that the command prints."""
    command = [Path(sys.executable).with_name("afa"), "review", path, "--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            yield address
        finally:
            server.terminate()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


class Tab:
    """One tab, with every script error and request that it has made."""

    def __init__(self, browser, address, viewport=LAPTOP):
        self.page = browser.new_page(viewport=viewport)
        self.errors, self.requests = [], []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(address)

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def ready(self):
        expect(self["#standing"]).not_to_be_empty()
        return self

    def open(self, name):
        self["#filter"].fill(name)
        self["#filter"].press("Enter")
        expect(self["#name"]).to_have_text(name)
        expect(self["#stage"]).to_be_focused()
        return self.ready()

    def at(self, frame):
        expect(self["#stage"]).to_have_attribute("data-frame", str(frame))

    def go(self, frame):
        self.press("g", *str(frame), "Enter")
        self.at(frame)

    def says(self, text):
        expect(self["#message"]).to_contain_text(text)

    def on_screen(self, point):
        box = self[f"[data-point={point}]"].bounding_box()
        return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])

    def position(self, point):
        """In the picture, as the page reports it once the point is clicked."""
        self.page.mouse.click(*self.on_screen(point))
        return np.array([float(part.split()[1]) for part in self["#position"].inner_text().split(",")])

    def drag(self, point, by):
        start = self.on_screen(point)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*start + by, steps=3)
        self.page.mouse.up()

    def on_timeline(self, unit, frame):
        place = "(at) => import('./main.js').then(({ page }) => page.timeline.placeOf(...at))"
        box = self["#timeline"].bounding_box()
        return np.add([box["x"], box["y"]], self.page.evaluate(place, [unit, frame]))

    def save(self):
        self.press("Control+s")
        self.says("Saved.")

    def tracked(self):
        expect(self["#working"]).to_be_hidden(timeout=300_000)  # the tracker may have to be compiled


def code(folder, *options):
    """`afa code videos --out out`, without the cost of starting it."""
    done = CliRunner().invoke(
        app, ["code", f"{folder}/videos", "--out", f"{folder}/out", "--cores", "1", *options]
    )
    assert done.exit_code == 0, done.output
