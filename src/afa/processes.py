"""Helper processes that must not outlive the command that started them."""

import multiprocessing
import os
import threading
from collections.abc import Callable


def end_after(waiting: Callable[[], object]) -> None:
    """End this process at once when `waiting` returns."""

    def watch() -> None:
        waiting()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def end_with_parent() -> None:
    """A worker that outlived a killed run would write into the folder beside the next one."""
    if parent := multiprocessing.parent_process():
        end_after(parent.join)
