"""Sends the operator's cmd_vel to the robot as the `drive` command."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped

from emberlink import Operator, Outcome

from ..config import Drive
from ..held_control import HeldControl
from ..log import log
from ..qos import Qos
from ..stamp_clock import NS_PER_S, SimulatedTime, StampClock
from ..velocity import DRIVE, ZERO, Velocity, to_command
from .graph import profile, watch_publishers
from .loop import Loop

PRESS_ANEW = "Publish zeros or pause for 2 s, and then drive on"
REFUSALS = {
    "failsafe": f"it has halted since this motion began. {PRESS_ANEW}",
    "stopped": "the operator's stop holds",
    "old_picture": "the operator's picture is too old",
    "no_picture": "the operator has no picture",
    "no_listener": "its emberlink_ros node is not running, or has no `drive` in its config",
}


class DriveSender:
    def __init__(
        self,
        loop: Loop,
        drive: Drive,
        operator: Operator,
        robot: str,
        simulated: SimulatedTime | None,
        enabled: Callable[[], bool],
    ) -> None:
        self._loop, self._drive, self._operator, self._robot, self._enabled = loop, drive, operator, robot, enabled
        self._clock, self._control = StampClock(drive.topic, simulated), HeldControl(time.monotonic())
        # Best effort matches every publisher, and volatile gets nothing that one has latched.
        message_type = TwistStamped if drive.stamped else Twist
        loop.node.create_subscription(message_type, drive.topic, self._handle, profile(Qos(False, False)))
        watch_publishers(loop, drive.topic, self._check_type)

    def close(self) -> None:
        if self._control.pressed:
            self._send(ZERO, time.monotonic())

    def _check_type(self, type_name: str, _: object) -> None:
        expected = "geometry_msgs/msg/" + ("TwistStamped" if self._drive.stamped else "Twist")
        if type_name != expected:
            log.error("%s is a %s, but drive.stamped makes it a %s", self._drive.topic, type_name, expected)

    def _handle(self, message: Any) -> None:
        if not self._enabled():
            return
        twist, made_at = message, self._loop.arrivals.earliest()
        if self._drive.stamped:
            twist, stamp_ns = message.twist, message.header.stamp.sec * NS_PER_S + message.header.stamp.nanosec
            made_at = self._clock.made_at(stamp_ns, self._loop.ros_ns(), time.monotonic(), made_at)
        velocity = Velocity(twist.linear.x, twist.linear.y, twist.angular.z)
        if not all(map(math.isfinite, velocity)):
            log.warning("%s has a speed that is not a finite number, so zeros were sent", self._drive.topic)
            velocity = ZERO
        self._send(velocity, made_at)

    def _send(self, velocity: Velocity, made_at: float) -> None:
        if velocity == ZERO:
            # Old zeros would expire, and leave the robot moving until its deadman trips.
            made_at = time.monotonic()
        held_ms = self._control.held_ms(velocity, made_at, time.monotonic())
        if self._control.inherited:
            log.warning("%s was moving before this node started. %s", self._drive.topic, PRESS_ANEW)
            return
        sent = self._operator.command(self._robot, DRIVE, to_command(velocity), made_at=made_at, held_ms=held_ms)
        if velocity != ZERO:
            sent.add_done_callback(_report)


def _report(sent: Future[Outcome]) -> None:
    """The client logs its own errors."""
    if not sent.exception() and (reason := sent.result().reason):
        log.warning("the robot refused to drive: %s", REFUSALS.get(reason, reason))
