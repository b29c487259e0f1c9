"""The files that afa reads and writes."""
