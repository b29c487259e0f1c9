"""Automated Face Analysis: facial action units from video."""
