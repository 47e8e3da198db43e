"""Decides when the robot's end publishes a velocity, and when it publishes zeros."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from emberlink import Command, Failsafe

from .log import log
from .velocity import DRIVE, ZERO, TopSpeeds, Velocity, from_command

# Zeros are repeated, since a best-effort subscriber may miss one. They then end, so that another node can drive.
ZEROS_FOR_S = 0.5
ZEROS_EVERY_S = 0.1


class DriveState:
    """Any thread may call this. A velocity is published once, when its command comes, and is never repeated."""

    def __init__(
        self, top_speeds: TopSpeeds, publish: Callable[[Velocity], None], now: Callable[[], float] = time.monotonic
    ) -> None:
        self._top_speeds, self._publish, self._now = top_speeds, publish, now
        self._lock = threading.Lock()
        self._stopped = False
        self._moving = False
        # An earlier run of this node may have been killed while the robot moved, so each run begins with zeros.
        self._zeros_until = now() + ZEROS_FOR_S
        self._next_zeros_at = now()
        self._heard = False

    def handle_command(self, command: Command) -> None:
        if command.name != DRIVE:
            return
        try:
            velocity = from_command(command.data, self._top_speeds)
        except ValueError as error:
            log.warning("halted, because of a bad drive command: %s", error)
            velocity = ZERO
        with self._lock:
            if velocity == ZERO or command.expired:
                self._halt()
            else:
                self._moving, self._zeros_until = True, 0.0
                self._publish(velocity)

    def handle_failsafe(self, failsafe: Failsafe) -> None:
        if failsafe.name not in (None, DRIVE):
            return
        with self._lock:
            was_moving = self._moving
            self._halt()
        if was_moving:
            log.warning("halted: %s", failsafe.reason)

    def set_stopped(self, stopped: bool) -> None:
        """Zeros go on for as long as the operator's stop holds."""
        self._stopped = stopped

    def poll(self, has_subscriber: bool) -> None:
        with self._lock:
            now = self._now()
            if not self._heard and not self._moving:
                self._zeros_until = now + ZEROS_FOR_S
            self._heard = self._heard or has_subscriber
            if (self._stopped or now < self._zeros_until) and now >= self._next_zeros_at:
                self._publish_zeros()

    def _halt(self) -> None:
        self._zeros_until = self._now() + ZEROS_FOR_S
        self._publish_zeros()

    def _publish_zeros(self) -> None:
        self._moving, self._next_zeros_at = False, self._now() + ZEROS_EVERY_S
        self._publish(ZERO)
