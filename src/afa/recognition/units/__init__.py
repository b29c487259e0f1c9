"""The unit model: it grades each action unit on each frame and each side of the face, and knows rest.

Grades have shape (frames, 2, len(UNITS)): the subject's right, then left. A grade is five times the true
level, so 1 to 5 are A to E, and a unit is present from `TRACE`. NaN is unknown or not measured.

    from afa.recognition.units.features import appearance, features
    from afa.recognition.units.training import train

    rows = [appearance(follower) for _, follower in follow_sequence(frames)]   # (frames, appearance.SIZE)
    moved = features(track, np.array(rows))        # (frames, FEATURE_COUNT), from the first frame
    model = train(moved, grades)                   # many sequences, concatenated
    model.units                                    # those that had enough examples; the others grade NaN
    grades = model.grade(moved)                    # each frame alone
    grades = settle(grades, times_s)               # one sequence: 43 or 45 by duration, 26 or 27, no flicker
    find_events(stronger_side(grades)[:, column(12)], times_s)

| Module | Holds |
|---|---|
| `scale` | `UNITS`, `SIDED`, `TRACE`, `column`, `stronger_side`, `grades_of_code`, `grades_of_levels` |
| `features` | `appearance`, `features`, and `describe` with `relative` for any other resting face |
| `training` | `train`, and its `Schedule` |
| `disturbance` | `disturbed`, which makes rendered features more like real ones |
| `rest` | `RestFinder`, `plain_action` |
| `model` | `UnitModel`, which needs only NumPy |
| `events` | `settle`, `find_events`, `Event` |
| `afa.formats.unit_model` | `save_model(folder, model, Provenance(...))` and `load_model(folder)` |
"""
