"""Measuring and coding one recording."""
