"""Treats an unbroken run of velocities as one press of a control."""

from __future__ import annotations

from .velocity import ZERO, Velocity

# This is longer than the 1 s between the messages of a plain `ros2 topic pub`.
RELEASE_AFTER_S = 1.5


class HeldControl:
    """The robot refuses a press that has lasted through a halt, so a forgotten publisher cannot start it again."""

    def __init__(self, now: float) -> None:
        self._pressed_at: float | None = None
        self._handled_at = now
        # True until the first zeros or pause. Such a press may have begun, and been halted, before this node started.
        self.inherited = True

    @property
    def pressed(self) -> bool:
        return self._pressed_at is not None

    def held_ms(self, velocity: Velocity, made_at: float, now: float) -> float | None:
        """Returns how long this press has lasted, or None for zeros, which end it.

        A velocity that waited for a frozen node has an early `made_at`, so the freeze does not count as a pause.
        """
        if velocity == ZERO or made_at - self._handled_at > RELEASE_AFTER_S:
            self._pressed_at, self.inherited = None, False
        self._handled_at = now
        if velocity == ZERO:
            return None
        if self._pressed_at is None:
            self._pressed_at = made_at
        return max(0.0, made_at - self._pressed_at) * 1000
