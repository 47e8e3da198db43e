"""Converts between the `drive` command and a velocity with ROS's axes and units (REP 103)."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

# The link gives this name a deadman and a limit on the picture's age by default.
DRIVE = "drive"
# Types that keep a robot moving until the next message. They need a deadman, which an ordinary topic does not have.
_MOTION_TYPE = re.compile(r"\w+/msg/(Twist|Accel|Velocity|AckermannDrive|JointJog)\w*|sensor_msgs/msg/Joy")


class Velocity(NamedTuple):
    forward_mps: float = 0.0
    left_mps: float = 0.0
    # Positive is to the left.
    turn_radps: float = 0.0


class TopSpeeds(NamedTuple):
    linear_mps: float
    lateral_mps: float
    angular_radps: float


ZERO = Velocity()


def is_motion_type(type_name: str) -> bool:
    return bool(_MOTION_TYPE.fullmatch(type_name))


def to_command(velocity: Velocity) -> dict[str, float]:
    return {"linearX": velocity.forward_mps, "linearY": velocity.left_mps, "angularZ": velocity.turn_radps}


def from_command(data: object, top: TopSpeeds) -> Velocity:
    """Reads the console's fractions, or what `to_command` made. Raises ValueError for anything else."""
    if not isinstance(data, dict):
        raise ValueError("its data is not an object")
    fields = data

    def number(key: str) -> float:
        value = fields.get(key)
        if isinstance(value, bool) or not isinstance(value, (int, float)) or not abs(value) < 1e300:
            raise ValueError(f"its {key} is not a finite number")
        return float(value)

    if "linearX" in data:
        return _limit(Velocity(number("linearX"), number("linearY"), number("angularZ")), top)
    forward, turn = (max(-1.0, min(1.0, number(key))) for key in ("forward", "turn"))
    # The console's positive turn is to the right.
    return _limit(Velocity(forward * top.linear_mps, 0.0, -turn * top.angular_radps), top)


def _limit(velocity: Velocity, top: TopSpeeds) -> Velocity:
    """Slows all axes alike, so that the robot keeps to the same curve. An axis with no top speed is left out."""
    axes = list(zip(velocity, top))
    scale = min([1.0, *(most / abs(speed) for speed, most in axes if most and speed)])
    # Adding 0.0 turns a negative zero into a plain one.
    return Velocity(*(math.copysign(min(abs(speed) * scale, most), speed) + 0.0 for speed, most in axes))
