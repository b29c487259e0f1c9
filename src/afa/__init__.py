"""Automated Face Analysis: facial action units from video."""

# Lazily, so that importing one part of the package does not load the tracker.
lazy from afa.agreement.comparison import agree
lazy from afa.interface import Coding, Live, code

__all__ = ["Coding", "Live", "agree", "code"]
