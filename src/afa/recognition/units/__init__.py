"""The unit model: it grades each action unit on each frame and each side of the face, and knows rest.

Grades have shape (frames, 2, len(UNITS)): the subject's right, then left. A grade is five times the true
level, so 1 to 5 are A to E, and a unit is present from `TRACE`. NaN is unknown or not measured.

    moved = features(*track_and_looks(follow_sequence(frames)))   # from the first frame
    model = train(moved, grades)                   # many sequences, concatenated
    grades = settle(model.grade(moved), times_s)   # each frame alone; then blinks, the jaw and flicker
    find_events(stronger_side(grades)[:, column(12)], times_s)
"""
