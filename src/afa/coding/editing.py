"""A recording's tables under a person's edits of its faces and events."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from afa.coding.coder import Coder
from afa.coding.corrections import face_under
from afa.coding.curves import Course
from afa.coding.people import sightings
from afa.coding.rulings import Ruled, ruled
from afa.errors import InputError
from afa.face.points import NAMES, canthus_distance
from afa.formats.tracks import Measurements
lazy from afa.formats.edits import Edits, EventEdit

_NOSE = NAMES.index("nose_tip")


def places_of(measurements: Measurements) -> dict[int, tuple[int, float, float, float]]:
    """As `Edits.places` has them."""
    places = {}
    for face, own in measurements.references.items():
        x, y, size = (round(float(value), 1) for value in (*own.marks[_NOSE], canthus_distance(own.marks)))
        places[face] = own.frame, x, y, size
    return places


def renumbered(edits: Edits, measurements: Measurements) -> tuple[Edits, list[str]]:
    """With today's ids, and notes on any face that is no longer found."""
    ids, today = dict[int | None, int | None]({None: None}), places_of(measurements)
    for face in {edit.face for edit in (*edits.events, *edits.faces)} | {
        edit.into for edit in edits.faces
    } - {None}:
        assert face is not None
        if edits.places.get(face, today.get(face)) == today.get(face):
            ids[face] = face if face in today else None
        else:
            frame, x, y, size = edits.places[face]
            nose = np.where((np.arange(len(NAMES)) == _NOSE)[:, None], (x, y), np.nan)
            ids[face] = face_under(measurements, frame, nose, size)
    events = tuple(
        edit.model_copy(update={"face": ids[edit.face]})
        for edit in edits.events
        if ids[edit.face] is not None
    )
    faces = tuple(
        edit.model_copy(update={"face": ids[edit.face], "into": ids[edit.into]})
        for edit in edits.faces
        if ids[edit.face] not in (None, ids[edit.into]) and (edit.into is None or ids[edit.into] is not None)
    )
    lost = [
        f"face {face} is no longer found, so its edits are not used"
        for face, own in ids.items()
        if own is None and face is not None
    ]
    return edits.model_copy(update={"events": events, "faces": faces, "places": today}), lost


def reported_ids(edits: Edits, faces: Iterable[int]) -> dict[int, int]:
    """The id under which each face is reported, unless it is dropped."""
    ids: dict[int, int | None] = {face: face for face in faces}
    for edit in edits.faces:
        ids = {face: edit.into if own == edit.face else own for face, own in ids.items()}
    return {face: own for face, own in ids.items() if own is not None}


def with_faces_edited(coder: Coder, edits: Edits) -> Coder:
    """Each part of a joined face keeps its own template and rest."""
    if not edits.faces:
        return coder
    measurements, chosen = coder.measurements, coder.ids
    ids = reported_ids(edits, sightings(measurements))
    for rows in measurements.rows():
        own = rows[np.isin(rows["face"], list(ids))]
        pairs, counts = np.unique(
            np.c_[own["frame"], list(map(ids.get, own["face"].tolist()))], axis=0, return_counts=True
        )
        for frame, face in pairs[counts > 1]:
            raise InputError(
                f"{measurements.source}: face {face} and the one joined to it are both on frame {frame}"
            )
    return replace(coder, ids={face: own for face, own in ids.items() if chosen is None or own in chosen})


def rulings_on(
    course: Course, edits: Iterable[EventEdit], ids: dict[int, int]
) -> dict[tuple[int, int], Ruled]:
    """By face and unit."""
    grouped = defaultdict[tuple[int, int], list[EventEdit]](list)
    for edit in edits:
        if (face := ids.get(edit.face)) in course.faces:
            grouped[face, edit.unit].append(edit)
    return {
        (face, unit): ruled(course.faces[face].sides(unit), course.faces[face].is_seen, own)
        for (face, unit), own in sorted(grouped.items())
    }


def with_events_edited(coder: Coder, edits: Edits) -> Coder:
    if not edits.events:
        return coder
    ids = reported_ids(edits, coder.measurements.references)
    return replace(coder, rulings=rulings_on(coder.course(), edits.events, ids))
