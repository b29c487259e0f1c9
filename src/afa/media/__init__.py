"""Frames and their times, from videos and pictures."""
