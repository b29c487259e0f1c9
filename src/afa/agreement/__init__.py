"""Two codings compared."""
