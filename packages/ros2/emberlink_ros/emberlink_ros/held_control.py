"""Treats an unbroken run of velocities as one press of a control."""

from __future__ import annotations

import math

from .velocity import ZERO, Velocity

# This is longer than the 1 s between the messages of a plain `ros2 topic pub`.
RELEASE_AFTER_S = 1.5


class HeldControl:
    """The robot refuses a press that has lasted through a halt, so a forgotten publisher cannot start it again."""

    def __init__(self) -> None:
        self._pressed_at: float | None = None
        self._last_at = -math.inf

    @property
    def pressed(self) -> bool:
        return self._pressed_at is not None

    def held_ms(self, velocity: Velocity, made_at: float) -> float | None:
        """Returns how long this press has lasted, or None for zeros, which end it."""
        if velocity == ZERO:
            self._pressed_at = None
            return None
        if self._pressed_at is None or made_at - self._last_at > RELEASE_AFTER_S:
            self._pressed_at = made_at
        self._last_at = max(self._last_at, made_at)
        return max(0.0, made_at - self._pressed_at) * 1000
