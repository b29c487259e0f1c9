"""Many recordings: their names, what is up to date, and the workers."""
