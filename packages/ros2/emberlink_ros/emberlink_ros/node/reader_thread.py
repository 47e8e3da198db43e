"""A thread that reads the newest values from the link."""

from __future__ import annotations

import threading
from collections.abc import Callable

from ..log import log


def start_reader(name: str, read: Callable[[], None]) -> threading.Thread:
    """Publishing may wait for a slow subscriber. On its own thread, that delays no other topic and no halt."""

    def run() -> None:
        try:
            read()
        except Exception:
            log.exception("could not read %s from the link", name)

    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    return thread
