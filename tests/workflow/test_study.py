"""`afa study`, as a user runs it."""

import base64
import html
import re
import shutil

import cv2
import numpy as np
import pytest

from afa.face.mesh import find_faces
from afa.face.points import POINTS
from afa.facs.notation import units_of
from afa.formats.marks import read_marks
from afa.media.frames import read_frames
from afa.papers.measuring import measure_sequence
from afa.study.index import read_index
from afa.study.measured import load_measured
from afa.study.settings import HOME, load_settings, read_yaml
from studies import afa_study, metrics, published_files, read_rows, write_rows

HOSTILE = ["=1+1", "<b>x</b>", "../x", "{a}", "$\\frac$"]


@pytest.fixture(scope="module")
def studied(small_corpus, tmp_path_factory):
    """A study of a corpus with spoilt sequences and awkward names, in a folder with an awkward name."""
    folder = tmp_path_factory.mktemp("study") / "études {1}"
    shutil.copytree(small_corpus.parent, folder, ignore=shutil.ignore_patterns("truth"))
    rows = read_rows(small_corpus)
    for row, name in zip(rows, HOSTILE, strict=False):
        row["sequence"] = name
    for row in rows:
        row |= {"facs_2": row["facs"], "marks_2": "automatic", "site": HOSTILE[int(row["subject"][1:]) % 2]}
    (folder / "empty.mp4").touch()
    cv2.imwrite(str(folder / "wall.png"), np.full((300, 300), 128, np.uint8))
    spoilt = {"empty": "empty.mp4", "wall": "wall.png|wall.png"}
    rows += [
        {"sequence": name, "subject": "S001", "source": source, "facs": "4"}
        for name, source in spoilt.items()
    ]
    rows.append({"sequence": "odd", "subject": "S001", "source": rows[0]["source"], "facs": "1+2+4"})
    write_rows(folder / "sequences.csv", rows)
    done = afa_study(folder / "sequences.csv", folder / "out {x}", "--test-on", small_corpus)
    return folder, folder / "out {x}", done.stdout


def test_metrics_and_the_four_tables(studied):
    _, out, _ = studied
    found = metrics(out)
    for number, region in enumerate(("brow", "eye", "smile", "mouth"), 1):
        result = found["methods"]["points_dfa"][region]
        rows = read_rows(out / f"tables/table{number}_{region}.csv")
        for part in ("train", "test", "by_subject", "test_on"):
            assert sum(int(row["n"]) for row in rows if row["set"] == part) == result[part]["n"] > 0
        assert result["train"]["n"] + result["test"]["n"] == result["by_subject"]["n"]
    assert found["coders"]["mean_kappa"] == 1
    assert found["marking"]["mean_error_px"] == {"x": 0, "y": 0}
    assert (found["corpus"]["faces"], found["test_on"]["faces"]) == ("recorded", "rendered")


def test_nothing_is_dropped_silently(studied):
    _, out, printed = studied
    rows = [row for row in read_rows(out / "tables/exclusions.csv") if row["corpus"] == "corpus"]
    causes = {(row["sequence"], row["region"]): row["cause"] for row in rows}
    assert causes["empty", "all"].startswith("empty.mp4: ")
    assert causes["wall", "all"] == "no face was found"
    assert causes["odd", "brow"] == "1+2+4 fits no class"
    assert "37 of 39 sequences kept" in printed
    for region, result in metrics(out)["methods"]["points_dfa"].items():
        listed = {
            r["sequence"]
            for r in rows
            if r["region"] in (region, "all") and r["method"] in ("points_dfa", "points, furrows", "all")
        }
        assert result["by_subject"]["n"] + len(listed) == 39


def test_names_stay_text(studied):
    folder, out, _ = studied
    assert "'=1+1" in {row["sequence"] for row in read_rows(out / "tables/predictions.csv")}
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<b>x" not in page
    assert "&lt;b&gt;x" in page
    assert not list(folder.rglob("x*"))


