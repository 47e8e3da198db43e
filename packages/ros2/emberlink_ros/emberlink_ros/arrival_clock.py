"""Dates the messages that waited in ROS's queues while the node did not run."""

from __future__ import annotations

import time
from collections.abc import Callable

# The node polls several times in this period, so a longer gap means that it was paused or starved.
PAUSE_S = 0.25
# After a pause, the middleware has this long to read what waited in its sockets.
DRAIN_S = 0.1
# The executor then serves each subscription once in a round, however long that takes. The first may be an old round.
DRAIN_ROUNDS = 3


class ArrivalClock:
    """Humble's rclpy does not tell a callback when its message came, and an old command must not pass for new."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._polled_at = self._paused_at = self._drained_at = now()
        self._rounds_left = 0

    @property
    def awaits_round(self) -> bool:
        return self._rounds_left > 0 and self._polled_at >= self._drained_at

    def note_round(self) -> None:
        """Call this at most once in each round of the executor."""
        self.poll()
        if self.awaits_round:
            self._rounds_left -= 1

    def poll(self) -> None:
        now = self._now()
        if now - self._polled_at > PAUSE_S:
            if self._rounds_left == 0:
                self._paused_at = self._polled_at
            self._drained_at, self._rounds_left = now + DRAIN_S, DRAIN_ROUNDS
        self._polled_at = now

    def earliest(self) -> float:
        """Returns when a message that is being handled now may have come: now, or the start of a pause."""
        self.poll()
        return self._paused_at if self._rounds_left > 0 else self._polled_at
