"""Automated Face Analysis: facial action units from video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from afa.interface import Coding, Live, code
    from afa.pipeline.agreeing import agree

__all__ = ["Coding", "Live", "agree", "code"]


def __getattr__(name: str) -> Any:
    # On demand, so that importing any part of the package does not load the tracker.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("afa.pipeline.agreeing" if name == "agree" else "afa.interface"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
