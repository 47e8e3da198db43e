"""The package's logger. It is a child of the client's, so that one handler takes both."""

from __future__ import annotations

import logging
import math
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

log = logging.getLogger("emberlink.ros")

REPEAT_AFTER_S = 10.0
MAX_REMEMBERED = 1024


class QuietHandler(logging.Handler):
    """Passes on plain text, and holds back repeats: records with the same format and first argument."""

    def __init__(self, write: Callable[[int, str], None], now: Callable[[], float] = time.monotonic) -> None:
        super().__init__()
        self._write, self._now = write, now
        self._written_at: OrderedDict[Hashable, float] = OrderedDict()

    def emit(self, record: logging.LogRecord) -> None:
        key = record.msg, str(record.args[:1] if isinstance(record.args, tuple) else "")
        if self._now() < self._written_at.get(key, -math.inf) + REPEAT_AFTER_S:
            return
        self._written_at[key] = self._now()
        if len(self._written_at) > MAX_REMEMBERED:
            self._written_at.popitem(last=False)
        # Names from the link must not reach a terminal as control characters. Only a traceback has several lines.
        lines = self.format(record).split("\n") if record.exc_info else [record.getMessage()]
        plain = ("".join(char if char.isprintable() else "\ufffd" for char in line) for line in lines)
        self._write(record.levelno, "\n".join(plain))
