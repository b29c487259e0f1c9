"""Checking events in Chromium, and that the page shows what the next run writes."""

import shutil
import socket

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from afa.cli.main import app
from afa.formats.edits import read_edits
from afa.formats.marks import read_marks
from review.pages import Tab, code, serving
from review.test_server import address_of, client_of, save
from studies import read_rows, write_rows
from takes import take, write_video

SHOWN = """async () => {
  const { page } = await import("./main.js");
  await page.work.layer.applying;
  const { events } = page.work.layer;
  return events.map(({ unit, onset, offset, peak, by }) => [unit, onset, offset, peak, by ?? ""]);
}"""


def written(folder, name):
    events = pd.read_csv(folder / f"out/{name}.events.csv", dtype={"checked_by": str}).fillna(
        {"checked_by": ""}
    )
    return sorted(events[["unit", "onset_frame", "offset_frame", "peak", "checked_by"]].to_numpy().tolist())


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.glob("out/*.csv")}


@pytest.fixture(params=["drawn", "real"])
def clip(request, tmp_path):
    """A coded folder with one recording, called clip, that has several events of 12."""
    if request.param == "real":
        (tmp_path / "videos").mkdir()
        shutil.copy(
            request.getfixturevalue("shared_data") / "clips/liveportrait/d19.mp4",
            tmp_path / "videos/clip.mp4",
        )
    else:
        pictures = take(1)[0]
        write_video(tmp_path / "videos/clip.mp4", (pictures[:1] * 8 + pictures[::2] + pictures[::-2]) * 3)
    code(tmp_path)
    return tmp_path


def test_saving_nothing_changes_nothing(clip, tab_at):
    before = tables(clip)
    with serving(clip / "out", "--marker", "Ann") as address:
        tab = tab_at(address).ready()
        assert sorted(tab.page.evaluate(SHOWN)) == written(clip, "clip")
        tab.save()
    code(clip)
    assert (clip / "out/marks/clip.json").exists()
    assert tables(clip) == before


def test_events_are_checked_by_key_and_by_mouse_and_written_as_shown(clip, tab_at):
    smiles = [event for event in written(clip, "clip") if event[0] == 12]
    with serving(clip / "out", "--marker", "Ann") as address:
        tab = tab_at(address).ready()
        tab["#unit"].select_option("12")
        expect(tab["#hint"]).to_contain_text("Y accepts it")
        first = tab["#hint"].inner_text()
        tab.press("y")
        expect(tab["#hint"]).not_to_have_text(first)
        tab.press("Delete", "Delete", "Control+z")
        expect(tab["#unit"]).to_contain_text(f"{len(smiles) - 2} of {len(smiles) - 1} to check")
        tab.press("2", "l", "o")
        expect(tab["#hint"]).to_contain_text("AU 12B, right")

        tab["#unit"].select_option("28")
        tab.go(3)
        tab.press("b")
        expect(tab["#hint"]).to_contain_text("AU 28C")
        before = sorted(tab.page.evaluate(SHOWN))
        start, end = tab.on_timeline(28, 8), tab.on_timeline(28, 20)
        (
            tab.page.mouse.move(*start),
            tab.page.mouse.down(),
            tab.page.mouse.move(*end, steps=3),
            tab.page.mouse.up(),
        )
        tab["[data-do=regrade][value='5']"].click()
        expect(tab["#hint"]).to_contain_text("AU 28E")
        tab.save()
        shown = sorted(tab.page.evaluate(SHOWN))
        assert shown != before
        assert [28, 15, 5, "Ann"] in [[unit, onset, peak, by] for unit, onset, _, peak, by in shown]
        code(clip)
        assert written(clip, "clip") == shown

        tab.page.reload()
        expect(tab["#standing"]).to_contain_text("Edited by Ann")
        assert sorted(tab.page.evaluate(SHOWN)) == shown
    assert all(edit.by == "Ann" and edit.at for edit in read_edits(clip / "out/edits/clip.json").events)


def test_a_correction_is_written_as_shown(clip, tab_at):
    with serving(clip / "out", "--marker", "Ann") as address:
        tab = tab_at(address).ready()
        tab.go(12)
        tab.drag("left_mouth_corner", np.array([-12, 14]))
        tab.save()
        expect(tab["#outdated"]).to_be_hidden(timeout=120_000)
        tab.go(20)
        place, shown = tab.position("left_mouth_corner"), sorted(tab.page.evaluate(SHOWN))
    code(clip)
    assert written(clip, "clip") == shown
    row = pd.read_csv(clip / "out/clip.csv").iloc[19]
    assert place == pytest.approx([row.x_left_mouth_corner, row.y_left_mouth_corner], abs=0.02)


