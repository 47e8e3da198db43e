"""The values that the clients hand to a program."""

from __future__ import annotations

import datetime
import math
from dataclasses import dataclass, field
from typing import Any, Literal

from .clock import _now_ms

PixelFormat = Literal["gray", "gray16le", "rgb24", "yuv420p"]
_Fields = dict[str, Any]


@dataclass(frozen=True)
class Failsafe:
    """Stop whatever the command `name` drives, or if that is None, everything that is not `exempt`."""

    name: str | None
    reason: str
    # For the operator's stop, the commands that are declared `during_stop`.
    exempt: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def covers(self, name: str) -> bool:
        """Whether what this command drives must stop."""
        return name not in self.exempt if self.name is None else name == self.name


@dataclass(frozen=True)
class Outcome:
    """The outcome of a command, a release or a message, with the `reason` if it was refused."""

    outcome: str
    reason: str | None = None


@dataclass(frozen=True)
class Event:
    """One line from the socket. `event["field"]` returns any field, as it was when the line was written."""

    fields: dict[str, Any]

    def __getitem__(self, key: str) -> Any:
        return self.fields[key]

    def __contains__(self, key: str) -> bool:
        return key in self.fields

    @property
    def type(self) -> str:
        return str(self["type"])

    @property
    def robot(self) -> str | None:
        return self.fields.get("robot")

    @property
    def name(self) -> str | None:
        """The event's name, or a message's tag, or a topic."""
        return self.fields.get("name") or self.fields.get("tag") or self.fields.get("topic")

    @property
    def data(self) -> Any:
        """The event's data, or a telemetry value."""
        return self.fields.get("data", self.fields.get("value"))

    @property
    def age_ms(self) -> float:
        """The best estimate of the age now, or infinity if there is none. For a status, this is the picture's age."""
        return self._age("ageMs", "pictureAgeMs")

    @property
    def age_max_ms(self) -> float:
        """An upper bound on the age now. Use this one to decide what is stale."""
        return self._age("ageMaxMs", "pictureAgeMaxMs")

    @property
    def expired(self) -> bool:
        """Whether this is a command, a message or a request whose deadline has passed."""
        if "remainingMs" in self:
            return bool(_now_ms() > self["monotonicMs"] + self["remainingMs"])
        return bool(_now_ms() > self.fields.get("expiresAtMs", math.inf))

    def _age(self, key: str, picture_key: str) -> float:
        age = self.fields.get(key, self.fields.get(picture_key))
        return math.inf if age is None else float(age + _now_ms() - self["monotonicMs"])


class Command(Event):
    """An operator's command, which was within its budget when it was handed over."""

    @property
    def name(self) -> str:
        return str(self["name"])


class Audit(Event):
    """Something that a user or a program did at the operator's end. Its other fields depend on `action`."""

    @property
    def action(self) -> str:
        return str(self["action"])

    @property
    def user(self) -> str | None:
        """The user's name, or None for a program."""
        return self.fields.get("user")

    @property
    def time(self) -> datetime.datetime:
        """When it happened, by the receiver's wall clock."""
        return datetime.datetime.fromisoformat(self["time"].replace("Z", "+00:00"))


@dataclass(frozen=True)
class TopicValue(Event):
    """One whole value of a topic. The topic's schema is in its `advertised` event."""

    payload: bytes = field(repr=False)

    @property
    def topic(self) -> str:
        return str(self["topic"])

    @property
    def encoding(self) -> str:
        return str(self["encoding"])

    @property
    def schema_name(self) -> str | None:
        return self.fields.get("schemaName")

    @property
    def data(self) -> bytes:
        return self.payload


@dataclass(frozen=True)
class Picture(Event):
    """A stream's whole picture. Its ages are those of its oldest part, and `numpy.asarray(picture)` has its rows."""

    pixels: bytes = field(repr=False)

    @property
    def robot(self) -> str:
        return str(self["robot"])

    @property
    def stream(self) -> str:
        return str(self["stream"])

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height, in pixels."""
        return self["width"], self["height"]

    @property
    def pixel_format(self) -> PixelFormat:
        pixel_format: PixelFormat = self["pixelFormat"]
        return pixel_format

    @property
    def stamp(self) -> tuple[int, int] | None:
        """The (sec, nanosec) that the robot's program gave the newest frame that is shown."""
        stamp = self["stamp"]
        return None if stamp is None else (stamp["sec"], stamp["nanosec"])

    @property
    def frame_id(self) -> str | None:
        frame_id: str | None = self["frameId"]
        return frame_id

    @property
    def depth(self) -> bool:
        """Whether the stream is depth. Its gray16le values are then millimetres, and 0 is no reading."""
        return bool(self["depth"])

    @property
    def data(self) -> bytes:
        return self.pixels

    @property
    def __array_interface__(self) -> dict[str, Any]:
        width, height = self.size
        shapes = {"rgb24": (height, width, 3), "yuv420p": (len(self.pixels),)}
        kind = "<u2" if self.pixel_format == "gray16le" else "|u1"
        shape = shapes.get(self.pixel_format, (height, width))
        return {"version": 3, "shape": shape, "typestr": kind, "data": self.pixels}
