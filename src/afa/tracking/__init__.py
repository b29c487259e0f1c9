"""Our tracker: faces through time, and who is who."""
