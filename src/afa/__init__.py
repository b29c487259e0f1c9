"""Automated Face Analysis: facial action units from video."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from afa.interface import code

__all__ = ["code"]


def __getattr__(name: str) -> Any:
    # On demand, so that importing any part of the package does not load the tracker.
    if name == "code":
        from afa.interface import code

        return code
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
