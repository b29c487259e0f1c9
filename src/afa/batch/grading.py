"""A recording's measurements under its settings, for the command, Python and the review page alike."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from afa.analysis.design import place_people
from afa.coding.coder import Coder
from afa.coding.corrections import marked_face
from afa.coding.editing import renumbered, reported_ids, with_events_edited, with_faces_edited
from afa.coding.people import samples, sightings
from afa.coding.resting import Moment, Neutral, baseline_of, parse_moment
from afa.formats.record import Face
from afa.formats.settings import Given, Person, Settings
from afa.formats.tracks import Measurements
from afa.formats.unit_model import load_model
from afa.units.baseline import Baseline
from afa.units.sharing import SharedRest, shared_rest, sharing
lazy from afa.formats.edits import Edits
lazy from afa.formats.marks import Marks

type Rests = list[tuple[str, Baseline]]  # each with its participant


class Grading(NamedTuple):
    coder: Coder
    faces: dict[int, Face]
    participants: dict[int, str]  # by face id
    edits: Edits | None

    @classmethod
    def of(
        cls,
        measurements: Measurements,
        settings: Settings,
        model: Path | None,
        marks: Marks | None,
        edits: Edits | None,
        measured: Callable[[Measurements, Given, int | None], Neutral],
    ) -> Self:
        """A neutral overrides a resting frame of the `marks`. `measured` reads a neutral file."""
        rows = [row for row in (Person(None, settings.neutral), *settings.design) if row.neutral]
        neutrals = {
            row: measured(measurements, given, row.face) if given.sha256 else parse_moment(given.given)
            for row in rows
            if (given := row.neutral) and row.face in (None, *measurements.references)
        }
        named = [(row.face, neutral) for row, neutral in neutrals.items()]
        marked = [own for own in marks.faces if own.resting_frame] if marks else []
        coder = Coder.of(
            measurements.at_rate(settings.fps) if settings.fps else measurements,
            neutrals=[
                *((marked_face(measurements, own), Moment(own.resting_frame)) for own in marked),
                *named,
            ],
            model=model,
            faces=settings.faces,
        )
        resembled = {
            row: int(neutral.row["face"][0])
            for row, neutral in neutrals.items()
            if isinstance(neutral, Neutral) and len(neutral.row)
        }
        counts, lost = sightings(measurements), list[str]()
        if edits:
            edits, lost = renumbered(edits, measurements)
            coder, ids = with_faces_edited(coder, edits), reported_ids(edits, counts)
            resembled = {row: ids[face] for row, face in resembled.items() if face in ids}
            counts = Counter(
                {own: sum(counts[face] for face in ids if ids[face] == own) for own in ids.values()}
            )
        seen = [face for face, _ in counts.most_common()]
        faces, participants, notes = place_people(settings.design, resembled, seen, coder.motionless)
        if settings.faces:
            faces = {face: faces[face] for face in settings.faces if face in faces}
        notes += lost
        told = (*coder.notes, *(f"{measurements.source}: {note}" for note in notes))
        return cls(
            replace(coder, notes=told),
            faces,
            {face: participants[face] for face in faces if face in participants},
            edits,
        )

    def rests(self) -> Rests:
        """What it has to offer its participants' other recordings."""
        own = {name: self._own(face) for face, name in self.participants.items()}
        source = Path(self.coder.measurements.source)
        return [(name, replace(rest, source=rest.source or source)) for name, rest in own.items()]

    def sharing(self, shared: Mapping[str, SharedRest]) -> Self:
        coder = self.coder
        rests, notes = dict(coder.rests), list(coder.notes)
        for face, name in self.participants.items():
            if name in shared:
                rests[face] = rest = sharing(
                    load_model()[0], self._own(face), shared[name], is_single=face not in rests
                )
                if face in coder.rests and rest is not coder.rests[face] and rest.source:
                    notes.append(
                        f"{coder.measurements.source}: {name} is compared with rest in {rest.source.name}"
                    )
        return self._replace(coder=replace(coder, rests=rests, notes=tuple(notes)))

    def finished(self, shared: Mapping[str, SharedRest]) -> Coder:
        """With its participants' baselines, and under a person's edits."""
        coder = self.sharing(shared).coder
        return with_events_edited(coder, self.edits) if self.edits else coder

    def _own(self, face: int) -> Baseline:
        measurements = self.coder.measurements
        return self.coder.rests.get(face) or baseline_of(
            measurements.evidence(face, samples(measurements, {face: 1})[face])
        )


def shared_rests(rests: Iterable[tuple[str, Baseline]]) -> dict[str, SharedRest]:
    """Of each participant who is seen more than once."""
    by_name: dict[str, list[Baseline]] = {}
    for name, rest in rests:
        by_name.setdefault(name, []).append(rest)
    return {name: shared_rest(load_model()[0], own) for name, own in by_name.items() if len(own) > 1}
