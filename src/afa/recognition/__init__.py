"""From measurements to action units."""