def leaves(value, path):
    if isinstance(value, dict) and path[-1] != "table":
        for key, inner in value.items():
            if key not in ("source", "note", "derived", "cited", "title", "printed_labels"):
                yield from leaves(inner, (*path, key))
    else:
        yield ".".join(path[1:])


def test_every_published_result_has_a_counterpart_or_a_reason(studied):
    page = (studied[1] / "report.html").read_text(encoding="utf-8")
    answered = set()
    for keys, ours in re.findall(r'(?s)<tr data-published="([^"]*)">.*?</td><td>(.*?)</td>', page):
        assert re.search(r"\d|equal|Unavailable: \w", ours), keys
        answered |= set(html.unescape(keys).split())
    for key, pair in re.findall(r'(?s)<div class="pair" data-published="([^"]*)">(.*?)</div>', page):
        assert "Recorded, " in pair
        answered.add(key)
    assert set(leaves(read_yaml(HOME / "config/published.yaml")["paper_a"], ("paper_a",))) <= answered
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def is_filled(rgb, mesh):
    """The detector also takes an outline on white for a face."""
    x, y = np.clip(mesh[:, :2], 0, np.array(rgb.shape[1::-1]) - 1).astype(int).T
    return np.mean(rgb[y, x].min(axis=1) < 245) > 0.5


def pictures_with_faces(out):
    """Of all that a study publishes, the pictures in which the detector finds a face."""
    page = (out / "report.html").read_text(encoding="utf-8")
    embedded = {base64.b64decode(text) for text in re.findall(r"base64,([^\"]+)", page)}
    files = {
        path.read_bytes(): path.name for path in out.rglob("*") if path.suffix in (".png", ".jpg", ".mp4")
    }
    assert embedded == files.keys()
    decoded = {
        name: cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB)
        for content, name in files.items()
    }
    return {name for name, rgb in decoded.items() if any(is_filled(rgb, mesh) for mesh in find_faces(rgb))}


def test_a_face_appears_only_while_its_subject_is_listed(studied, tmp_path):
    folder, out, _ = studied
    assert not pictures_with_faces(out)
    out = shutil.copytree(out, tmp_path / "out")
    afa_study(folder / "sequences.csv", out, show_subjects=["S002"])
    assert {"alignment.png", "trajectories.png"} <= pictures_with_faces(out)
    (shown,) = out.glob("work/illustrate/*")
    afa_study(folder / "sequences.csv", out, show_subjects=["S999"])
    assert not pictures_with_faces(out)
    assert not shown.exists()


def test_a_second_run_does_nothing(studied, small_corpus):
    folder, out, _ = studied
    before = {path: path.stat().st_mtime_ns for path in out.rglob("*.*") if ".snakemake" not in path.parts}
    assert "Nothing to be done" in afa_study(folder / "sequences.csv", out, "--test-on", small_corpus).stdout
    assert before == {path: path.stat().st_mtime_ns for path in before}


def test_deleted_or_damaged_results_are_restored_without_measuring(studied, small_corpus, tmp_path):
    folder, out, printed = studied
    assert "Sequences measured anew: 44 of 44" in printed
    out = shutil.copytree(out, tmp_path / "out")
    before = published_files(out)
    (out / "figures/confusion.png").unlink()
    for name in ("tables/kappa.csv", "metrics.json"):
        (out / name).write_text("{")
    assert (
        "measured anew: 0 of 44" in afa_study(folder / "sequences.csv", out, "--test-on", small_corpus).stdout
    )
    assert published_files(out) == before


def test_the_summary_names_the_best_method_and_sets_the_published_apart(studied):
    summary = (studied[1] / "report.html").read_text(encoding="utf-8").partition('id="sample"')[0]
    assert "not comparable" in summary
    assert re.search(r"best method on this corpus is <b>(fused|flow_\w+)</b>", summary)


