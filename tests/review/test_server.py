"""What the server refuses, and what it keeps."""

import io
import json
import time
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import PIL.Image
import psutil
import pytest
from starlette.testclient import TestClient

from afa.errors import InputError
from afa.face.points import NAMES
from afa.formats.marks import Marks, as_document, check_source, read_marks, write_marks
from afa.media.frames import read_frames
from afa.review.retracking import preview
from afa.review.server import application, open_project, serve
from afa.review.session import ReviewSession
from review.pages import code
from studies import read_rows, write_rows
from takes import take, write_video

HOME = "http://127.0.0.1:8123"
TRUE = take(1)[1]["points"]


@contextmanager
def client_of(path, *, second=False):
    with closing(ReviewSession(open_project(path), marker="Ann", second=second)) as session:
        yield TestClient(application(session, "secret"), f"{HOME}/secret/api/")


@pytest.fixture
def client(project):
    with client_of(project / "out") as opened:
        yield opened


def address_of(client, name):
    listed = client.get("recordings").json()["recordings"]
    return "recordings/" + next(found["key"] for found in listed if found["name"] == name)


def save(client, name="smile", shift=0, revision=None, **changes):
    address = address_of(client, name)
    opened = client.get(address).json()
    marks = as_document(Marks(TRUE[0] + shift, marker="Ann", source=opened["source"])) | changes
    revision = opened["revision"] if revision is None else revision
    return client.put(f"{address}/marks", json={"marks": marks, "revision": revision})


def test_nothing_is_served_without_the_token(client):
    frame = f"api/{address_of(client, 'smile')}/frames/1"
    for path in ("", "main.js", "api/recordings", frame):
        assert client.get(f"{HOME}/secret/{path}").status_code == 200
        for token in ("", "/secre", "/secrets", "/Secret", "/s%C3%A9cret"):
            refused = client.get(f"{HOME}{token}/{path}")
            assert (refused.status_code, "secret" in refused.text) == (403, False)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://site.invalid"},
        {"Origin": "http://127.0.0.1:8124"},
        {"Origin": "null"},
        {"Host": "site.invalid:8123", "Origin": "http://site.invalid:8123"},
        {"Host": "127.0.0.1.site.invalid"},
    ],
)
def test_another_origin_or_host_is_refused(client, project, headers):
    address = address_of(client, "smile")
    revision = save(client).json()["revision"]
    assert client.get(f"{address}/frames/1", headers={"Origin": HOME}).status_code == 200
    assert client.get(f"{address}/frames/1", headers=headers).status_code == 403
    withdrawal = client.request("DELETE", f"{address}/marks", json={"revision": revision}, headers=headers)
    assert withdrawal.status_code == 403
    assert (project / "out/marks/smile.json").exists()


def test_no_other_file_can_be_reached(client, project):
    outside = project.parent / "outside.txt"
    outside.write_text("private")
    climb = "%2e%2e/" * 20 + outside.as_posix()
    paths = ["%2e%2e/server.py", "..%2fserver.py", "..%5cserver.py", climb, f"/{outside}", "smile.csv", "%00"]
    paths += [f"api/recordings/{name}/frames/1" for name in ("smile", "%2e%2e", "..%2fvideos%2fjaw.mp4")]
    for path in [*paths, "api/tracks/..%2f..%2foutside.txt/0/curves", "api/tracks/smile/0/curves"]:
        assert client.get(f"{HOME}/secret/{path}").status_code == 404, path


def test_a_sequence_s_name_cannot_lead_out_of_the_folder(project):
    rows = read_rows(project / "sequences.csv")
    write_rows(project / "sequences.csv", [rows[1] | {"sequence": "../../away"}])
    before = set(project.parent.rglob("*"))
    with client_of(project / "sequences.csv") as client:
        for shift in (0, 1):
            assert save(client, "../../away", shift).status_code == 200
        assert client.get("recordings").json()["recordings"][0]["saved"]
    assert all(path.is_relative_to(project / "marks") for path in set(project.parent.rglob("*")) - before)


def test_it_listens_on_loopback_alone_with_a_new_token_each_time(project):
    addresses = []

    def announce(address):
        addresses.append(urlsplit(address))
        port = addresses[-1].port
        bound = [found.laddr.ip for found in psutil.Process().net_connections() if found.laddr.port == port]
        assert bound == ["127.0.0.1"]
        with pytest.raises(InputError, match=f"port {port} cannot be used"):
            serve(session, port, announce)
        raise KeyboardInterrupt

    with closing(ReviewSession(open_project(project / "out"), marker="", second=False)) as session:
        serve(session, 0, announce)
        serve(session, addresses[0].port, announce)
    one, other = addresses
    assert one.port == other.port and one.path != other.path and len(one.path) > 32


