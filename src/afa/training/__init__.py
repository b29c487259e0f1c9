"""Making unit models."""
