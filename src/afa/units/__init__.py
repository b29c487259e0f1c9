"""From measurements to graded action units and their events."""