def test_a_run_with_no_analysis_fails_and_leaves_no_results(studied, tmp_path):
    folder, out, _ = studied
    out = shutil.copytree(out, tmp_path / "out")
    done = afa_study(folder / "sequences.csv", out, analysis={}, check=False)
    assert done.returncode == 1
    assert "No analysis could be made" in done.stderr
    assert "Traceback" not in done.stderr
    assert [path.name for path in (*out.glob("*.*n"), *out.glob("*.html"), *out.glob("tables/*"))] == [
        "exclusions.csv"
    ]


def test_someone_elses_files_are_not_replaced(small_corpus, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/report.html").write_text("mine")
    assert "not a study's folder" in afa_study(small_corpus, tmp_path / "out", check=False).stderr
    assert (tmp_path / "out/report.html").read_text() == "mine"


def test_ckplus_gives_what_the_manifest_gives(small_corpus, tmp_path):
    rows, root = read_rows(small_corpus), tmp_path / "CK+"
    for row in rows:
        name = row["sequence"]
        images, marks, facs = (
            root / top / name[:4] / name[5:]
            for top in ("extended-cohn-kanade-images/cohn-kanade-images", "Landmarks", "FACS_labels/FACS")
        )
        for folder in (images, marks, facs, root / "Emotion" / name[:4] / name[5:]):
            folder.mkdir(parents=True)
            (folder / ".DS_Store").touch()
        video, row["source"] = small_corpus.parent / row["source"], images
        for frame in read_frames([video]):
            stem = f"{name}_{frame.number + (frame.number > 3):08}"  # with a gap
            grey = frame.grey()
            cv2.imwrite(str(images / f"{stem}.png"), np.dstack([grey] * 3) if name[-1] == "1" else grey)
            (images / f"._{stem}.png").touch()
        ibug = np.zeros((68, 2))
        for point, place in zip(
            POINTS, np.load(small_corpus.parent / f"truth/{name}.npz")["points"][0], strict=True
        ):
            ibug[point.ibug[-1]] = place.round(2)
        np.savetxt(marks / f"{name}_00000001_landmarks.txt", ibug, fmt="   %.7e")
        np.savetxt(marks / f"{name}_00000004_landmarks.txt", ibug + 50)  # of a frame that has no image
        row["marks"] = marks / f"{name}_00000001_landmarks.txt"
        np.savetxt(
            facs / f"{stem}_facs.txt", [(unit, 0) for unit in (*units_of(row["facs"]), 61)], fmt="   %.7e"
        )
    write_rows(tmp_path / "manifest.csv", rows[::-1])
    write_rows(tmp_path / "side.csv", [{key: row[key] for key in ("subject", "gender")} for row in rows[::3]])
    afa_study(tmp_path / "manifest.csv", tmp_path / "a", methods=["points_dfa"])
    afa_study(root, tmp_path / "b", "--side-table", tmp_path / "side.csv", methods=["points_dfa"])
    assert metrics(tmp_path / "a")["methods"] == metrics(tmp_path / "b")["methods"]
    assert metrics(tmp_path / "a")["units"] == metrics(tmp_path / "b")["units"]
    # Our own tracker's networks see a video's colour, but the papers' tracker reads the same grey frames.
    settings, marks = load_settings({}), [read_marks(row["marks"]).points]
    of_video = measure_sequence(read_frames([video]), marks, settings.alignment, settings.tracker, 0.5)
    of_frames = load_measured(tmp_path / "b" / read_index(tmp_path / "b").entries[-1].track_points)
    assert all(np.array_equal(of_video[name], of_frames[name]) for name in ("aligned", "furrows"))
    assert metrics(tmp_path / "b")["corpus"]["marked_automatically"] == 0
    assert "p" in metrics(tmp_path / "b")["methods"]["points_dfa"]["mouth"]["by_group"]["gender"]
