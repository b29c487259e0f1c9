"""`make model`: render the curriculum, measure it, and train the models that ship in afa/model/."""

import argparse
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.progress import track as with_progress

from afa.arrays import FloatArray
from afa.coding.measuring import measure_person
from afa.corpora.phantom.curriculum import curriculum
from afa.corpora.phantom.muscles import MUSCLES
from afa.corpora.phantom.plan import Script
from afa.corpora.phantom.render import write_sequence
from afa.corpora.phantom.timeline import muscle_levels
from afa.errors import InputError
from afa.formats.unit_model import SHIPPED, Provenance, save_model, save_rest_finder
from afa.media.frames import Frame, read_frames
from afa.training.augmentation import augmented
from afa.training.fitting import Schedule, fit_network, train
from afa.units.evidence import Evidence
from afa.units.model import REGIONS, UnitModel
from afa.units.movement import IS_APPEARANCE, describe, mirrored, nodes_of
from afa.units.rest import RestFinder, build, spans
from afa.units.scale import MAXIMUM, TRACE, UNITS, column, grades_of_levels
from afa.workers import WorkerPool, available_cores, one_thread

PEOPLE = 300
SCHEDULE = Schedule(steps=5000, batch=256, width=64, noise=0.07, decay=0.4)
COPIES = 5  # of each frame, each augmented in its own way
MOST_GAIN = 1.5  # more would raise false alarms on real faces
PAIRS = 100_000  # of frames, for finding rest
BUILD_SD_PX = 1.5  # how much more real faces differ than drawn ones
# People let the jaw hang behind closed lips, and beside such a frame true rest looks like 14 to 24.
# PaperAComparison pressed lips, it looks parted.
_CREDENCE = dict.fromkeys((14, 15, 17, 23, 24), 0.4) | {25: 0.65, 26: 0.65}


class Lesson(NamedTuple):
    """Frames whose truth is known."""

    features: FloatArray
    levels: FloatArray  # (frames, right and left, `MUSCLES`)
    rest: FloatArray  # the description of each frame's resting face


def joined(lessons: Iterable[Lesson]) -> Lesson:
    return Lesson(*map(np.concatenate, zip(*lessons, strict=True)))


def lessons_of(scripts: list[Script], number: int) -> Lesson:
    """One person's takes, rendered and measured. `number` decides which are also played backwards."""
    takes = []
    with tempfile.TemporaryDirectory() as scratch, one_thread():
        video = Path(scratch, "take.mp4")
        for at, script in enumerate(scripts):
            write_sequence(script, video, video.with_suffix(".npz"))
            frames = list(read_frames([video]))
            if forwards := _measured(frames):
                backwards = _measured(frames[::-1]) if (at + number) % 2 else None
                takes.append((muscle_levels(script), forwards, backwards))
    return joined(examples(takes))


def _measured(frames: list[Frame]) -> Evidence | None:
    try:
        return measure_person(frames).whole
    except InputError:  # the detector missed a small or contorted face
        return None


def examples(takes: list[tuple[FloatArray, Evidence, Evidence | None]]) -> Iterator[Lesson]:
    """Each take in the ways that recordings come: from rest, from mid-action, and with another neutral."""
    for at, (levels, forwards, backwards) in enumerate(takes):
        described = describe(forwards)
        changing = 1 + np.flatnonzero(np.abs(np.diff(levels, axis=0)).max(axis=(1, 2)) > 0.01)
        ways = [(described, described[0], changing)]
        if backwards:
            described = describe(backwards)[::-1]
            ways.append((described, described[0], changing[::-2]))
        other, reference = takes[at - 1][1], (backwards or forwards).track.reference
        neutral = describe(other._replace(track=replace(other.track, reference=reference)))[0]
        ways.append((described, neutral, np.array([0, -1])))
        for frames, rest, rows in ways:
            yield Lesson(frames[rows] - rest, levels[rows], np.tile(rest, (len(rows), 1)))


