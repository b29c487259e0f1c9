"""Measuring how a face moves."""
