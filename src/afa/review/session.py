"""One marker's work on one project: all that the page can ask for. Any thread may call it."""

import hashlib
import os
import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import CancelledError
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import cv2
import numpy as np
from natsort import natsort_keygen, ns

from afa.atomic import version_of
from afa.coding.curves import LOW_CONFIDENCE
from afa.errors import AfaError, InputError
from afa.face.marking import mark
from afa.face.points import NAMES, POINTS
from afa.face.standard import STANDARD_FACE
from afa.formats import edits as edits_file
from afa.formats.edits import Edits, write_edits
from afa.formats.marks import (
    VERSION,
    Marks,
    as_document,
    automatic_marks,
    current_marks,
    fingerprint,
    read_marks_of,
    saved_edits,
    saved_marks,
    write_marks,
)
from afa.formats.saving import Saved
from afa.formats.stored import header
from afa.media.seeking import Film, open_film
from afa.review.project import Project, Recording
from afa.review.retracking import PREVIEW_FRAMES, Retracker, Retracking, preview
from afa.review.tracked import Tracked
from afa.units import scale
from afa.workers import Stopped, Task

Document = dict[str, Any]
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 95]


class GoneError(AfaError):
    """The page names something that is not, or is no longer, here."""


class NotYetError(AfaError):
    """The page should ask again, unless the user has gone elsewhere meanwhile."""


class _Recent[Kept]:
    """The few things that were used last."""

    def __init__(self, most: int, drop: Callable[[Kept], None] = lambda _: None) -> None:
        self._most, self._drop = most, drop
        self._kept, self._lock = OrderedDict[object, Kept](), threading.Lock()

    def get(self, key: object, make: Callable[[], Kept]) -> Kept:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = make()
            self._kept.move_to_end(key)
            while len(self._kept) > self._most:
                self._drop(self._kept.popitem(last=False)[1])
            return self._kept[key]

    def close(self) -> None:
        while self._kept:
            self._drop(self._kept.popitem()[1])


