"""Finds the messages that a latched publisher kept from before it met this node."""

from __future__ import annotations

# A new message reaches both subscriptions within this time, in either order.
SETTLE_S = 0.25


class LatchedHistory:
    """A latched subscription gets history and news alike, and a volatile one only news. The difference is history."""

    def __init__(self) -> None:
        self._sent: bytes | None = None
        # Subscribing anew brings this again, and it must not replace what has been sent since.
        self._latched: bytes | None = None
        self._due_at: float | None = None

    def handle_news(self, message: bytes) -> None:
        self._sent, self._due_at = message, None

    def handle_latched(self, message: bytes, now: float) -> None:
        if message != self._latched:
            self._latched, self._due_at = message, None if message == self._sent else now + SETTLE_S

    def take(self, now: float) -> bytes | None:
        """Returns a message that has come only as history, once."""
        if self._due_at is None or now < self._due_at:
            return None
        self._sent, self._due_at = self._latched, None
        return self._sent
