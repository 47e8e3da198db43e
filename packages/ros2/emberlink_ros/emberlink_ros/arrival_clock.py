"""Dates the messages that waited in ROS's queues while the node did not run."""

from __future__ import annotations

import time
from collections.abc import Callable

# The node polls several times in this period, so a longer gap means that it was paused or starved.
PAUSE_S = 0.25
# After a pause, the queues have this long to empty.
DRAIN_S = 0.1


class ArrivalClock:
    """Humble's rclpy does not tell a callback when its message came, and an old command must not pass for new."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._polled_at = self._paused_at = self._drained_at = now()

    def poll(self) -> None:
        now = self._now()
        if now - self._polled_at > PAUSE_S:
            if self._polled_at >= self._drained_at:
                self._paused_at = self._polled_at
            self._drained_at = now + DRAIN_S
        self._polled_at = now

    def earliest(self) -> float:
        """Returns when a message that is being handled now may have come: now, or the start of a pause."""
        self.poll()
        return self._paused_at if self._polled_at < self._drained_at else self._polled_at
