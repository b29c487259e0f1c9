"""Automated Face Analysis: facial action units from video."""

# Lazily, so that importing one part of the package does not load the tracker.
lazy from importlib import metadata

lazy from afa.interface.agree import agree
lazy from afa.interface.code import code
lazy from afa.interface.coding import Coding
lazy from afa.interface.epochs import Epochs
lazy from afa.interface.live import Live
lazy from afa.interface.load import load

__all__ = ["Coding", "Epochs", "Live", "agree", "code", "load"]


def __getattr__(name: str) -> str:
    if name == "__version__":  # looking it up would slow every worker's start
        return metadata.version("automated-face-analysis")
    raise AttributeError(f"module 'afa' has no attribute {name!r}")
