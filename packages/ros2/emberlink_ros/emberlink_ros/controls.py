"""Converts the robot's own controls to messages, and their states to telemetry."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from emberlink import Command, Failsafe

# The message that each type of control publishes.
PAD = "geometry_msgs/msg/Vector3"
BUTTON = "std_msgs/msg/Empty"
TYPES = (BUTTON, *(f"std_msgs/msg/{name}" for name in ("Bool", "Float32", "Float64", "Int32", "String")), PAD)
MAX_FLOAT32 = 3.4e38
CENTRED = {"x": 0.0, "y": 0.0}


@dataclass(frozen=True)
class Control:
    command: str
    type: str
    topic: str
    # The topic on which the robot reports the control's state, with the same type.
    state: str | None


class Client(Protocol):
    def refuse(self, command: Command, reason: str) -> None:
        """As `emberlink.Robot` has it."""

    def telemetry(self, name: str, value: Any, *, made_at: float | None = None) -> None:
        """As `emberlink.Robot` has it."""


def fields_of(type_name: str, data: object) -> dict[str, Any]:
    """Returns the message's fields for a command's data. Raises ValueError if the data does not suit the type."""
    name = type_name.rpartition("/")[2]
    if type_name == BUTTON:
        return {}
    if type_name == PAD:
        axes = data if isinstance(data, dict) else {}
        return {axis: max(-1.0, min(1.0, _number(axes.get(axis), "numbers for x and y"))) for axis in CENTRED}
    if name == "Bool":
        if not isinstance(data, bool):
            raise ValueError("true or false")
        return {"data": data}
    if name == "String":
        if isinstance(data, str) and not data.isprintable():
            raise ValueError("printable text")
        # A choice sends numbers if the config file has them without quotes.
        return {"data": data if isinstance(data, str) else f"{_number(data, 'text'):.15g}"}
    number = _number(data, "a number")
    if name == "Int32" and not (number.is_integer() and abs(number) < 2**31):
        raise ValueError("a whole number")
    return {"data": int(number) if name == "Int32" else number}


def _number(value: object, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not abs(value) < MAX_FLOAT32:
        raise ValueError(what)
    return float(value)


class ControlState:
    """One control on the robot. Any thread may call this."""

    def __init__(
        self, control: Control, publish: Callable[[dict[str, Any]], object], has_subscriber: Callable[[], bool]
    ) -> None:
        self.control = control
        self._publish, self._has_subscriber = publish, has_subscriber
        self._lock = threading.Lock()
        self._state: tuple[Any, float] | None = None

    def handle_command(self, command: Command, client: Client) -> None:
        if command.name != self.control.command:
            return
        try:
            fields = fields_of(self.control.type, command.data)
        except ValueError as error:
            client.refuse(command, f"{self.control.topic} takes {error}")
            self._centre()
            return
        self._publish(fields)
        if not self._has_subscriber():
            client.refuse(command, f"no node on the robot subscribes to {self.control.topic}")

    def handle_failsafe(self, failsafe: Failsafe, client: Client) -> None:
        """A pad is centred. Any other control stays as it is, since the bridge cannot know what is safe for it."""
        if failsafe.covers(self.control.command):
            self._centre()
        # A `send` that restarts has forgotten the state, which its node may publish only when it changes.
        if failsafe == Failsafe(None, "disconnected"):
            with self._lock:
                self._report(client)

    def handle_state(self, value: Any, client: Client) -> None:
        with self._lock:
            # A Float32 of 0.1 would otherwise read 0.10000000149.
            self._state = float(f"{value:.7g}") if self.control.type.endswith("Float32") else value, time.monotonic()
            self._report(client)

    def _report(self, client: Client) -> None:
        if self._state:
            client.telemetry(self.control.command, self._state[0], made_at=self._state[1])

    def _centre(self) -> None:
        if self.control.type == PAD:
            self._publish(CENTRED)