def train_units(lesson: Lesson, schedule: Schedule = SCHEDULE) -> UnitModel:
    rng = np.random.default_rng(schedule.seed)
    grades = grades_of_levels(MUSCLES, *lesson.levels.swapaxes(0, 1))
    smile, dimple = grades[..., column(12)], grades[..., column(14)]
    dimple[smile > dimple] = 0  # real smiles tuck their corners in
    features = np.vstack([augmented(lesson.features, rng) for _ in range(COPIES)])
    model = train(features, np.tile(grades, (COPIES, 1, 1)), schedule)
    found = np.nan_to_num(model.grade_movement(lesson.features))
    # The jaw and the lids are decided between rivals, and `postprocess` knows their scale.
    gained = set(UNITS) - {26, 27, 43, 45}
    return model.scaled({u: _gain(found[..., column(u)], grades[..., column(u)]) for u in gained})


def _gain(found: FloatArray, true: FloatArray) -> float:
    """A unit that is hard to see is graded too low, and its traces would all be missed.

    This lies between the gain that makes faint actions right on average, and the one that finds the unit
    as often as it occurs.
    """
    faint = (true >= TRACE) & (true < MAXIMUM / 2)
    unbiased, as_often = (
        true[faint].sum() / found[faint].sum(),
        TRACE / np.quantile(found, np.mean(true < TRACE)),
    )
    return min(float(np.sqrt(unbiased * as_often)), MOST_GAIN)


def train_rest_finder(lesson: Lesson, schedule: Schedule = SCHEDULE) -> RestFinder:
    rng = np.random.default_rng(schedule.seed)
    whole = np.flatnonzero(np.isfinite(lesson.features).all(axis=1))
    first = rng.integers(len(whole), size=PAIRS)
    pairs = whole[np.stack([first, (first + rng.integers(-40, 40, PAIRS)) % len(whole)])]  # mostly one person
    efforts = ((rng.random((2, PAIRS, 1)) > 0.3) * rng.uniform(0.6, 1.2, (2, PAIRS, 1))).astype(np.float32)
    own, other = efforts * lesson.features[pairs]
    differences = augmented(own - other, rng)
    differences[::2] = mirrored(differences[::2])
    more = -MAXIMUM * np.diff(efforts * lesson.levels.max(axis=1)[pairs], axis=0)[0].clip(max=0)
    more *= [_CREDENCE.get(muscle, 1) for muscle in MUSCLES]
    upper = np.isin(MUSCLES, (*REGIONS["upper"].units, 45))
    networks = {}
    for name, muscles in (("upper", upper), ("lower", ~upper)):
        at_rest = np.column_stack(list(build(lesson.rest[pairs[0]], name).values()))
        builds = rng.normal(at_rest - at_rest.mean(axis=0), BUILD_SD_PX)
        builds += np.column_stack(list(spans(nodes_of(own), name).values()))
        seen = REGIONS[name].inputs
        networks[name] = fit_network(
            np.hstack([differences[:, seen], builds], dtype=np.float32),
            np.linalg.norm(more[:, muscles], axis=1, keepdims=True),
            np.r_[IS_APPEARANCE[seen], np.zeros(builds.shape[1], bool)],
            schedule._replace(width=48),
        )
    return RestFinder(networks)


def ship(lesson: Lesson, people: int, folder: Path) -> None:
    with one_thread():
        trained_on = f"{len(lesson.features):,} rendered frames of {people} drawn people"
        save_model(folder, train_units(lesson), Provenance(trained_on, rendered=True))
        save_rest_finder(folder, train_rest_finder(lesson))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--people", type=int, default=PEOPLE)
    parser.add_argument("--cores", default="all")
    options = parser.parse_args()
    cores = available_cores() if options.cores == "all" else int(options.cores)
    with closing(WorkerPool(cores, interruptible=True)) as pool:
        tasks = [pool.submit(lessons_of, own, at) for at, own in enumerate(curriculum(options.people))]
        lessons = (task.future.result() for task in tasks)
        lesson = joined(with_progress(lessons, "Rendering and measuring", options.people))
    ship(lesson, options.people, options.out)
    print(f"Wrote the models to {options.out}")


if __name__ == "__main__":
    main()
