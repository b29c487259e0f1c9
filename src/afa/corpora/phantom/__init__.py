"""The phantom: a seeded corpus of rendered faces whose movement is known exactly.

`plan` turns settings into scripts, and `render` turns one script into a video and its truth.
"""
