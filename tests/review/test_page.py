"""The page in Chromium, worked with the mouse and the keys."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from afa.face.points import ANCHORS, NAMES
from afa.face.standard import STANDARD_ANCHORS, STANDARD_FACE
from afa.formats.marks import read_marks
from afa.study.index import read_index
from afa.study.measured import load_measured
from review.pages import code, serving
from studies import afa_study, read_rows, write_rows

CORNER = "left_mouth_corner"


def places(table, point):
    return table[[f"x_{point}", f"y_{point}"]].to_numpy()


def test_a_dragged_point_changes_its_recording_and_no_other(project, tab_at):
    out = project / "out"
    before = pd.read_csv(out / "smile.csv")
    others = [*out.glob("jaw.*"), *out.glob("texture.*"), *out.glob("tracks/[jt]*")]
    untouched = [(path.read_bytes(), path.stat().st_mtime_ns) for path in others]
    with serving(out, "--marker", "Ann") as address:
        tab = tab_at(address).ready().open("smile")
        start, far = places(before, CORNER)[0], places(before, "right_brow_outer")[0]
        scale = np.linalg.norm(tab.on_screen(CORNER) - tab.on_screen("right_brow_outer")) / np.linalg.norm(
            start - far
        )
        tab.drag(CORNER, scale * np.array([6, -4]))
        assert tab.position(CORNER) == pytest.approx(start + np.array([6, -4]), abs=0.3)

        tab.go(6)  # a correction, and another resting frame
        tab.drag("right_brow_outer", scale * np.array([0, -8]))
        corrected = tab.position("right_brow_outer")
        tab.go(2)
        tab["[data-do=rest]"].click()
        expect(tab["#outdated"]).to_be_visible()
        tab["[data-do=save]"].click()
        tab.says("Run afa code again")
        tab.tracked()
        expect(tab["#outdated"]).to_be_hidden()
        tab.go(10)
        shown = tab.position("right_brow_outer")

        code(project)
        after = pd.read_csv(out / "smile.csv")
        assert places(after, CORNER)[0] == pytest.approx(start + np.array([6, -4]), abs=0.3)
        brow = places(after, "right_brow_outer")
        assert brow[5] == pytest.approx(corrected, abs=0.05)
        assert brow[9] - places(before, "right_brow_outer")[9] == pytest.approx([0, -8], abs=1.5)
        assert brow[9] == pytest.approx(shown, abs=0.02)
        assert set(after["neutral_frame"]) == {2}
        assert len(others) >= 6
        assert [(path.read_bytes(), path.stat().st_mtime_ns) for path in others] == untouched

        tab.page.reload()
        expect(tab["#standing"]).to_contain_text("Saved by Ann")
        expect(tab["#outdated"]).to_be_hidden()
        tab.press("o")
        tab.page.get_by_role("button", name="The automatic marks").click()
        expect(tab["#standing"]).to_have_text("Changes are not saved")
        assert tab.position(CORNER) == pytest.approx(start, abs=0.05)


def test_three_clicks_mark_a_faceless_frame_for_a_study(project, tab_at):
    def study():  # too small to analyse, but it measures
        afa_study(
            project / "sequences.csv", project / "study", "--cores", "1", check=False, methods=["points_dfa"]
        )
        return {entry.name: entry for entry in read_index(project / "study").entries}

    before = study()
    assert before["texture"].cause == "no face was found"
    with serving(project / "study") as address:
        tab = tab_at(address).ready()
        expect(tab["#name"]).to_have_text("texture")
        expect(tab["#hint"]).to_contain_text("No face was found")
        box = tab["#stage"].bounding_box()
        scale = min(box["width"] / 500, box["height"] / 400)
        anchors = 1.2 * STANDARD_ANCHORS + (250, 150)
        for place in anchors[[1, 0, 2]]:  # the wrong eye first
            middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
            tab.page.mouse.click(*middle + scale * (place - (250, 200)))
        expect(tab["#points circle[data-point]:visible"]).to_have_count(40)
        tab.save()
        tab.tracked()
        tab.says("Saved.")
        expect(tab["#layer option"]).to_have_count(2)  # both trackers have run from the marks

        tab.open("smile").go(2)
        tab.press("r")
        tab.says("now starts at rest on frame 2")
        tab.save()
    marks = read_marks(project / "study/marks/texture.json")
    assert marks.points[ANCHORS] == pytest.approx(anchors, abs=1)
    assert marks.points == pytest.approx(1.2 * STANDARD_FACE + (250, 150), abs=2.5)

    after = study()
    assert (after["texture"].cause, after["jaw"], after["smile"].first_frame) == ("", before["jaw"], 2)
    tracked = load_measured(project / "study" / after["texture"].track_points)["image_points"]
    assert tracked[-1] == pytest.approx(marks.points + np.array([5, 0]), abs=0.3)


def test_the_keys_alone_do_it_all(project, tab_at):
    with serving(project / "out") as address:
        tab = tab_at(address).ready()
        tab.press(
            "Enter", *["Shift+ArrowRight"] * 3, "Enter", "Shift+ArrowLeft", *["Shift+ArrowDown"] * 4, "Enter"
        )
        expect(tab["#point"]).to_have_text("Right brow inner")
        placed = tab.position(NAMES[0])
        tab.press("ArrowRight", "ArrowRight", "Shift+ArrowUp", "n", "Alt+ArrowDown", "n", "ArrowLeft")
        tab.press("Control+z", "Control+z", "Control+Shift+z", "j")
        expect(tab["#question-text"]).to_contain_text("not saved")
        tab.press("Enter")
        expect(tab["#name"]).not_to_have_text("texture")
        points = read_marks(project / "out/marks/texture.json").points
        assert points[0] == pytest.approx(placed + np.array([2, -5]), abs=0.01)
        assert points[1, 1] == pytest.approx(placed[1] + 0.25, abs=0.01)
        assert points[2] - points[3] == pytest.approx(
            (points[ANCHORS[0]] - points[ANCHORS[1]]) * STANDARD_FACE[3, 0] / 30, abs=0.01
        )

        tab.press("/", *"smile", "Enter")
        expect(tab["#name"]).to_have_text("smile")
        tab.ready().press(".", ".", "ArrowRight", ",")
        tab.at(3)
        tab.press(" ")
        tab.at(10)
        tab.press("Home")
        tab.at(1)
        width = tab.on_screen(CORNER) - tab.on_screen("right_mouth_corner")
        tab.press("+")
        assert tab.on_screen(CORNER) - tab.on_screen("right_mouth_corner") == pytest.approx(
            1.4 * width, abs=0.1
        )
        there = tab.on_screen(CORNER)
        tab.press("d")
        assert tab.on_screen(CORNER) == pytest.approx(there - (60, 0), abs=0.1)
        tab.press("e")
        tab.says("Apex of AU")

        box = tab["#timeline"].bounding_box()
        tab.page.mouse.click(box["x"] + box["width"] - 3, box["y"] + 40)
        tab.at(10)


def test_a_stale_tab_keeps_both_markers_work(project, tab_at):
    path = project / "out/marks/smile.json"
    with serving(project / "out", "--marker", "Ann") as address:
        stale, newer = (tab_at(address).ready().open("smile") for _ in range(2))
        start = stale.position(NAMES[0])
        newer.press("n", "Shift+ArrowUp")
        newer.save()
        newer.press("Shift+T")
        stale["#marker"].fill("Bo")
        stale.press("Enter", "ArrowDown", "Control+s")
        stale.says("Not saved")
        assert read_marks(path).points[0] == pytest.approx(start - (0, 5), abs=0.01)
        stale.press("Enter")
        expect(stale["#standing"]).to_contain_text("Saved by Ann")
        stale.press("Control+z", "Control+s")
        expect(stale["#question-text"]).to_contain_text("Ann saved the present marks")
        stale.press("Enter")
        stale.says("Saved.")
    assert read_marks(path).points[0] == pytest.approx(start + np.array([0, 1]), abs=0.01)
    assert read_marks(project / "out/marks/earlier/smile.versions/1.json").marker == "Ann"

    stale.press("ArrowDown", "Control+s")  # the server has gone
    with stale.page.expect_download() as download:
        stale.page.get_by_role("button", name="Download my marks").click()
    download.value.save_as(project / "rescued.json")
    stale.requests.clear()
    assert read_marks(project / "rescued.json").points[0] == pytest.approx(start + np.array([0, 2]), abs=0.01)


def test_names_are_text_and_a_second_marker_saves_apart(project, tab_at):
    name = "<img src=x onerror=alert(1)> & é"
    write_rows(
        project / "sequences.csv",
        [read_rows(project / "sequences.csv")[1] | {"sequence": name, "subject": "<i>"}],
    )
    with serving(project / "sequences.csv", "--second", "--marker", "<b>Bo") as address:
        tab = tab_at(address).ready()
        tab.save()
        expect(tab["#name"]).to_have_text(name)
        expect(tab[".row"]).to_contain_text(name)
        expect(tab["#standing"]).to_contain_text("Saved by <b>Bo")
        expect(tab["img, i, #standing b"]).to_have_count(0)
        expect(tab["#timeline"]).to_be_hidden()
    assert len(list(project.glob("marks_2/*.json"))) == 1 and not (project / "marks").exists()
