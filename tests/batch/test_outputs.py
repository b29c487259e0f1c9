"""The events, summary, ELAN file, page and overlay of a drawn smile, and the same in Python."""

import base64
import io
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import PIL.Image
import pytest
from bs4 import BeautifulSoup

import afa
from afa.errors import InputError
from afa.media.video import read_video
from takes import take


@pytest.fixture(scope="module")
def spans(tmp_path_factory):
    path = tmp_path_factory.mktemp("spans") / "spans.csv"
    path.write_text("start;end;condition\n0;0,08;rest\n0,08;9;task\n")
    return path


@pytest.fixture(scope="module")
def out(run, smile, spans, tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    assert run(smile, "--out", folder, "--intervals", spans, "--elan", "--report", "--overlay").exit_code == 0
    return folder


@pytest.fixture(scope="module")
def coded(smile, spans):
    return afa.code(smile, intervals=spans)


def test_python_returns_what_the_command_writes(out, coded):
    tables = {"smile.csv": coded.frames, "smile.events.csv": coded.events, "summary.csv": coded.summary}
    for name, table in tables.items():
        saved = pd.read_csv(io.StringIO(table.to_csv(index=False)))
        pd.testing.assert_frame_equal(pd.read_csv(out / name), saved, check_dtype=False, atol=1e-9)


def test_the_smile_is_an_event_of_the_task(coded):
    truth = take(1)[1]
    true_onset = 1 + np.argmax(truth["levels"][:, truth["units"].tolist().index(12)] >= 0.2)
    (event,) = coded.events.query("unit == 12").itertuples()
    assert abs(event.onset_frame - true_onset) <= 2
    assert (event.side, event.offset_frame, event.whole) == ("both", len(take(1)[0]), 0)
    assert coded.summary.AU12_events.tolist() == [1, 0, 1]
    assert coded.summary.AU12_per_min[0] == pytest.approx(60 / (len(take(1)[0]) / 25), abs=1e-3)


def test_the_elan_file_and_the_events_agree_with_the_table(out):
    for name in ("smile.eaf", "smile.events.csv"):
        units = afa.agree(out / "smile.csv", out / name, span="all").units.query("side == ''")
        assert set(units.kappa.dropna()) == {1}
        assert units.frames.max() == len(take(1)[0])
    assert [pair["recording"] for pair in afa.agree(out, out).pairs] == ["smile"]


def test_the_page_is_whole_and_shows_the_resting_face_and_each_apex(out, coded):
    text = (out / "smile.html").read_text(encoding="utf-8")
    page = BeautifulSoup(text, "html.parser")
    assert "not been validated against certified FACS coders" in page.text
    assert f"Most at rest on frame {coded.frames.neutral_frame[0]}," in page.text
    assert not re.search(r"""(src=.|href=.|url\()(?!data:)""", text)
    pictures = dict(re.findall(r"\.(p0-\d+)\{background-image:url\(data:image/webp;base64,(.+?)\)", text))
    assert sorted(i["class"][0] for i in page.select(".apexes i")) == sorted(
        f"p0-{n}" for n in coded.events.apex_frame
    )
    assert pictures.keys() == {f"p0-{frame}" for frame in coded.events.apex_frame}
    name, shown = pictures.popitem()
    apex, at = np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(shown)))), int(name[3:]) - 1
    x, y = coded.frames.loc[at, ["x_nose_tip", "y_nose_tip"]].astype(int)
    nose = take(1)[0][at][y - 25 : y + 25, x - 25 : x + 25]
    assert apex[46:66, 46:66].mean(axis=(0, 1)) == pytest.approx(nose.mean(axis=(0, 1)), abs=20)


def test_the_overlay_keeps_the_times_and_lists_the_units(out, table):
    drawn = list(read_video(out / "smile.overlay.mp4"))
    assert [frame.time_s for frame in drawn] == pytest.approx(table.timestamp.tolist())
    changed = [
        np.abs(drawn[at].rgb().astype(int) - take(1)[0][at]).max(axis=2) > 30
        for at in (0, len(take(1)[0]) - 1)
    ]
    x, y = table.loc[0, ["x_left_brow_middle", "y_left_brow_middle"]].astype(float).round().astype(int)
    assert changed[0][y, x]
    assert changed[1].sum() > 1.2 * changed[0].sum()


def test_a_plot_has_a_lane_for_each_unit(coded):
    figure = coded.plot([12, 25])
    assert [lane.get_ylabel() for lane in figure.axes] == ["12 lip corner puller", "25 lips part"]
    assert figure.axes[1].lines[0].get_ydata() == pytest.approx(coded.frames.AU25_r.to_numpy(), nan_ok=True)
    plt.close(figure)
    for wrong in ({"face": 3}, {"units": [3]}, {"recording": "other"}):
        with pytest.raises(InputError):
            coded.plot(**wrong)


def test_a_folder_in_python_is_a_batch(brief, smile, place, tmp_path, table):
    place(smile, "a.mp4"), place(brief, "b.mp4"), (tmp_path / "c.mp4").touch()
    with pytest.warns(UserWarning, match="c.mp4"):
        batch = afa.code(tmp_path, neutral=1)
    assert batch.frames.groupby("recording").size().to_dict() == {"a": len(table), "b": 4}
    assert (batch.summary.recording.tolist(), batch.complete) == (["a", "b"], False)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_resting_picture_serves_a_photograph_and_frames_fed_one_at_a_time(run, tmp_path):
    pictures = take(1)[0]
    for name, picture in (("rest", pictures[0]), ("apex", pictures[-1])):
        PIL.Image.fromarray(picture).save(tmp_path / f"{name}.png")
    options = tmp_path / "apex.png", "--out", tmp_path / "out", "--report", "--elan"
    assert "No certified coder has checked it" in run(*options).stderr
    assert pd.read_csv(tmp_path / "out/summary.csv").AU12_events.tolist() == [1]
    assert run(*options, "--neutral", tmp_path / "rest.png").exit_code == 0
    assert pd.read_csv(tmp_path / "out/apex.csv").AU12_c.tolist() == [1]
    assert "of rest.png" in (tmp_path / "out/apex.html").read_text(encoding="utf-8")

    assert afa.code(tmp_path / "apex.png", neutral=tmp_path / "rest.png").frames.AU12_c.tolist() == [1]
    live = afa.Live(str(tmp_path / "rest.png"))
    rows = [live.code(picture, at / 25) for at, picture in enumerate(pictures)]
    assert [(row["frame"], row["AU12_c"]) for row in (rows[0], rows[-1])] == [(1, 0), (len(pictures), 1)]
