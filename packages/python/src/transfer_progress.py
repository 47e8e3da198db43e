"""The progress of a transfer, and the time that it has left."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

_PROGRESS_INTERVAL_S = 0.1
_RATE_WINDOW_S = 10.0
_MIN_RATE_SPAN_S = 0.5


@dataclass(frozen=True)
class Progress:
    """The receiving end has `offset` of `size` bytes. The other two are None until the rate is known."""

    offset: int
    size: int
    bytes_per_s: float | None
    left_ms: float | None


class _ProgressMeter:
    """Reports the progress of one attempt."""

    def __init__(self, size: int, on_progress: Callable[[Progress], object] | None) -> None:
        self._size, self._on_progress = size, on_progress
        self._samples: deque[tuple[float, int]] = deque()

    def note(self, offset: int) -> None:
        now, samples = time.monotonic(), self._samples
        if not self._on_progress or (samples and offset < self._size and now - samples[-1][0] < _PROGRESS_INTERVAL_S):
            return
        samples.append((now, offset))
        while len(samples) > 2 and now - samples[1][0] >= _RATE_WINDOW_S:
            samples.popleft()
        span_s = now - samples[0][0]
        rate = (offset - samples[0][1]) / span_s if span_s >= _MIN_RATE_SPAN_S else 0
        left_ms = 1000 * (self._size - offset) / rate if rate else None
        self._on_progress(Progress(offset, self._size, rate or None, left_ms))
