"""FACS notation, and the classes that the papers analyse."""
