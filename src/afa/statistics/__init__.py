"""Agreement, canonical statistics and splits."""
