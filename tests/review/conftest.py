import os
import shutil

import cv2
import numpy as np
import pytest

from review.pages import CHROMIUM, Tab, chromium, code
from studies import write_rows
from takes import take, write_video


@pytest.fixture(scope="session")
def _made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    for name, index in (("jaw", 0), ("smile", 1)):
        write_video(folder / "videos" / f"{name}.mp4", take(index)[0][:10])
    # No face, but something to hold on to, which moves one pixel to the right on each frame.
    texture = cv2.GaussianBlur(np.random.default_rng(0).random((400, 500)), (0, 0), 3)
    texture = cv2.cvtColor(
        cv2.normalize(texture, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U), cv2.COLOR_GRAY2RGB
    )
    write_video(folder / "videos/texture.mp4", [np.roll(texture, at, axis=1) for at in range(6)])
    rows = [
        {"sequence": name, "subject": name, "source": f"videos/{name}.mp4", "facs": "12"}
        for name in ("jaw", "smile", "texture")
    ]
    write_rows(folder / "sequences.csv", rows)
    code(folder)
    return folder


@pytest.fixture
def project(_made, tmp_path):
    """videos/ of two drawn faces and a texture, their manifest sequences.csv, and their coding in out/."""
    moved = shutil.copytree(_made, tmp_path / "project")
    for record in moved.glob("out/records/*.json"):
        record.write_text(record.read_text().replace(_made.as_posix(), moved.as_posix()))
    return moved


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium")
    with chromium() as launched:
        yield launched


@pytest.fixture
def tab_at(browser):
    """Opens tabs. None of them may meet a script error, or ask anything of another address."""
    tabs = []

    def opened(address):
        tabs.append((Tab(browser, address), address))
        return tabs[-1][0]

    yield opened
    for tab, address in tabs:
        tab.page.close()
        # The server has ended by now, and the page rightly says so of a request that was under way.
        assert [error for error in tab.errors if "does not answer" not in error.message] == []
        assert [url for url in tab.requests if not url.startswith(address)] == []
