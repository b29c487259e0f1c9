"""Our own tracker: a deformable template of the face, guarded by the face mesh. See docs/tracker.md."""