def test_the_browser_is_told_to_keep_nothing_and_to_fetch_nothing_elsewhere(client):
    assert "default-src 'self'" in client.get(f"{HOME}/secret/").headers["content-security-policy"]
    frame = client.get(f"{address_of(client, 'smile')}/frames/1").headers
    assert (frame["cache-control"], frame["cross-origin-resource-policy"]) == ("no-store", "same-origin")


def test_a_folder_of_videos_is_refused_with_advice(project):
    with pytest.raises(InputError, match="run `afa code` on them first"):
        open_project(project / "videos")


def test_the_doubtful_come_first(client, project):
    listed = client.get("recordings").json()["recordings"]
    assert (listed[0]["name"], listed[0]["cause"], len(listed)) == ("texture", "no face was found", 3)
    with client_of(project / "sequences.csv") as unmeasured:
        while (listing := unmeasured.get("recordings").json())["pending"]:
            time.sleep(0.1)
    assert [found["name"] for found in listing["recordings"]] == ["texture", "jaw", "smile"]


def test_the_picture_is_that_of_the_frame(client, project):
    frames = [frame.rgb().astype(int) for frame in read_frames([project / "videos/smile.mp4"])]
    for number in (9, 6, 7):
        sent = PIL.Image.open(
            io.BytesIO(client.get(f"{address_of(client, 'smile')}/frames/{number}").content)
        )
        errors = [np.abs(np.asarray(sent) - frame).mean() for frame in frames]
        assert np.argmin(errors) + 1 == number and min(errors) < 2


def test_points_curves_and_events_are_those_of_the_tables(client, project):
    table, events = (pd.read_csv(project / f"out/smile{kind}.csv") for kind in ("", ".events"))
    tracks = client.get(f"{address_of(client, 'smile')}/tracks").json()
    rows = np.frombuffer(client.get(f"tracks/{tracks['id']}/0/points/0/12").content, "<f4").reshape(12, -1)
    places = [f"{axis}_{name}" for name in NAMES for axis in "xy"]
    assert rows[1:11] == pytest.approx(table[places].to_numpy(), abs=0.006)
    times_s = np.frombuffer(client.get(f"tracks/{tracks['id']}/0/times").content, "<f4")
    assert times_s == pytest.approx(table.timestamp)
    assert np.isnan(rows[[0, 11]]).all()
    curves = np.frombuffer(client.get(f"tracks/{tracks['id']}/0/curves").content, np.uint8).reshape(10, -1)
    at = 1 + 2 * [unit["unit"] for unit in client.get("layout").json()["units"]].index(12)
    assert curves[:, at : at + 2] / 50 == pytest.approx(table[["right_AU12_r", "left_AU12_r"]], abs=0.011)
    shown = {(event["unit"], event["onset"], event["apex"]) for event in tracks["layers"][0]["events"]}
    assert shown == set(events[["unit", "onset_frame", "apex_frame"]].itertuples(index=False, name=None))
    assert 12 in set(events["unit"])


def test_saving_signs_the_marks_and_loses_nothing(client, project):
    address, path = address_of(client, "smile"), project / "out/marks/smile.json"
    first = pd.read_csv(project / "out/smile.csv").iloc[0]
    save(client)
    revision = save(client, shift=2, marker="Bo").json()["revision"]
    saved = read_marks(path)
    assert saved.marker == "Bo" and saved.points == pytest.approx(TRUE[0] + 2, abs=1e-3)
    assert abs(pd.Timestamp(saved.marked_at) - pd.Timestamp.now("UTC")) < pd.Timedelta("1h")
    kept = read_marks(project / "out/marks/automatic/smile.json")
    assert kept.points[0] == pytest.approx([first[f"{axis}_{NAMES[0]}"] for axis in "xy"], abs=0.1)

    assert client.request("DELETE", f"{address}/marks", json={"revision": revision}).status_code == 200
    assert not path.exists()
    versions = client.post(f"{address}/versions", json={"marks": None}).json()
    assert [marks["marker"] for marks in versions["saved"]] == ["Bo", "Ann"]
    assert versions["automatic"]["points"] == as_document(kept)["points"]


def test_of_two_faces_the_marked_one_is_shown_and_its_automatic_marks_kept(tmp_path):
    write_video(tmp_path / "videos/two.mp4", [np.hstack([take(0)[0][at], take(1)[0][at]]) for at in range(3)])
    code(tmp_path)
    with client_of(tmp_path / "out") as client:
        for shift in (np.array([0, 0]), np.array([take(0)[0][0].shape[1], 0])):
            save(client, "two", shift)
            tracks = client.get(f"{address_of(client, 'two')}/tracks").json()
            own = tracks["layers"][tracks["owners"][0]]["automatic"]["points"]
            assert own["nose_tip"] == pytest.approx(TRUE[0, NAMES.index("nose_tip")] + shift, abs=80)
            assert as_document(read_marks(tmp_path / "out/marks/automatic/two.json"))["points"] == own
            assert not tracks["current"]


