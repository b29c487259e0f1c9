"""From one recording to its tables, in two passes."""