def test_two_faces_are_corrected_and_one_is_dropped(tmp_path, tab_at):
    write_video(tmp_path / "videos/two.mp4", [np.hstack([take(0)[0][at], take(1)[0][at]]) for at in range(5)])
    code(tmp_path)
    before = pd.read_csv(tmp_path / "out/two.csv")
    with serving(tmp_path / "out", "--marker", "Ann") as address:
        tab = tab_at(address).ready()
        for face, key in ((1, "Shift+ArrowUp"), (0, "Shift+ArrowDown")):
            tab["#layer"].select_option(f"Face {face}")
            tab.page.wait_for_function(
                f"import('./main.js').then(({{ page }}) => page.work.layer.face === {face})"
            )
            tab["#stage"].focus()
            tab.press("Escape", "n", key)
        tab.save()
        tab.tracked()
        code(tmp_path)
        moved = (pd.read_csv(tmp_path / "out/two.csv") - before).y_right_brow_inner
        assert moved[:2].tolist() == pytest.approx([5, -5], abs=0.02)

        tab.press("Shift+F")
        expect(tab["#answers"]).not_to_contain_text("same person")
        tab.page.get_by_role("button", name="Leave face 0 out").click()
        expect(tab["#layer option"]).to_have_text(["Face 1"])
        tab.save()
    code(tmp_path)
    assert set(pd.read_csv(tmp_path / "out/two.csv").face_id) == {1}


def test_a_given_neutral_is_the_rest_that_the_page_shows(project, tab_at):
    with client_of(project / "out") as client:
        save(client, resting_frame=5)
    arguments = ["code", f"{project}/videos/smile.mp4", "--out", f"{project}/out", "--neutral", "2"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    with serving(project / "out") as address:
        tab = tab_at(address).ready().open("smile")
        assert tab.page.evaluate("import('./main.js').then(({ page }) => page.work.restingFrame)") == 2
        tab.go(4)
        tab.press("r")
        tab.says("overrides")


def test_a_tab_outlives_a_restart_but_a_typed_name_does_not(project, tab_at, browser):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    with serving(project / "out", "--marker", "Ann", "--port", port) as address:
        tab = Tab(browser, address, {"width": 700, "height": 600}).ready()
        tab["#remaining"].check()
        tab["#marker"].fill("Cy")
        tab.press("Enter", "j", "Control+s")  # before the next recording is open
        tab.says("Saved.")
        assert read_marks(project / "out/marks/jaw.json").marker == "Cy"
        box = tab["[data-do=save]"].bounding_box()
        assert box["x"] + box["width"] <= 700
        tab.press("j")
        expect(tab["#name"]).to_have_text("smile")
        expect(tab[".row b"]).to_have_text(["texture", "smile"])
        tab.ready().press("n", "Shift+ArrowUp")
    with serving(project / "out", "--marker", "Bo") as again:
        tab.press("Control+s")
        expect(tab["#standing"]).to_contain_text("Saved by Cy")
        assert tab.page.evaluate("fetch('api/recordings').then(({ status }) => status)") == 403
        tab.page.goto(again)
        expect(tab.ready()["#marker"]).to_have_value("Bo")
    tab.page.close()


def test_a_fault_in_the_manifest_is_shown_until_it_is_mended(project, tab_at):
    rows = read_rows(manifest := project / "sequences.csv")
    with serving(manifest) as address:
        write_rows(manifest, [rows[1] | {"facs": "smiling"}])
        tab = tab_at(address)
        expect(tab["#fault"]).to_contain_text("smiling")
        write_rows(manifest, rows[1:2])
        tab.page.evaluate("dispatchEvent(new Event('focus'))")
        expect(tab.ready()["#fault"]).to_be_hidden()


def test_a_new_resting_frame_without_a_face_keeps_its_points(project, tab_at):
    with client_of(project / "sequences.csv") as client:
        assert save(client, "texture", shift=-70).status_code == 200
        assert client.get(f"{address_of(client, 'texture')}/found/3").json() is None
    with serving(project / "sequences.csv") as address:
        tab = tab_at(address).ready().open("texture")
        tab.press("Shift+T")
        tab.go(3)
        tab.press("r")
        tab.says("starts at rest on frame 3")
        expect(tab["#points circle[data-point]:visible"]).to_have_count(40)