def test_a_stale_page_can_neither_save_nor_withdraw(client, project):
    old = save(client).json()["revision"]
    save(client, shift=1)
    newer = (project / "out/marks/smile.json").read_bytes()
    assert [save(client, shift=2, revision=revision).status_code for revision in ("", old)] == [409, 409]
    address = address_of(client, "smile")
    assert client.request("DELETE", f"{address}/marks", json={"revision": old}).status_code == 409
    assert (project / "out/marks/smile.json").read_bytes() == newer


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"marker": " "}, "marker's name"),
        ({"frame": 11}, "no frame 11"),
        ({"resting_frame": 99}, "no frame 99"),
        ({"corrections": {"1": {}}}, "not after the marks"),
        ({"points": {}}, "no mark for"),
        ({"points": as_document(Marks(TRUE[0] * [-1, 1]))["points"]}, "mirrored"),
        ({"shift": 5000}, "outside the picture"),
        ({"source": "1-0"}, "has changed"),
        ({"marker": "x" * 7_000_000}, "at most 6 MB"),
    ],
)
def test_marks_that_the_next_run_could_not_use_are_refused(client, project, changes, cause):
    refused = save(client, **changes)
    assert refused.is_client_error and cause in refused.text
    assert not (project / "out/marks/smile.json").exists()


def test_a_damaged_file_is_named_and_then_kept(client, project):
    (project / "out/marks").mkdir()
    (project / "out/marks/smile.json").write_text("{ half")
    assert "smile.json" in client.get(address_of(client, "smile")).json()["notes"][0]
    save(client)
    assert (project / "out/marks/earlier/smile.versions/1.json").read_text() == "{ half"


def test_marks_do_not_pass_to_another_recording_of_the_same_name(client, project):
    save(client)
    path, video = project / "out/marks/smile.json", project / "videos/smile.mp4"
    moved = video.rename(project / "moved.mp4")
    check_source(path, read_marks(path), [moved])
    assert "smile.mp4" in client.get(address_of(client, "smile")).text
    video.write_bytes((project / "videos/jaw.mp4").read_bytes())
    opened = client.get(address_of(client, "smile")).json()
    assert opened["marks"] is None and "another recording" in opened["notes"][0]


def test_a_second_marker_is_blind_and_kept_apart(project):
    with client_of(project / "out") as first, client_of(project / "out", second=True) as second:
        save(first, shift=7, frame=2)
        mine, address = (project / "out/marks/smile.json").read_bytes(), address_of(first, "smile")
        opened = second.get(address).json()
        assert (opened["marks"], opened["first"]) == (None, 2)
        versions = second.post(f"{address}/versions", json={"marks": None}).json()
        assert versions["saved"] == []
        assert np.median(np.abs(list(versions["automatic"]["points"].values()) - TRUE[1])) < 3
        assert second.get(f"{address}/tracks").status_code == 404
        assert second.get(f"tracks/{first.get(f'{address}/tracks').json()['id']}/0/curves").status_code == 404
        assert "chosen frame 2" in save(second).text
        assert save(second, frame=2, marker="Bo").status_code == 200
        assert first.get(address).json()["marks"]["marker"] == "Ann"
    assert read_marks(project / "out/marks_2/smile.json").marker == "Bo"
    assert (project / "out/marks/smile.json").read_bytes() == mine


def test_a_manifest_s_own_second_marks_are_not_written_over(project):
    write_marks(project / "marks/smile.json", Marks(TRUE[0], marker="Bo"))
    rows = read_rows(project / "sequences.csv")
    write_rows(project / "sequences.csv", [rows[1] | {"marks_2": "marks/smile.json"}])
    with client_of(project / "sequences.csv") as client:
        assert client.get(address_of(client, "smile")).json()["marks"] is None
        assert "other marker" in save(client).text
    assert json.loads((project / "marks/smile.json").read_text())["marker"] == "Bo"


def test_a_preview_goes_on_from_the_correction(project):
    points = TRUE[6].copy()
    points[0] += (0, -5)
    tracked = preview((project / "videos/smile.mp4",), Marks(TRUE[0]), 7, points, lambda _: None)
    (layer,) = tracked.layers
    assert layer.frames.tolist() == [7, 8, 9, 10]
    assert layer.points[-1, 0] == pytest.approx(TRUE[9, 0] + (0, -5), abs=1.5)
    assert np.linalg.norm(layer.points[-1, 1:] - TRUE[9, 1:], axis=1).mean() < 1.5