class ReviewSession:
    def __init__(self, project: Project, *, marker: str, second: bool) -> None:
        self.project, self.marker, self.second = project, marker, second
        self._start = secrets.token_hex(4)  # a name that was typed holds until the next start
        self._lock = threading.Lock()
        self._stamp: object = None
        self._recordings: dict[str, Recording] = {}
        self._films = _Recent[Film](2, lambda film: film.close())
        self._stored = _Recent[Tracked | None](4)
        self._retrackings = _Recent[tuple[Retracking, Marks | None]](6)
        self._retracker = Retracker()
        self._listed()

    def close(self) -> None:
        self._retracker.close()
        self.project.close()
        self._films.close()

    def layout(self) -> Document:
        """What does not change while the server runs."""
        points = zip(POINTS, STANDARD_FACE.tolist(), strict=True)
        return {
            "title": self.project.folder.name,
            "command": self.project.command,
            "startsAtMarks": self.project.starts_at_marks,
            "marker": self.marker,
            "second": self.second,
            "start": self._start,
            "lowConfidence": LOW_CONFIDENCE,
            "header": header("marks", VERSION),
            "editsHeader": header("edits", edits_file.VERSION),
            "points": [{"name": point.name, "part": point.part, "standard": at} for point, at in points],
            "units": [
                {"unit": unit, "name": name, "sided": unit in scale.SIDED}
                for unit, name in scale.NAMES.items()
            ],
        }

    def listing(self) -> Document:
        pending, listed = self.project.survey(), self._listed()
        folders = [saved_marks(folder, "", second=self.second).parent for folder in self._folders]
        folders += [] if self.second else [saved_edits(self.project.folder, "").parent]
        saved = {name for folder in folders if folder.is_dir() for name in os.listdir(folder)}  # noqa: PTH208
        recordings = [
            {"key": key, "name": found.name, "about": found.about, "doubt": found.doubt, "cause": found.cause}
            | {
                "saved": bool(saved)
                and saved_marks(Path(), found.name).name in saved
                and self._is_saved(found)
            }
            for key, found in listed.items()
        ]
        return {"recordings": recordings, "pending": pending}

    def open(self, key: str) -> Document:
        """A recording, and the marks that a person has given it."""
        recording = self._recording(key, fresh=True)
        film, saved = self._film(recording), self._saved(recording)
        revision, notes, marks = saved.revision(), [], None  # read first, so it is never the newer of the two
        first = self._start_for_second(recording) if self.second else recording.first_frame
        try:
            if path := self._marks_file(recording):
                marks = self._read(path, recording)
        except InputError as error:
            notes.append(f"{error}. Saving replaces these marks.")
        if self.second and marks and marks.frame != first:
            notes.append(
                f"You marked frame {marks.frame}, but the first marker has since chosen frame {first}."
            )
            marks = None
        return {
            "name": recording.name,
            "count": min(film.count, recording.last_frame or film.count),
            "rate": film.rate,
            "first": first,
            "marks": marks and as_document(marks),
            "origin": "" if not marks or not path else "saved" if path in saved.paths else path.name,
            "revision": revision,
            "source": fingerprint(recording.files),
            "editsRevision": self._saved_edits(recording).revision(),
            "notes": notes,
        }

    def picture(self, key: str, number: int) -> bytes:
        film = self._film(self._recording(key))
        if not film.wait_for(number, 0.5):
            raise NotYetError(f"This kind of video must be read through once. Reading on to frame {number}…")
        rgb = film.frame(number).rgb()
        return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()

    def found_on(self, key: str, number: int) -> Document | None:
        """Automatic marks of the largest face on a frame."""
        marks = self._found_on(self._recording(key), number)
        return as_document(marks) if marks else None

    def versions(self, key: str, marks: Marks | None) -> Document:
        """The marks that one can go back to. Among faces, the automatic ones are of that under `marks`."""
        recording, earlier = self._recording(key), []
        saved = self._saved(recording)
        for path in saved.versions():
            with suppress(InputError):
                earlier.append(self._read(path, recording))
        automatic = self._automatic(recording, marks)
        if self.second:
            earlier = [own for own in earlier if own.frame == self._start_for_second(recording)]
        return {
            "automatic": automatic and as_document(automatic),
            "saved": list({str(own): own for own in map(as_document, earlier)}.values()),
        }

    def save(self, key: str, marks: Marks, revision: str) -> Document:
        recording = self._recording(key)
        saved, source = self._saved(recording), fingerprint(recording.files)
        if not marks.marker.strip():
            raise InputError("marks are saved with the marker's name, and there is none")
        if marks.source != source:
            raise InputError(f"{recording.files[0]} has changed since it was opened here; open it again")
        other = recording.marks if self.second else recording.marks_2
        if other and other.resolve() in map(Path.resolve, saved.paths):
            raise InputError(f"{other} holds the other marker's marks; move it, and change the manifest")
        self._check(recording, marks)
        self.project.check(recording, marks, saved.paths[0])
        automatic = None if self.second else self._automatic(recording, marks)
        marks = replace(marks, marked_at=_now())
        revision = saved.save(lambda path: write_marks(path, marks), revision)
        if automatic:
            write_marks(
                automatic_marks(saved.paths[0]), replace(automatic, marker="automatic", source=source)
            )
        return {"revision": revision, "marks": as_document(marks)}

    def save_edits(self, key: str, edits: Edits, marker: str, revision: str) -> Document:
        """Those that have no name yet are signed with `marker`."""
        self._refuse_second()
        if not (recording := self._recording(key)).sha256:
            raise InputError("events are edited in a folder of `afa code`, and not in a study")
        if not marker.strip():
            raise InputError("edits are saved with your name, and there is none")
        signature = {"by": marker, "at": _now()}
        signed: Document = {
            kind: tuple(own if own.at else own.model_copy(update=signature) for own in getattr(edits, kind))
            for kind in ("events", "faces")
        }
        edits = edits.model_copy(update=signed | {"source": recording.sha256})
        return {
            "revision": self._saved_edits(recording).save(lambda path: write_edits(path, edits), revision),
            **signature,
        }

    def withdraw(self, key: str, revision: str) -> None:
        self._saved(self._recording(key)).withdraw(revision)

    def stored_tracks(self, key: str) -> Document | None:
        """What the last run measured."""
        recording = self._recording(key, fresh=True)
        name, tracked = self._last_run(recording)
        if not tracked:
            return None
        path, marks = self._marks_file(recording), None
        with suppress(InputError):
            marks = self._read(path, recording) if path else None
        current = self.project.is_current(recording, path)
        return tracked.summary(marks) | {"id": name, "current": current}

    def tracked(self, name: str) -> Tracked | None:
        """By the id that came with their summary."""
        number, _, kind = name.partition("-")
        if kind not in ("whole", "preview") or not number.isdecimal():
            return self._stored.get(name, _gone)
        retracking, _ = self._retrackings.get(int(number), _gone)
        return _finished(retracking.preview if kind == "preview" else retracking.whole)

    def track(
        self, key: str, marks: Marks | None, edits: Edits, frame: int, points: dict[str, tuple[float, float]]
    ) -> int:
        """Start to track again, and return the retracking's number. The user looks at `points` on `frame`."""
        self._refuse_second()
        recording, ahead = self._recording(key), None
        if marks:
            self._check(recording, marks)
            if frame in marks.corrections and self._film(recording).count > 4 * PREVIEW_FRAMES:
                seen = np.array([points.get(name, (np.nan, np.nan)) for name in NAMES])
                ahead = partial(preview, recording.files, marks.faces[0], frame, seen)
        retracking = self._retracker.start(partial(self.project.tracker(recording), marks, edits), ahead)
        return self._retrackings.get(retracking.number, lambda: (retracking, marks))[0].number

    def progress(self, number: int) -> Document:
        retracking, marks = self._retrackings.get(number, _gone)
        if not retracking.whole.future.done():
            ahead = _finished(retracking.preview)
            return {
                "share": retracking.whole.share,
                "preview": ahead and ahead.summary(None) | {"id": f"{number}-preview"},
            }
        try:
            return {"tracks": retracking.whole.future.result().summary(marks) | {"id": f"{number}-whole"}}
        except Stopped, CancelledError:
            raise InputError("it was stopped") from None
        except BrokenProcessPool:
            raise InputError("the process that tracked it died") from None

    def stop(self, number: int) -> None:
        self._retrackings.get(number, _gone)[0].stop()

    def _listed(self) -> dict[str, Recording]:
        """By key, the doubtful ones first. A run that ends meanwhile is noticed."""
        with self._lock:
            if (stamp := self.project.stamp()) != self._stamp:
                natural = natsort_keygen(alg=ns.IGNORECASE)
                ranked = sorted(
                    self.project.recordings(),
                    key=lambda found: (-round(found.doubt or 0, 2), natural(found.name)),
                )
                self._stamp, self._recordings = stamp, {_key(found.name): found for found in ranked}
            return self._recordings

    def _recording(self, key: str, *, fresh: bool = False) -> Recording:
        if not (recording := (self._listed() if fresh else self._recordings).get(key)):
            raise GoneError("There is no such recording here. Reload the page.")
        if not recording.files:
            raise InputError(f"{recording.name} has no frames")
        return recording

    def _last_run(self, recording: Recording) -> tuple[str, Tracked | None]:
        """Under an id that changes with each run, so that a page never mixes two runs' tracks."""
        self._refuse_second()
        name = _key(f"{recording.name} {self._stamp} {self._saved_edits(recording).revision()}")
        return name, self._stored.get(name, partial(self.project.stored, recording))

    def _film(self, recording: Recording) -> Film:
        key = recording.files, version_of(recording.files[0])
        return self._films.get(key, partial(open_film, recording.files, recording.frame_count))

    @property
    def _folders(self) -> list[Path]:
        return list(dict.fromkeys([self.project.folder, *self.project.other_folders]))

    def _saved(self, recording: Recording) -> Saved:
        return Saved([saved_marks(folder, recording.name, second=self.second) for folder in self._folders])

    def _saved_edits(self, recording: Recording) -> Saved:
        return Saved([saved_edits(self.project.folder, recording.name)])

    def _is_saved(self, recording: Recording) -> bool:
        """Of one that has a file, which the other page may have withdrawn."""
        return not self.project.other_folders or self._marks_file(recording) in self._saved(recording).paths

    def _marks_file(self, recording: Recording, *, of_first: bool = False) -> Path | None:
        second = self.second and not of_first
        saved = current_marks(self._folders, recording.name, second=second)
        # A manifest may keep its own files in a folder of the same name, for either column.
        other = recording.marks if second else recording.marks_2
        if saved and not (other and other.resolve() == saved.resolve()):
            return saved
        return recording.marks if not second and recording.marks and recording.marks.exists() else None

    def _read(self, path: Path, recording: Recording) -> Marks:
        marks = read_marks_of(path, recording.files)
        return marks if marks.names_frame else replace(marks, frame=recording.first_frame)

    def _start_for_second(self, recording: Recording) -> int:
        """Two markers can be compared only on one frame."""
        path = self._marks_file(recording, of_first=True)
        return self._read(path, recording).frame if path else recording.first_frame

    def _found_on(self, recording: Recording, number: int) -> Marks | None:
        rgb = self._film(recording).frame(number).rgb()
        try:
            return Marks(mark(rgb), number)
        except InputError:  # there is no face
            return None

    def _automatic(self, recording: Recording, near: Marks | None) -> Marks | None:
        """Those that the last run started from, else those kept at an earlier save, else fresh ones."""
        if self.second:
            return self._found_on(recording, self._start_for_second(recording))
        with suppress(InputError, OSError):
            _, tracked = self._last_run(recording)
            if tracked and tracked.layers and (found := tracked.layers[tracked.layer_under(near)].automatic):
                return found
        with suppress(InputError):
            return self._read(automatic_marks(self._saved(recording).paths[0]), recording)
        return self._found_on(recording, recording.first_frame)

    def _check(self, recording: Recording, marks: Marks) -> None:
        """Refuse what the next run would."""
        film = self._film(recording)
        last = min(film.count, recording.last_frame or film.count)
        if (
            latest := max(max(own.frame, own.resting_frame or 1, *own.corrections) for own in marks.faces)
        ) > last:
            raise InputError(f"there is no frame {latest}; the last is {last}")
        if self.project.starts_at_marks and marks.frame == last:
            raise InputError("a sequence starts on its marked frame, so that cannot be its last")
        if self.second and marks.frame != (start := self._start_for_second(recording)):
            raise InputError(f"the first marker has chosen frame {start}; open the recording again")
        size = film.frame(marks.frame).size
        if ((marks.points < -0.5) | (marks.points > size)).any(axis=1).mean() > 0.5:
            raise InputError("most of the marks lie outside the picture")

    def _refuse_second(self) -> None:
        if self.second:
            raise GoneError(
                "Tracks follow from the first marker's marks, so a second marker is not shown them."
            )


def _finished(task: Task[Tracked] | None) -> Tracked | None:
    return task.future.result() if task and task.future.done() and not task.future.exception() else None


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _gone() -> NoReturn:
    raise GoneError("These tracks are no longer kept. Open the recording again.")


def _key(name: str) -> str:
    """Stands for a recording in addresses, which so hold no name and no path."""
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:16]
