"""Automated Face Analysis: facial action units from video."""

# Lazily, so that importing one part of the package does not load the tracker.
lazy from afa.interface import Coding, Live, code
lazy from afa.pipeline.agreeing import agree

__all__ = ["Coding", "Live", "agree", "code"]
