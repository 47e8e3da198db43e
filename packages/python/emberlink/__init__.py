# @generated from src/ by bundle.py. DO NOT EDIT: change the modules there, and run `python3 bundle.py`.
"""Emberlink for Python programs: `Robot` talks to `emberlink send --socket`, and `Operator` to `emberlink recv`.

No call waits for the link or for that process. Each client connects and reconnects by itself, and may be used from any
thread. A time is a value of `time.monotonic()`. A `timeout` is in seconds, and a name that ends in `_ms` is in
milliseconds.
"""

from __future__ import annotations

import array
import atexit
import ctypes
import dataclasses
import datetime
import decimal
import enum
import errno
import faulthandler
import hashlib
import inspect
import itertools
import json
import logging
import math
import os
import re
import selectors
import shutil
import signal
import socket
import stat
import sys
import threading
import time
import uuid
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Set, ValuesView
from concurrent.futures import CancelledError, Future, InvalidStateError, wait
from contextlib import closing, suppress
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, BinaryIO, Literal, Optional, Protocol, TypeVar


# src/errors.py

class Error(Exception):
    """A call failed. `code` is that of the socket's error line, or `disconnected`, `missed` or `closed`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[1])


class Missed(Error):
    """A request got no answer within its budget."""


# src/clock.py

def _now_ms() -> float:
    return time.monotonic() * 1000


def _check_made_at(made_at: float | None) -> float:
    """Returns the caller's `made_at` after checking it, or else the present time."""
    now = time.monotonic()
    if made_at is not None and not made_at <= now:
        raise ValueError(f"made_at must be a past value of time.monotonic(), which reads {now:.3f}, not {made_at}")
    return now if made_at is None else made_at


# src/events.py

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


# src/frame_layout.py

InputFormat = Literal[PixelFormat, "bgr24", "rgba", "bgra", "yuyv422", "nv12"]
ImageFormat = Literal["jpeg", "png"]
_MAX_FRAME_ID_BYTES = 255
_MAX_FRAME_SIZE = (1920, 1080)
# The bytes of one pixel in the first plane.
_PIXEL_BYTES = {
    "gray": 1, "gray16le": 2, "rgb24": 3, "bgr24": 3, "rgba": 4, "bgra": 4, "yuv420p": 1, "nv12": 1, "yuyv422": 2,
}
_FORMAT_BY_CHANNELS: dict[tuple[int, ...], InputFormat] = {(3,): "rgb24", (4,): "rgba"}


def _header_fields(stamp: tuple[int, int] | None, frame_id: str | None) -> _Fields:
    """Checks a frame's stamp and frame id, and returns their fields."""
    if frame_id is not None and (not isinstance(frame_id, str) or len(frame_id.encode()) > _MAX_FRAME_ID_BYTES):
        raise ValueError(f"frame_id must be text of at most {_MAX_FRAME_ID_BYTES} bytes")
    if stamp is None:
        return {"frameId": frame_id}
    try:
        sec, nanosec = (part.__index__() for part in stamp)
    except (AttributeError, TypeError, ValueError):
        raise TypeError(f"stamp must be two whole numbers, (sec, nanosec), not {stamp!r}") from None
    if not 0 <= nanosec < 10**9:
        raise ValueError(f"a stamp's nanosec must be from 0 to 999999999, not {nanosec}")
    return {"stamp": {"sec": sec, "nanosec": nanosec}, "frameId": frame_id}


def _copy_frame(
    frame: Any, size: tuple[int, int] | None, pixel_format: InputFormat | ImageFormat | None, stride: int | None
) -> tuple[_Fields, bytes]:
    """Checks a frame. Returns the fields that describe it, and a copy of its pixels."""
    try:
        view = memoryview(frame)
    except TypeError:
        raise TypeError(f"a frame must be bytes or have a buffer, as an array has, not {type(frame)}") from None
    if view.format.lstrip("@=<>!") not in ("B", "c", "H"):
        raise ValueError(f"a frame's samples must be uint8 or uint16, not of the struct format {view.format!r}")
    if pixel_format == "jpeg" or pixel_format == "png":
        if not view.nbytes:
            raise ValueError(f"this {pixel_format} frame is empty")
        return {"pixelFormat": pixel_format, "bytes": view.nbytes}, view.tobytes()
    shape, wide = tuple(view.shape or ()), view.itemsize == 2
    pixel_format = pixel_format or ("gray16le" if wide else _FORMAT_BY_CHANNELS.get(shape[2:], "gray"))
    if pixel_format not in _PIXEL_BYTES:
        raise ValueError(f"pixel_format must be one of {', '.join(_PIXEL_BYTES)}, jpeg, png, not {pixel_format!r}")
    if wide and pixel_format != "gray16le":
        raise ValueError(f"16-bit samples are gray16le, not {pixel_format}")
    planar = pixel_format in ("yuv420p", "nv12")
    width, height = size = _frame_size(shape, size, planar, stride is not None)

    row_bytes = _PIXEL_BYTES[pixel_format] * (width + width % 2 if pixel_format == "yuyv422" else width)
    if len(shape) > 1 and view.nbytes == _frame_bytes(size, pixel_format, row_bytes):
        # A view that leaves the padding out is copied without it, whatever the stride of the memory beneath.
        stride = None
    elif stride is None and planar and len(shape) == 2 and shape[1] > width:
        stride = shape[1]
    if stride is not None and (stride < row_bytes or stride % (2 if pixel_format == "gray16le" else 1)):
        raise ValueError(f"stride must be whole samples, and at least the {row_bytes} bytes of a row, not {stride}")
    needed = _frame_bytes(size, pixel_format, stride or row_bytes)
    if view.nbytes != needed:
        fitting = round(view.nbytes * 2 * row_bytes / _frame_bytes(size, pixel_format, 2 * row_bytes))
        fits = len(shape) < 3 and fitting > row_bytes and _frame_bytes(size, pixel_format, fitting) == view.nbytes
        advice = f"if its rows are padded, give stride={fitting}" if fits else "check size and pixel_format"
        described = f"a {width}x{height} {pixel_format} frame" + (f" with a stride of {stride}" if stride else "")
        raise ValueError(f"{described} needs {needed} bytes, but this one has {view.nbytes}; {advice}")

    # NumPy gathers a scattered view several times faster than memoryview does.
    pixels: bytes = (view if view.c_contiguous or not hasattr(frame, "tobytes") else frame).tobytes()
    if wide and (view.format[0] in ">!" or (view.format[0] != "<" and sys.byteorder == "big")):
        samples = array.array("H", pixels)
        samples.byteswap()
        pixels = samples.tobytes()
    fields = {"width": width, "height": height, "pixelFormat": pixel_format, "stride": stride, "bytes": len(pixels)}
    return fields, pixels


def _frame_size(shape: tuple[int, ...], size: tuple[int, int] | None, planar: bool, padded: bool) -> tuple[int, int]:
    """Returns the width and height that the caller states, or else those of the array."""
    if size is None and planar and len(shape) == 2 and shape[0] % 3 == 0:
        size = shape[1], shape[0] * 2 // 3
    elif len(shape) > 1 and not planar:
        if size is not None and not padded and tuple(size) != (shape[1], shape[0]):
            raise ValueError(f"size is (width, height), which for the shape {shape} is {shape[1::-1]}, not {size}")
        size = (shape[1], shape[0]) if size is None else size
    if size is None:
        raise ValueError(f"frames of the shape {shape} need size=(width, height)")
    width, height = size
    if not (0 < min(size) <= _MAX_FRAME_SIZE[1] and max(size) <= _MAX_FRAME_SIZE[0]):
        raise ValueError("a {}x{} frame is empty, or past the limit of {}x{}".format(*size, *_MAX_FRAME_SIZE))
    # OpenCV reports a camera's size as floats.
    if width % 1 or height % 1:
        raise ValueError(f"size must be whole numbers, not {size}")
    return int(width), int(height)


def _frame_bytes(size: tuple[int, int], pixel_format: InputFormat, stride: int) -> int:
    width, height = size
    chroma_strides = {"yuv420p": 2 * ((stride + 1) // 2), "nv12": max(stride, width + width % 2)}
    return stride * height + chroma_strides.get(pixel_format, 0) * ((height + 1) // 2)


# src/log.py

_T = TypeVar("_T")
_log = logging.getLogger("emberlink")
_CONTROL_CHARACTERS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], "\ufffd")


def _log_warning(message: str) -> None:
    """Logs a message that may quote a name from the link, without the control characters that a terminal would obey."""
    _log.warning("%s", message.translate(_CONTROL_CHARACTERS))


def _run_guarded(callback: Callable[[_T], object], argument: _T) -> bool:
    """Runs a callback and logs any exception. Returns whether it succeeded."""
    try:
        callback(argument)
    # Even sys.exit() would end only this thread, and with it every later failsafe.
    except BaseException:
        _log.exception("a callback failed on %r", argument)
        return False
    return True


# src/json_encoding.py

# The socket takes lines of 1 MiB. This leaves room for `madeAtMs`, which is added when the line is written.
_MAX_CONTENT_BYTES = (1 << 20) - 100
# The conversion is recursive, so it must stay within Python's recursion limit.
_MAX_DEPTH = 200
# Matches a key that may have been a number, a bool or None. As text, it may collide with another key.
_CONVERTED_KEY = re.compile(r'"(?:-?\d[\d.e+-]*|true|false|null)":')
# These fields are sent as null. Any other field that is None is left out.
_NULLABLE = ("data", "value")


class _NotSerializable(TypeError):
    """JSON cannot hold a value. `what` describes it, as in "raw bytes", and `remedy` says what to send instead."""

    def __init__(self, what: str, remedy: str) -> None:
        super().__init__(what, remedy)
        self.what, self.remedy = what, remedy


def _encode_line(line: _Fields) -> str:
    """Encodes a line. If JSON cannot hold a field, this raises an error that names the field.

    An alert is never refused for its data: it is sent with a placeholder for that field, and a warning is logged.
    """
    # Most lines need none of the slower conversion below.
    with suppress(Exception):
        text = _dumps(line)
        fits = line["type"] != "alert" or len(text) <= _MAX_CONTENT_BYTES
        if fits and not _CONVERTED_KEY.search(text):
            return text
    left_out: list[str] = []

    def on_fault(path: str, fault: _NotSerializable) -> str:
        if line["type"] != "alert":
            raise TypeError(f"{path[:80]} cannot be sent as JSON: it is {fault.what}; {fault.remedy}") from None
        left_out.append(f"{path[:80]}, which is {fault.what}; {fault.remedy}")
        return f"[left out: {fault.what}]"

    # In a setting or a budget, null means the default, so inf and NaN must not become null there.
    content = () if line["type"] == "set" else _NULLABLE
    plain = dict(line)
    for name, value in line.items():
        plain[name] = _convert_deep(value, name, [], on_fault)
        if name not in content and plain[name] is None and value is not None:
            raise ValueError(f"{name} must be a finite number, not {value}")
    if line["type"] == "alert":
        plain["data"] = _truncate_alert_data(plain["data"], left_out)
    if left_out:
        _log_warning(f"alert {plain.get('name')} goes without {left_out[0]} ({len(left_out)} left out in all)")
    return _dumps(plain)


def _dumps(value: Any) -> str:
    return json.dumps(value, allow_nan=False, separators=(",", ":"), default=_convert)


def _convert(value: Any) -> Any:
    """Converts the outermost level of a value whose type JSON lacks."""
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if isinstance(value, (bytes, bytearray)):
        raise _NotSerializable("raw bytes", "use base64.b64encode(value).decode(), or list(value)")
    if isinstance(value, datetime.timedelta) or kind == "m":
        raise _NotSerializable("a duration", "give a number, such as its seconds")
    if kind == "M":
        # NumPy's `tolist` would return a count of nanoseconds.
        return value.astype(str).tolist()
    if hasattr(value, "tolist"):
        plain = value.tolist()
        return float(plain) if kind == "f" and type(plain) is type(value) else plain
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return str(value) if value.is_finite() else None
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, BaseException):
        return {"name": type(value).__name__, "message": str(value)}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (Set, ValuesView, deque, range)):
        return list(value)
    raise _NotSerializable(f"an instance of {type(value).__name__}", "use a number, a string, a list or a dict")


def _convert_deep(value: Any, path: str, ancestors: list[int], on_fault: Callable[[str, _NotSerializable], Any]) -> Any:
    """Returns a copy in JSON's types, with None for inf and NaN. `on_fault` raises, or returns a placeholder."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    try:
        if isinstance(value, int):
            # This fails past Python's limit on digits.
            int.__repr__(value)
            return value
        if id(value) in ancestors:
            raise _NotSerializable("a circular reference", "leave it out, or give an id in its place")
        if len(ancestors) >= _MAX_DEPTH:
            raise _NotSerializable(f"nested past the limit of {_MAX_DEPTH} levels", "flatten it")
        if isinstance(value, dict):
            form: Any = {_json_key(key): part for key, part in value.items()}
            if len(form) < len(value):
                raise _NotSerializable("a dict in which two keys have the same text", "give its items as a list")
        else:
            form = list(value) if isinstance(value, (list, tuple)) else _convert(value)
    except _NotSerializable as fault:
        return on_fault(path, fault)
    except Exception as error:
        return on_fault(path, _NotSerializable("a value that cannot be read", str(error)))
    within = [*ancestors, id(value)]
    if isinstance(value, dict):
        return {key: _convert_deep(part, f"{path}.{key}", within, on_fault) for key, part in form.items()}
    if isinstance(value, (list, tuple)):
        return [_convert_deep(part, f"{path}[{index}]", within, on_fault) for index, part in enumerate(form)]
    return _convert_deep(form, path, within, on_fault)


def _json_key(key: Any) -> str:
    """Returns a key as text. A key of another type is written as a value would be, so `(3, 4)` becomes "[3,4]"."""
    try:
        form = key if key is None or isinstance(key, (str, int, float, tuple)) else _convert(key)
        return form if isinstance(form, str) else json.dumps(form, separators=(",", ":"), default=_convert)
    except _NotSerializable:
        return repr(key)


def _truncate_alert_data(data: Any, left_out: list[str]) -> Any:
    """Keeps an alert's line within its limit. `send` truncates it further, to what the link carries."""

    def truncate(part: Any, path: str, most_bytes: int) -> Any:
        length = len(_dumps(part))
        if length <= most_bytes:
            return part
        if isinstance(part, dict):
            share = max(64, most_bytes // len(part) // 2)
            smaller = {key: truncate(each, f"{path}.{key}", share) for key, each in part.items()}
            if len(_dumps(smaller)) <= most_bytes:
                return smaller
        left_out.append(f"{path[:80]}, which is {length} bytes; send that in messages")
        return f"[left out: {length} bytes]"

    return truncate(data, "data", _MAX_CONTENT_BYTES // 2)


# src/call.py

@dataclass(eq=False)
class _Call:
    """A line for the socket, from when it is made until its last reply."""

    type: str
    fields: _Fields
    # For each type of reply that ends the call, how to read the future's result. Empty if only a refusal has a reply.
    results: dict[str, Callable[[Event], Any]] = field(default_factory=dict)
    # While `send` or `recv` is down, the call fails at once or waits. With "resend" it waits, and is also written again
    # if that process died before its last reply.
    when_down: Literal["fail", "wait", "resend"] = "fail"
    made_at: float | None = None
    deadline: float = math.inf
    # A newer call with the same type and key replaces one that is still unwritten.
    key: Hashable = None
    pixels: bytes = b""
    ref: int = field(default_factory=itertools.count().__next__)
    # The id that `send` or `recv` assigned when it accepted the call.
    id: str | None = None
    written: bool = False
    # The limit that the call counts against. The default is the limit of its type.
    quota: str = ""

    def __post_init__(self) -> None:
        self.quota = self.quota or self.type
        given = {name: value for name, value in self.fields.items() if value is not None or name in _NULLABLE}
        line = {"type": self.type, "ref": self.ref, **given}
        self.text = _encode_line(line)
        if len(self.text) > _MAX_CONTENT_BYTES:
            raise ValueError(f"this {self.type} is {len(self.text)} bytes of JSON, past a line's limit of 1 MiB")
        self.future: Future[Any] = Future()
        # A call cannot be withdrawn, so its future must not be cancellable.
        self.future.set_running_or_notify_cancel()

    def encode(self, offset_ms: float) -> bytes:
        """Returns the line, with its time converted to the clock of `send` or `recv`."""
        if self.made_at is None:
            return f"{self.text}\n".encode()
        return f'{self.text[:-1]},"madeAtMs":{max(0.0, self.made_at * 1000 + offset_ms):.3f}}}\n'.encode()

    def fail(self, code: str, message: str) -> None:
        missed = self.type == "request" and code in ("missed", "disconnected", "closed")
        self.future.set_exception(Missed("missed", message) if missed else Error(code, message))

    def settle(self, reply: Event) -> None:
        if reply.type == "error":
            self.fail(reply["code"], reply["message"])
        elif reply.type == "miss" or time.monotonic() > self.deadline:
            self.fail("missed", "no answer came within the budget")
        elif "warning" in reply:
            _log_warning(reply["warning"])
            self.fail("unknown_robot", reply["warning"])
        else:
            self.future.set_result(self.results[reply.type](reply))


def _fail_each(calls: list[_Call], code: str, message: str) -> None:
    """Fails calls on the socket's thread, which must survive whatever a future's done-callback does."""
    for call in calls:
        _run_guarded(lambda future: call.fail(code, message), call.future)


def _ignore(_: object) -> None:
    return None


def _read_field(name: str) -> Callable[[Event], Any]:
    return lambda event: event.fields.get(name)


def _read_outcome(event: Event) -> Outcome:
    return Outcome(event["outcome"], event.fields.get("reason"))


# src/skipped_frames.py

_MAX_STREAMS = 8
# When a stream passes either limit, two neighbouring frames are merged. That keeps each peak but blurs its time.
_MAX_SKIPPED_FRAMES = 256
_MAX_SKIPPED_BYTES = 16 << 20
# A new frame may have to wait behind one batch of skipped frames. A batch always has at least one frame.
_SKIPPED_BATCH_BYTES = 1 << 17
# In a longer queue than this, frames that are close in time are merged too, so that a burst does not delay an alert.
_BURST_FRAMES = 8
_BURST_INTERVAL_S = 0.05


@dataclass(frozen=True)
class _SkippedFrame:
    """A frame that will not be shown, or the hottest pixels of all those from `first_at` to `last_at`."""

    first_at: float
    last_at: float
    pixels: bytes


class _SkippedFrameQueue:
    """The frames that newer ones have replaced, kept until `send` has checked them for hot spots."""

    def __init__(self) -> None:
        # Only frames of one stream and shape can be merged, so the fields of their line are the key. Oldest first.
        self._queues: OrderedDict[tuple[tuple[str, Any], ...], list[_SkippedFrame]] = OrderedDict()
        self._disabled: set[tuple[str | None, str]] = set()
        self.dropped = 0

    def __len__(self) -> int:
        return sum(map(len, self._queues.values()))

    def add(self, frame: _Call) -> None:
        pixel_format = frame.fields["pixelFormat"]
        if pixel_format not in ("gray", "gray16le") or (frame.fields["stream"], pixel_format) in self._disabled:
            return
        if frame.fields.get("depth"):
            return
        fields = {name: value for name, value in frame.fields.items() if name not in ("stamp", "frameId")}
        queue = self._queues.setdefault(tuple({**fields, "skipped": True}.items()), [])
        made_at = frame.made_at or 0.0
        queue.append(_SkippedFrame(made_at, made_at, frame.pixels))
        queue.sort(key=lambda skipped: skipped.first_at)
        sample_bytes = 2 if pixel_format == "gray16le" else 1
        if len(queue) > _BURST_FRAMES and queue[-1].last_at - queue[-2].first_at < _BURST_INTERVAL_S:
            self._merge(queue, len(queue) - 2, sample_bytes)
        elif len(queue) > min(_MAX_SKIPPED_FRAMES, _MAX_SKIPPED_BYTES // len(frame.pixels)):
            self._merge(queue, self._closest_pair(queue), sample_bytes)
        if len(self._queues) > _MAX_STREAMS:
            self.dropped += len(self._queues.popitem(last=False)[1])

    def take_batch(self) -> list[_Call]:
        """Removes and returns the oldest frames of one stream. The streams take turns."""
        if not self._queues:
            return []
        fields, queue = self._queues.popitem(last=False)
        count = max(1, _SKIPPED_BATCH_BYTES // len(queue[0].pixels))
        if queue[count:]:
            self._queues[fields] = queue[count:]
        return [
            _Call("frame", dict(fields), {"taken": _ignore}, "wait", old.first_at, pixels=old.pixels)
            for old in queue[:count]
        ]

    def disable(self, frame: _Call) -> None:
        """Stops keeping frames of this one's stream and format, since `send` does not check them."""
        disabled = {name: frame.fields[name] for name in ("stream", "pixelFormat")}
        self._disabled.add((disabled["stream"], disabled["pixelFormat"]))
        for fields in [fields for fields in self._queues if disabled.items() <= set(fields)]:
            del self._queues[fields]

    def enable_all(self) -> None:
        """Keeps frames of every stream again, since the next `send` may have other settings."""
        self._disabled.clear()

    @staticmethod
    def _closest_pair(queue: list[_SkippedFrame]) -> int:
        """Returns the index of the pair whose merge would overstate an age by the smallest share."""
        now = time.monotonic()

        def age_error(i: int) -> float:
            return (queue[i + 1].last_at - queue[i].first_at) / (1 + now - queue[i + 1].last_at)

        return min(range(len(queue) - 1), key=age_error)

    @staticmethod
    def _merge(queue: list[_SkippedFrame], i: int, sample_bytes: int) -> None:
        """Merges two neighbours. The result has the earlier time, so no age is understated."""
        earlier, later = queue[i:i + 2]
        pixels = _pixelwise_max(earlier.pixels, later.pixels, sample_bytes)
        queue[i:i + 2] = [_SkippedFrame(earlier.first_at, max(earlier.last_at, later.last_at), pixels)]


def _pixelwise_max(first: bytes, second: bytes, sample_bytes: int) -> bytes:
    """Returns the greater of each pair of little-endian samples."""
    numpy = sys.modules.get("numpy")
    if numpy is not None and hasattr(numpy, "frombuffer"):
        kind = f"<u{sample_bytes}"
        return bytes(numpy.maximum(numpy.frombuffer(first, kind), numpy.frombuffer(second, kind)).astype(kind).data)
    # A Python loop would hold up the camera, so the samples are compared as SIMD lanes of one large integer.
    a, b = int.from_bytes(first, "little"), int.from_bytes(second, "little")
    top = int.from_bytes((bytes(sample_bytes - 1) + b"\x80") * (len(first) // sample_bytes), "little")
    differ = a ^ b
    # A lane's top bit survives this subtraction where the lower bits of a are at least those of b.
    lower_wins = (a | top) - ((b | top) ^ top)
    a_wins = (lower_wins ^ ((lower_wins ^ a) & differ)) & top
    lanes = (a_wins << 1) - (a_wins >> (8 * sample_bytes - 1))
    return (b ^ (differ & lanes)).to_bytes(len(first), "little")


# src/call_queue.py

# A stop may have to wait behind one batch of lines, so a batch is small.
_BATCH_BYTES = 1 << 16
# These match the limits of `send` and `recv` on pending calls, so that a call which is queued is not refused later.
_MAX_CALLS = {"alert": 256, "message": 256, "request": 256, "telemetry": 256}
_MAX_OTHER_CALLS = 4096


class _CallQueue:
    """The pending calls. The code that removes a call must settle its future, and must hold no lock when it does."""

    def __init__(self) -> None:
        self._unwritten: OrderedDict[Hashable, _Call] = OrderedDict()
        self._frames: OrderedDict[Hashable, _Call] = OrderedDict()
        self._written: dict[int, _Call] = {}
        self._counts: Counter[str] = Counter()
        self._frames_in_socket = 0
        self.skipped = _SkippedFrameQueue()
        # True while `send` is exiting and refuses frames. They wait for the next `send`.
        self._frames_refused = False

    def __iter__(self) -> Iterator[_Call]:
        return itertools.chain(self._written.values(), self._unwritten.values(), self._frames.values())

    @property
    def all_written(self) -> bool:
        return not (self._unwritten or (not self._frames_refused and (self._frames or self.skipped)))

    @property
    def has_requests(self) -> bool:
        return self._counts["request"] > 0

    def add(self, call: _Call) -> _Call | None:
        """Queues a call and returns it, or the same stop if one is queued. Returns None if the queue is full."""
        queue, key = self._locate(call)
        if key in queue and call.type == "stop":
            return queue[key]
        if key not in queue:
            full = self._counts[call.quota] >= _MAX_CALLS.get(call.quota, _MAX_OTHER_CALLS)
            if full or (queue is self._frames and len(queue) >= _MAX_STREAMS):
                return None
            self._counts[call.quota] += 1
        elif queue is self._frames:
            self.skipped.add(queue[key])
        queue[key] = call
        if call.type == "stop":
            queue.move_to_end(key, last=False)
        return call

    def take_batch(self, only_stops: bool) -> list[_Call]:
        """Returns the calls to write next, and marks them as written.

        Frames go last, and only when `send` has taken the previous ones, because a socket can buffer seconds of video.
        """
        calls, length = [], 0
        for call in self._unwritten.values():
            if length >= _BATCH_BYTES or (only_stops and call.type != "stop"):
                break
            calls.append(call)
            length += len(call.text) + len(call.pixels)
        frames_may_go = not (only_stops or self._frames_in_socket or self._frames_refused)
        if frames_may_go:
            calls += itertools.islice(self._frames.values(), 1)
        for call in calls:
            queue, key = self._locate(call)
            del queue[key]
        # Skipped frames follow the newest frame, so that they do not make the picture older.
        skipped = self.skipped.take_batch() if frames_may_go else []
        self._counts["frame"] += len(skipped)
        for call in calls + skipped:
            call.written = True
            self._frames_in_socket += call.type == "frame"
            if call.results:
                self._written[call.ref] = call
            else:
                self._counts[call.quota] -= 1
        return calls + skipped

    def apply_reply(self, call: _Call, reply: _Fields) -> None:
        """Applies what a reply means for later calls."""
        if reply["type"] == "held":
            # The message has arrived and waits for a reader. `send` limits those itself, so it leaves this quota.
            self._counts[call.quota] -= 1
            call.quota = "held"
            self._counts[call.quota] += 1
        elif call.type == "frame" and reply.get("inspected") is False:
            self.skipped.disable(call)
        elif call.type == "frame" and reply.get("code") == "closed":
            self._frames_refused = True
            self.skipped.add(call)

    def find(self, reply: _Fields) -> _Call | None:
        if "ref" in reply:
            return self._written.get(reply["ref"])
        if reply["type"] != "outcome":
            return None
        named = (reply["id"], reply.get("robot"))
        return next((call for call in self._written.values() if (call.id, call.fields.get("robot")) == named), None)

    def remove(self, call: _Call) -> None:
        if self._written.pop(call.ref, None):
            self._frames_in_socket -= call.type == "frame"
        else:
            queue, key = self._locate(call)
            del queue[key]
        self._counts[call.quota] -= 1

    def remove_all(self, condition: Callable[[_Call], bool]) -> list[_Call]:
        calls = [call for call in self if condition(call)]
        for call in calls:
            self.remove(call)
        return calls

    def requeue(self) -> list[_Call]:
        """After a disconnection, queues again the calls to resend. Removes and returns the other written calls."""
        lost = self.remove_all(lambda call: call.ref in self._written and call.when_down != "resend")
        self._frames_refused = False
        self.skipped.enable_all()
        for call in lost:
            if call.type == "frame":
                self.skipped.add(call)
        for call in reversed(self._written.values()):
            call.key, call.written = None, False
            self._unwritten[call.ref] = call
            self._unwritten.move_to_end(call.ref, last=False)
        self._written.clear()
        for key in [key for key, call in self._unwritten.items() if call.type == "stop"]:
            self._unwritten.move_to_end(key, last=False)
        return lost

    def _locate(self, call: _Call) -> tuple[OrderedDict[Hashable, _Call], Hashable]:
        queue = self._frames if call.type == "frame" else self._unwritten
        return queue, call.ref if call.key is None else (call.type, call.key)


# src/connection.py

# The time between pings, and between attempts to connect. A shorter one detects a hang sooner, but costs more CPU.
_POLL_S = 0.1
_CLOSE_TIMEOUT_S = 2.0
_WARNING_INTERVAL_S = 10.0
# The longest path of a Unix socket that works on both Linux and macOS.
_MAX_PATH_BYTES = 103
# Without this flag, a write to a dead process kills a program that has reset SIGPIPE, and no failsafe runs.
_NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)
_TIME_FIELDS = ("monotonicMs", "expiresAtMs", "failsafeAtMs", "atMs")
_WITH_BYTES: dict[str, Callable[[_Fields, bytes], Event]] = {"picture": Picture, "topic": TopicValue}


class _LineReader:
    """Splits a socket's bytes into events, each with its length. Pictures and topics include the bytes after them."""

    def __init__(self) -> None:
        self._unread = bytearray()
        # The line whose bytes are being read.
        self._head: _Fields | None = None

    def push(self, chunk: bytes) -> Iterator[tuple[Event, int]]:
        self._unread += chunk
        while True:
            end = self._head["bytes"] if self._head else self._unread.find(b"\n") + 1
            if end > len(self._unread) or not (end or self._head):
                return
            taken = bytes(self._unread[:end])
            del self._unread[:end]
            if self._head:
                head, self._head = self._head, None
                yield _WITH_BYTES[head["type"]](head, taken), end
                continue
            fields = json.loads(taken)
            if fields["type"] in _WITH_BYTES:
                self._head = fields
            else:
                yield Event(fields), end


class _Connection:
    """A socket to `send` or `recv`, and the thread that connects it, writes calls, reads replies and pings.

    That thread calls `on_event` with each line that is not a reply, and `on_down` when the other process dies or hangs.
    """

    def __init__(
        self,
        path: str,
        timeout: float,
        on_event: Callable[[Event, int], None],
        on_down: Callable[[str], None],
        first_line: bytes = b"",
    ) -> None:
        if not timeout >= 3 * _POLL_S:
            raise ValueError(f"hang_timeout must be at least {3 * _POLL_S:.1f} seconds, not {timeout}")
        # The program may change its working folder before a reconnection, so the path is made absolute if that fits.
        absolute = os.path.abspath(path)
        self._path = absolute if len(os.fsencode(absolute)) <= _MAX_PATH_BYTES else path
        self._timeout, self._on_event, self._on_down = timeout, on_event, on_down
        self._first_line = first_line
        self._changed = threading.Condition()
        self._state: Literal["starting", "up", "unresponsive", "disconnected", "closed"] = "starting"
        self._calls = _CallQueue()
        self._output: deque[memoryview] = deque()
        # The other process's monotonic clock minus ours. On Linux both read CLOCK_MONOTONIC, and this stays 0.
        self._offset_ms = 0.0
        self._warned_at: dict[Hashable, float] = {}
        self._wake_writer, self._wake_reader = socket.socketpair()
        self._wake_writer.setblocking(False)
        self._thread = threading.Thread(target=self._run, name="emberlink socket", daemon=True)
        self._thread.start()

    @property
    def path(self) -> str:
        return self._path

    def wait(self, timeout: float | None) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._state in ("up", "closed"), timeout)
            return self._state == "up"

    def send(self, call: _Call) -> Future[Any]:
        with self._changed:
            if self._state == "closed":
                raise Error("closed", "this client has been closed")
            down = call.when_down == "fail" and self._state not in ("starting", "up")
            queued = None if down else self._calls.add(call)
            dropped, self._calls.skipped.dropped = self._calls.skipped.dropped, 0
        if dropped:
            message = f"frames of over {_MAX_STREAMS} streams or sizes wait, so some will not be checked for hot spots"
            self._warn("buffer_full", "skipped", message)
        if down:
            call.fail("disconnected", f"nothing answers at {self._path}")
        elif not queued:
            message = f"too many {call.type} calls are pending, and this one was not accepted"
            self._warn("buffer_full", call.type, message)
            call.fail("too_many_alerts" if call.type == "alert" else "buffer_full", message)
        self._wake()
        return (queued or call).future

    def forget(self, call: _Call) -> None:
        with self._changed:
            self._calls.remove_all(lambda other: other is call)

    def withdraw(self, kind: str, key: Hashable) -> None:
        """Removes the unwritten call of this type and key, if there is one. Its future is never settled."""
        with self._changed:
            self._calls.remove_all(lambda call: (call.type, call.key, call.written) == (kind, key, False))

    def flush(self, timeout: float) -> None:
        def flushed() -> bool:
            return (self._calls.all_written and not self._output) or self._state in ("disconnected", "closed")

        with self._changed:
            self._changed.wait_for(flushed, timeout)

    def close(self, timeout: float) -> None:
        self.flush(timeout)
        with self._changed:
            self._state = "closed"
            self._changed.notify_all()
            left = self._calls.remove_all(lambda call: True)
            unwritten = Counter(call.type for call in left if not call.written)
            unwritten["frame"] += len(self._calls.skipped)
            self._calls.skipped = _SkippedFrameQueue()
        self._wake()
        for kind in ("frame", "alert", "message", "stop"):
            if unwritten[kind]:
                _log.warning("%ss that never reached %s, and are lost: %d", kind, self._path, unwritten[kind])
        for call in left:
            call.fail("closed", "this client was closed before the result was known")
        if threading.current_thread() is not self._thread:
            self._thread.join(timeout)

    def _wake(self) -> None:
        # If the socket is full, a wake-up is already pending. If it is closed, the thread has ended.
        with suppress(OSError):
            self._wake_writer.send(b"\0", _NO_SIGNAL)

    def _run(self) -> None:
        with self._wake_writer, self._wake_reader:
            while self._state != "closed":
                try:
                    with socket.socket(socket.AF_UNIX) as sock, selectors.DefaultSelector() as selector:
                        sock.setblocking(False)
                        sock.connect(self._path)
                        selector.register(self._wake_reader, selectors.EVENT_READ)
                        selector.register(sock, selectors.EVENT_READ)
                        self._exchange(sock, selector)
                # Whatever went wrong, this thread must survive to report it and to reconnect.
                except Exception as error:
                    cause = getattr(error, "strerror", None) or error
                    self._mark_down("disconnected", f"cannot use {self._path}: {cause}")
                with self._changed:
                    self._changed.wait_for(lambda: self._state == "closed", _POLL_S)

    def _exchange(self, sock: socket.socket, selector: selectors.BaseSelector) -> None:
        reader, inode = _LineReader(), os.stat(self._path).st_ino
        # Events are held until the first pong, because their times cannot be converted without the clock offset.
        early: list[tuple[Event, int]] | None = []
        pinged_at, awaiting_pong, silent_s = -math.inf, False, 0.0
        if self._first_line:
            self._output.append(memoryview(self._first_line))
        while self._state != "closed":
            now = time.monotonic()
            if not awaiting_pong and now >= pinged_at + _POLL_S:
                self._output.append(memoryview(b'{"type":"ping"}\n'))
                pinged_at, awaiting_pong = now, True
            self._write(sock)
            selector.modify(sock, selectors.EVENT_READ | (selectors.EVENT_WRITE if self._output else 0))
            wake_at = min(self._expire(), (now if awaiting_pong else pinged_at) + _POLL_S)
            ready = [key.fileobj for key, events in selector.select(wake_at - now) if events & selectors.EVENT_READ]
            if self._wake_reader in ready:
                self._wake_reader.recv(4096)
            if sock not in ready:
                # If this process was paused, that time does not count as silence from the other one.
                silent_s += min(time.monotonic() - now, 2 * _POLL_S)
                if silent_s >= self._timeout:
                    message = f"the process at {self._path} has not answered for {self._timeout} s"
                    self._mark_down("unresponsive", message)
                    if os.stat(self._path).st_ino != inode:
                        raise ConnectionError("another process has taken its place")
                continue
            silent_s, chunk = 0.0, sock.recv(1 << 18)
            if not chunk:
                raise ConnectionError("its process has closed it")
            for event, length in reader.push(chunk):
                if event.type == "pong":
                    self._on_pong(event["monotonicMs"], pinged_at * 1000)
                    for held in early or ():
                        self._dispatch(*held)
                    early, awaiting_pong = None, False
                elif early is None or event.type == "error":
                    self._dispatch(event, length)
                else:
                    early.append((event, length))

    def _write(self, sock: socket.socket) -> None:
        """Writes at most one batch, so that reading is not starved. A batch is chosen once the last is written.

        Beside a busy thread, each system call waits for the GIL, so one call for each line would fall behind.
        """
        self._send_output(sock)
        if self._output:
            return
        with self._changed:
            calls = self._calls.take_batch(only_stops=self._state != "up")
            if calls:
                parts = (part for call in calls for part in (call.encode(self._offset_ms), call.pixels))
                self._output.append(memoryview(b"".join(parts)))
        self._send_output(sock)
        with self._changed:
            if self._calls.all_written:
                self._changed.notify_all()
            elif calls:
                self._wake()

    def _send_output(self, sock: socket.socket) -> None:
        with suppress(BlockingIOError):
            while self._output:
                self._output[0] = self._output[0][sock.send(self._output[0], _NO_SIGNAL):]
                if not self._output[0]:
                    self._output.popleft()

    def _expire(self) -> float:
        """Fails the requests that are past their budgets, in case `send` hangs. Returns the next deadline."""
        now = time.monotonic()
        with self._changed:
            if not self._calls.has_requests:
                return math.inf
            late = self._calls.remove_all(lambda call: now >= call.deadline)
            soonest = min((call.deadline for call in self._calls), default=math.inf)
        _fail_each(late, "missed", "no answer came within the budget")
        return soonest

    def _on_pong(self, theirs_ms: float, pinged_at_ms: float) -> None:
        # The pong was made between the ping and now, which bounds the offset. An offset within the bounds is kept.
        least_ms, most_ms = theirs_ms - _now_ms(), theirs_ms + 1 - pinged_at_ms
        if not least_ms <= self._offset_ms <= most_ms:
            self._offset_ms = least_ms
        with self._changed:
            if self._state not in ("up", "closed"):
                self._state = "up"
                self._changed.notify_all()

    def _dispatch(self, event: Event, length: int) -> None:
        line = event.fields
        if self._offset_ms:
            line.update({name: line[name] - self._offset_ms for name in _TIME_FIELDS if name in line})
        refused = event.type == "error"
        if refused and line["code"] in ("replies_dropped", "too_many_clients"):
            raise ConnectionError(line["message"])
        if event.type == "missed_events" and line["of"] == "outcome":
            raise ConnectionError("outcomes were dropped before they had been read")
        with self._changed:
            call = self._calls.find(line)
            ended = call is not None and (refused or event.type in call.results)
            if call:
                self._calls.apply_reply(call, line)
            if call and ended:
                self._calls.remove(call)
            elif call:
                call.id = line.get("id")
        if refused:
            self._warn(line["code"], event.name, f"{event.name or 'a line'} was refused: {line['message']}")
        elif call and call.type == "alert" and "warning" in line:
            self._warn("left_out", event.name, line["warning"])
        elif "ref" not in line:
            self._on_event(event, length)
        if call and ended:
            _run_guarded(call.settle, event)

    def _mark_down(self, reason: Literal["unresponsive", "disconnected"], message: str) -> None:
        with self._changed:
            if self._state == "closed":
                return
            changed, self._state = self._state != reason, reason
            lost = self._calls.remove_all(lambda call: call.when_down == "fail")
            if reason == "disconnected":
                lost += self._calls.requeue()
                self._output.clear()
            self._changed.notify_all()
        if changed:
            self._on_down(reason)
            self._warn(reason, None, message)
        _fail_each(lost, "disconnected", message)

    def _warn(self, code: str, name: str | None, message: str) -> None:
        """Logs a failure, since few programs look at every future. Repeats of a code and name are rate-limited."""
        now = time.monotonic()
        if now < self._warned_at.get((code, name), -math.inf) + _WARNING_INTERVAL_S:
            return
        if len(self._warned_at) >= 256:
            self._warned_at.clear()
        self._warned_at[code, name] = now
        _log_warning(message)


# src/event_queue.py

# Each type of event has this limit, so that a flood of one type does not evict the others.
_MAX_UNREAD_BYTES = 8 << 20


class _EventQueue:
    """The unread events. Failsafes come first, and the rest in order. An event replaces one with its type and key."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._events: OrderedDict[Hashable, Event] = OrderedDict()
        self._lengths: dict[str, OrderedDict[Hashable, int]] = {}
        self._bytes: Counter[str] = Counter()
        self._dropped: Counter[tuple[str, str | None]] = Counter()
        self.closed = False

    def put(self, event: Event, length: int, key: Hashable = None) -> None:
        key = object() if key is None else (event.type, key)
        with self._changed:
            if self.closed:
                return
            if key in self._events:
                self._remove(key)
            lengths = self._lengths.setdefault(event.type, OrderedDict())
            self._events[key], lengths[key] = event, length
            self._bytes[event.type] += length
            while self._bytes[event.type] > _MAX_UNREAD_BYTES:
                self._dropped[event.type, self._remove(next(iter(lengths))).robot] += 1
            self._changed.notify_all()

    def discard(self, kind: str, name: str | None, exempt: Collection[str] = ()) -> None:
        """Drops the events of this type and name. A name of None matches every name that is not `exempt`."""
        with self._changed:
            for key in list(self._lengths.get(kind, ())):
                if name in (None, self._events[key].name) and self._events[key].name not in exempt:
                    self._remove(key)

    def get(self, timeout: float | None) -> Event | None:
        """Returns the next event, or None once the queue is closed and empty. Raises TimeoutError after `timeout`."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._events or self.closed, timeout):
                raise TimeoutError(f"no event came in {timeout} s")
            if failsafe := self.get_failsafe():
                return failsafe
            if self._dropped:
                (kind, robot), count = self._dropped.popitem()
                missed = {"type": "missed_alerts"} if kind == "alert" else {"type": "missed_events", "of": kind}
                return Event({**missed, "robot": robot, "count": count})
            return self._remove(next(iter(self._events))) if self._events else None

    def get_failsafe(self) -> Event | None:
        with self._changed:
            return next(map(self._remove, self._lengths.get("failsafe", ())), None)

    def close(self, *, keep_unread: bool) -> Counter[str]:
        """Returns how many events of each type were unread."""
        with self._changed:
            unread = Counter({kind: len(lengths) for kind, lengths in self._lengths.items()})
            self.closed = True
            if not keep_unread:
                self._events, self._lengths, self._dropped = OrderedDict(), {}, Counter()
            self._changed.notify_all()
            return unread

    def _remove(self, key: Hashable) -> Event:
        event = self._events.pop(key)
        self._bytes[event.type] -= self._lengths[event.type].pop(key)
        return event


# src/topics.py

_MAX_TOPIC_BYTES = 8 << 20
_MAX_TOPICS = 256
# A robot's name, or None at the robot and for every robot, and a topic's name.
_TopicKey = tuple[Optional[str], str]


class Subscription:
    """The values of a topic, which crosses the link until this is closed. A slow reader gets the newest."""

    def __init__(self, max_hz: float | None, on_close: Callable[[Subscription], None]) -> None:
        self.max_hz = max_hz
        self._on_close = on_close
        self._changed = threading.Condition()
        # The newest unread value of each robot.
        self._unread: OrderedDict[str | None, TopicValue] = OrderedDict()
        self._closed = False

    def __enter__(self: _T) -> _T:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self: _T) -> _T:
        return self

    def __next__(self) -> TopicValue:
        value = self.get()
        if value is None:
            raise StopIteration
        return value

    def get(self, timeout: float | None = None) -> TopicValue | None:
        """Returns the newest unread value, or None once closed. Raises TimeoutError after `timeout`."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._unread or self._closed, timeout):
                raise TimeoutError(f"no new value came in {timeout} s")
            return None if self._closed else self._unread.popitem(last=False)[1]

    def close(self) -> None:
        self._end()
        self._on_close(self)

    def _put(self, value: TopicValue) -> None:
        with self._changed:
            self._unread[value.robot] = value
            self._changed.notify_all()

    def _end(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()


class _Topics:
    """Keeps what a new `send` or `recv` must be told again."""

    def __init__(self, connection: Callable[[], _Connection]) -> None:
        self._connection = connection
        self._lock = threading.RLock()
        self._descriptions: dict[_TopicKey, _Fields] = {}
        self._values: dict[_TopicKey, _Call] = {}
        self._subscriptions: dict[_TopicKey, list[Subscription]] = {}
        # For each key of `_subscriptions`, the newest value of each robot, which a further subscriber starts with.
        self._newest: dict[_TopicKey, dict[str | None, TopicValue]] = {}
        self._closed = False

    def advertise(self, key: _TopicKey, given: _Fields) -> None:
        with self._lock:
            known = self._descriptions.get(key, {})
            stated = {name: value for name, value in given.items() if value is not None}
            naming = stated.keys() & known.keys() & {"encoding", "schemaName"}
            same_type = all(known[name] == stated[name] for name in naming)
            description = {**(known if same_type else {"encoding": known.get("encoding")}), **stated}
            if not description.get("encoding"):
                raise ValueError(f"the topic {key[1]!r} needs an encoding, such as 'cdr', 'json' or 'protobuf'")
            if description == known:
                return
            if not known and sum(robot == key[0] for robot, _ in self._descriptions) >= _MAX_TOPICS:
                raise ValueError(f"the limit of {_MAX_TOPICS} topics has been reached")
            if not same_type:
                self._values.pop(key, None)
                self._connection().withdraw("publish", key)
            self._send("advertise", key, description)
            self._descriptions[key] = description

    def publish(self, key: _TopicKey, data: Any, description: _Fields, made_at: float | None) -> None:
        value = memoryview(data).tobytes()
        if len(value) > _MAX_TOPIC_BYTES:
            raise ValueError(f"this value has {len(value)} bytes, past a topic's limit of 8 MiB")
        made_at = _check_made_at(made_at)
        with self._lock:
            self.advertise(key, description)
            self._send_value(key, value, made_at)

    def subscribe(self, key: _TopicKey, max_hz: float | None) -> Subscription:
        if max_hz is not None and not 0.001 <= max_hz <= 1000:
            raise ValueError(f"max_hz must be from 0.001 to 1000, not {max_hz}")
        subscription = Subscription(max_hz, lambda closed: self._unsubscribe(key, closed))
        with self._lock:
            self._subscriptions.setdefault(key, []).append(subscription)
            for value in self._newest.setdefault(key, {}).values():
                subscription._put(value)
            self._send_demand(key)
        return subscription

    def receive(self, value: TopicValue) -> None:
        with self._lock:
            for key in {(None, value.topic), (value.robot, value.topic)} & self._subscriptions.keys():
                self._newest[key][value.robot] = value
                for subscription in self._subscriptions[key]:
                    subscription._put(value)

    def restore(self, reason: str) -> None:
        """Call this when the other process is down. The calls wait for the next one."""
        with self._lock:
            if reason != "disconnected" or self._closed:
                return
            for key, description in self._descriptions.items():
                self._connection().withdraw("publish", key)
                self._send("advertise", key, description)
            for key, call in list(self._values.items()):
                self._send_value(key, call.pixels, call.made_at)
            for key in self._subscriptions:
                self._send_demand(key)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for subscriptions in self._subscriptions.values():
                for subscription in subscriptions:
                    subscription._end()
            self._subscriptions.clear()

    def _unsubscribe(self, key: _TopicKey, subscription: Subscription) -> None:
        with self._lock:
            if subscription not in self._subscriptions.get(key, ()):
                return
            self._subscriptions[key].remove(subscription)
            if not self._subscriptions[key]:
                del self._subscriptions[key], self._newest[key]
            self._send_demand(key)

    def _send_demand(self, key: _TopicKey) -> None:
        rates = [subscription.max_hz for subscription in self._subscriptions.get(key, ())]
        limit = {"maxHz": max(rate or 0 for rate in rates)} if rates and all(rates) else {}
        # A waiting "unsubscribe" is never withdrawn, since only a new subscription is given the newest value again.
        if not rates:
            self._connection().withdraw("subscribe", key)
        self._send("subscribe" if rates else "unsubscribe", key, limit)

    def _send_value(self, key: _TopicKey, value: bytes, made_at: float | None) -> None:
        fields = {"robot": key[0], "topic": key[1], "bytes": len(value)}
        self._values[key] = _Call("publish", fields, {}, "wait", made_at, key=key, pixels=value)
        self._connection().send(self._values[key])

    def _send(self, kind: str, key: _TopicKey, fields: _Fields) -> None:
        line = {"robot": key[0], "topic": key[1], **fields}
        self._connection().send(_Call(kind, line, {"applied": _ignore}, "wait", key=key))


def _describe_topic(
    encoding: str | None,
    schema_name: str | None,
    schema_encoding: str | None,
    schema: str | None,
    metadata: Mapping[str, str] | None,
) -> _Fields:
    return {
        "encoding": encoding,
        "schemaName": schema_name,
        "schemaEncoding": schema_encoding,
        "schema": schema,
        "metadata": None if metadata is None else dict(metadata),
    }


# src/transfer_progress.py

_PROGRESS_INTERVAL_S = 0.1
_RATE_WINDOW_S = 10.0
_MIN_RATE_SPAN_S = 0.5


@dataclass(frozen=True)
class Progress:
    """The receiving end has `offset` of `size` bytes. The other two are None until the rate is known."""

    offset: int
    size: int
    bytes_per_s: float | None
    left_ms: float | None


class _ProgressMeter:
    """Reports the progress of one attempt."""

    def __init__(self, size: int, on_progress: Callable[[Progress], object] | None) -> None:
        self._size, self._on_progress = size, on_progress
        self._samples: deque[tuple[float, int]] = deque()

    def note(self, offset: int) -> None:
        now, samples = time.monotonic(), self._samples
        if not self._on_progress or (samples and offset < self._size and now - samples[-1][0] < _PROGRESS_INTERVAL_S):
            return
        samples.append((now, offset))
        while len(samples) > 2 and now - samples[1][0] >= _RATE_WINDOW_S:
            samples.popleft()
        span_s = now - samples[0][0]
        rate = (offset - samples[0][1]) / span_s if span_s >= _MIN_RATE_SPAN_S else 0
        left_ms = 1000 * (self._size - offset) / rate if rate else None
        self._on_progress(Progress(offset, self._size, rate or None, left_ms))


# src/exchange.py

_TRANSFER_REF = "transfer"


class _Exchange:
    """Its calls block. They raise whatever `check` does, or an Error, which is `interrupted` if `recv` is away."""

    def __init__(self, check: Callable[[], None]) -> None:
        self._check = check
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(_POLL_S)
        self._unread = bytearray()

    def open(self, path: str, request: _Fields) -> None:
        self._retry(lambda: self._socket.connect(path))
        self.send({"type": "passive"})
        self.send(request)

    def close(self) -> None:
        self._socket.close()

    def send(self, fields: _Fields, data: bytes = b"") -> None:
        line = {name: value for name, value in fields.items() if value is not None}
        unsent = f"{json.dumps({**line, 'ref': _TRANSFER_REF})}\n".encode() + data
        while unsent:
            unsent = unsent[self._retry(lambda: self._socket.send(unsent, _NO_SIGNAL)):]

    def receive(self) -> tuple[_Fields, bytes]:
        """Returns the next reply, and the bytes that follow it."""
        while True:
            while (end := self._unread.find(b"\n")) < 0:
                self._read()
            line = json.loads(self._take(end + 1))
            if line["type"] == "error":
                # A receiver that is shutting down may be started again.
                raise Error("interrupted" if line["code"] == "closed" else line["code"], line["message"])
            if line.pop("ref", None) == _TRANSFER_REF:
                return line, self._take(line.pop("bytes", 0))

    def _take(self, count: int) -> bytes:
        while len(self._unread) < count:
            self._read()
        taken = bytes(self._unread[:count])
        del self._unread[:count]
        return taken

    def _read(self) -> None:
        chunk = self._retry(lambda: self._socket.recv(1 << 16))
        if not chunk:
            raise Error("interrupted", "the receiver has closed its socket")
        self._unread += chunk

    def _retry(self, call: Callable[[], Any]) -> Any:
        while True:
            self._check()
            try:
                return call()
            except socket.timeout:
                continue
            except PermissionError as error:
                raise Error("open_failed", f"cannot use the receiver's socket: {error.strerror}") from error
            except OSError as error:
                raise Error("interrupted", f"cannot use the receiver's socket: {error.strerror}") from error


# src/partial_file.py

_STATE_FORMAT = 1
_MAX_STATE_BYTES = 16 << 10


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)


class _PartialFile:
    """Resumes what an earlier transfer from `source` left, if anything. Otherwise `version` is None until `create`."""

    def __init__(self, local: str, source: str) -> None:
        self._local, self._source = os.path.realpath(local), source
        if local.endswith("/") or (os.path.exists(local) and not os.path.isfile(local)):
            raise Error("open_failed", f"cannot write {local}: it is not an ordinary file")
        self._folder, base = os.path.split(self._local)
        if not os.access(f"{self._folder}/", os.W_OK):
            raise Error("open_failed", f"cannot write {local}: its folder is missing or not writable")
        stem = os.path.join(self._folder, f".emberlink-{hashlib.sha256(os.fsencode(base)).hexdigest()[:16]}")
        self._data, self._state = f"{stem}.part", f"{stem}.json"
        self.file: BinaryIO | None = None
        self.version: str | None = None
        self.offset = 0
        with suppress(OSError, ValueError, KeyError, TypeError):
            with open(self._state, "rb", opener=_open_private) as state_file:
                state = json.loads(state_file.read(_MAX_STATE_BYTES))
            held = os.lstat(self._data)
            same = (state["format"], state["source"]) == (_STATE_FORMAT, source)
            if same and held.st_nlink == 1 and held.st_size <= state["size"] and os.path.isfile(self._data):
                version = str(state["version"])
                self.file = open(self._data, "r+b", buffering=0, opener=_open_private)
                self.version, self.offset = version, held.st_size

    def create(self, version: str, size: int) -> BinaryIO:
        self._remove()
        disk = shutil.disk_usage(self._folder)
        if disk.total and size > disk.free:
            figures = f"it needs {size} bytes, and {disk.free} are free"
            raise Error("disk_full", f"cannot write {self._local}: the disk is too full; {figures}")
        with open(self._state, "x", opener=_open_private) as state_file:
            json.dump({"format": _STATE_FORMAT, "source": self._source, "version": version, "size": size}, state_file)
        self.file, self.version = open(self._data, "x+b", buffering=0, opener=_open_private), version
        return self.file

    def append(self, file: BinaryIO, data: bytes) -> None:
        while data:
            written = os.pwrite(file.fileno(), data, self.offset)
            self.offset, data = self.offset + written, data[written:]

    def commit(self, file: BinaryIO) -> None:
        os.fsync(file.fileno())
        if not self._is_current():
            raise Error("file_exists", f"another transfer to {self._local} has taken the place of this one")
        os.replace(self._data, self._local)
        self._remove()
        # The file is in place by now, so a file system that cannot flush a folder is no failure.
        with suppress(OSError):
            folder = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def discard(self) -> None:
        if self._is_current():
            self._remove()

    def close(self) -> None:
        if self.file:
            self.file.close()

    def _is_current(self) -> bool:
        with suppress(OSError):
            return self.file is not None and os.path.samestat(os.lstat(self._data), os.fstat(self.file.fileno()))
        return False

    def _remove(self) -> None:
        for path in (self._data, self._state):
            with suppress(FileNotFoundError):
                os.unlink(path)


# src/transfers.py

_MAX_TRANSFERS = 256
_MAX_FILE_BYTES = 1 << 32
_CHUNK_BYTES = 16 << 10
_HASH_BLOCK_BYTES = 1 << 18
_PUT_WINDOW_BYTES = 2 << 20
_DISCARD_WAIT_S = 5.0
_DISK_CODES = {errno.ENOENT: "not_found", errno.ENOSPC: "disk_full", errno.EDQUOT: "disk_full"}
_OnProgress = Optional[Callable[[Progress], object]]


@dataclass(frozen=True)
class FileEntry:
    """A file or a folder on the robot. A folder has no `size`. `modified_at` is on the robot's wall clock."""

    name: str
    type: str
    size: int | None
    modified_at: float


@dataclass(frozen=True)
class FileList:
    """A folder's entries, sorted by name. `truncated` says that it has more than these 10,000."""

    entries: list[FileEntry]
    truncated: bool


@dataclass(frozen=True)
class TransferredFile:
    """A file that has arrived whole."""

    size: int
    sha256: str


def _hash_file(file: BinaryIO, check: Callable[[], None]) -> str:
    digest, offset = hashlib.sha256(), 0
    while block := os.pread(file.fileno(), _HASH_BLOCK_BYTES, offset):
        check()
        digest.update(block)
        offset += len(block)
    return digest.hexdigest()


def _version_of(file: BinaryIO) -> str:
    stats = os.fstat(file.fileno())
    return f"{stats.st_size}-{stats.st_mtime_ns}-{stats.st_ctime_ns}"


class _Transfer:
    """The work of one call. Cancelling its future, or closing the client, ends it."""

    def __init__(self, path: str, robot: str | None, closed: threading.Event) -> None:
        self.future: Future[Any] = Future()
        self._path, self._robot, self._closed = path, robot, closed

    def list_files(self, folder: str) -> FileList:
        def attempt(exchange: _Exchange) -> FileList:
            entries: list[FileEntry] = []
            while (line := exchange.receive()[0])["type"] == "entries":
                for entry in line["entries"]:
                    entries.append(FileEntry(entry["name"], entry["type"], entry["size"], entry["modifiedAtMs"] / 1000))
            return FileList(sorted(entries, key=lambda entry: entry.name), line["truncated"])

        result: FileList = self._resuming(lambda: {"type": "list", "folder": folder}, attempt)
        return result

    def snapshot(self, stream: str | None, on_progress: _OnProgress) -> Picture:
        def attempt(exchange: _Exchange) -> Picture:
            while True:
                line, data = exchange.receive()
                if line["type"] == "snapshot":
                    return Picture(line, data)
                if on_progress:
                    on_progress(Progress(line["offset"], line["size"], line["bytesPerS"], line["leftMs"]))

        result: Picture = self._resuming(lambda: {"type": "snapshot", "stream": stream}, attempt)
        return result

    def get(self, name: str, local: str, on_progress: _OnProgress) -> TransferredFile:
        def request() -> _Fields:
            return {"type": "get", "name": name, "offset": partial.offset, "version": partial.version}

        def attempt(exchange: _Exchange) -> TransferredFile:
            line = exchange.receive()[0]
            size, meter = line["size"], _ProgressMeter(line["size"], on_progress)
            file = partial.file or partial.create(line["version"], size)
            while line["type"] != "end" and partial.offset <= size:
                meter.note(partial.offset)
                line, data = exchange.receive()
                partial.append(file, data)
            if partial.offset != size or _hash_file(file, self._check) != line["sha256"]:
                raise Error("file_changed", f"the copy for {local} does not have the original's hash, and is discarded")
            partial.commit(file)
            return TransferredFile(size, line["sha256"])

        with closing(_PartialFile(local, f"{self._robot or ''}:{name}")) as partial:
            try:
                result: TransferredFile = self._resuming(request, attempt)
                return result
            except Error as error:
                if error.code == "file_changed":
                    partial.discard()
                raise

    def put(self, local: str, name: str, replace: bool, on_progress: _OnProgress) -> TransferredFile:
        if not stat.S_ISREG(os.stat(local).st_mode):
            raise Error("open_failed", f"cannot read {local}: it is not an ordinary file")
        with open(local, "rb", buffering=0) as file:
            version, size = _version_of(file), os.fstat(file.fileno()).st_size
            if size > _MAX_FILE_BYTES:
                raise Error("too_large", f"{local} has {size} bytes, past the limit of 4 GiB; split it")
            source = hashlib.sha256(os.fsencode(local)).hexdigest()[:16]
            request = {"type": "put", "name": name, "size": size, "version": version, "source": source}
            request["replace"] = replace

            def attempt(exchange: _Exchange) -> TransferredFile:
                meter, sent = _ProgressMeter(size, on_progress), 0
                while True:
                    confirmed = exchange.receive()[0]["offset"]
                    meter.note(confirmed)
                    sha256 = _hash_file(file, self._check) if confirmed >= size else ""
                    if _version_of(file) != version:
                        raise Error("file_changed", f"{local} has changed since its transfer began")
                    if sha256:
                        exchange.send({"type": "end", "sha256": sha256})
                        exchange.receive()
                        return TransferredFile(size, sha256)
                    sent = max(sent, confirmed)
                    end = min(size, confirmed + _PUT_WINDOW_BYTES)
                    while data := os.pread(file.fileno(), max(0, min(_CHUNK_BYTES, end - sent)), sent):
                        exchange.send({"type": "chunk", "bytes": len(data)}, data)
                        sent += len(data)
                    if sent < end:
                        raise Error("file_changed", f"{local} has shrunk since its transfer began")

            try:
                result: TransferredFile = self._resuming(lambda: request, attempt)
                return result
            except Error as error:
                if error.code == "file_changed":
                    self._discard_put(request)
                raise

    def _discard_put(self, request: _Fields) -> None:
        """The robot discards a put that ends with a wrong hash. If this fails, the next put reports the change."""
        deadline = time.monotonic() + _DISCARD_WAIT_S

        def check() -> None:
            if time.monotonic() > deadline:
                raise Error("interrupted", "the robot did not answer")

        with suppress(Error), closing(_Exchange(check)) as exchange:
            exchange.open(self._path, {**request, "robot": self._robot})
            exchange.receive()
            exchange.send({"type": "end", "sha256": "0" * 64})
            exchange.receive()

    def _resuming(self, request: Callable[[], _Fields], attempt: Callable[[_Exchange], object]) -> Any:
        while True:
            try:
                with closing(_Exchange(self._check)) as exchange:
                    exchange.open(self._path, {**request(), "robot": self._robot})
                    return attempt(exchange)
            except Error as error:
                if error.code != "interrupted":
                    raise
            self._closed.wait(2 * _POLL_S)

    def _check(self) -> None:
        if self.future.cancelled():
            raise CancelledError
        if self._closed.is_set():
            raise Error("closed", "this client was closed before the transfer had ended")


class _Transfers:
    """The transfers of one client."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._closed = threading.Event()
        self._room = threading.Semaphore(_MAX_TRANSFERS)

    def start(self, robot: str | None, work: Callable[[_Transfer], object]) -> Future[Any]:
        if self._closed.is_set():
            raise Error("closed", "this client has been closed")
        transfer = _Transfer(self._path, robot, self._closed)
        if self._room.acquire(blocking=False):
            threading.Thread(target=self._run, args=(transfer, work), name="emberlink transfer", daemon=True).start()
        else:
            transfer.future.set_exception(Error("buffer_full", f"{_MAX_TRANSFERS} transfers are under way"))
        return transfer.future

    def close(self) -> None:
        self._closed.set()

    def _run(self, transfer: _Transfer, work: Callable[[_Transfer], object]) -> None:
        # The future stays pending, so that it can be cancelled. It then takes no result.
        with suppress(InvalidStateError):
            try:
                result = work(transfer)
            except OSError as error:
                transfer.future.set_exception(Error(_DISK_CODES.get(error.errno or 0, "open_failed"), str(error)))
            except Exception as error:
                transfer.future.set_exception(error)
            else:
                transfer.future.set_result(result)
            finally:
                self._room.release()


# src/operator.py

_MAX_SEEN_IDS = 65_536


class Operator:
    """The client for a program at the operator's end. It connects to the socket of `emberlink recv`."""

    def __init__(self, path: str | os.PathLike[str], *, hang_timeout: float = 1.0) -> None:
        self._queue = _EventQueue()
        self._seen: OrderedDict[Hashable, None] = OrderedDict()
        self._topics = _Topics(lambda: self._connection)
        self._connection = _Connection(os.fspath(path), hang_timeout, self._receive, self._on_down)
        self._transfers = _Transfers(self._connection.path)
        atexit.register(self.close)

    def __enter__(self: _T) -> _T:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wait_connected(self, timeout: float | None = None) -> bool:
        """Waits up to `timeout` for `recv` to answer, and returns whether it did. The link may still be down."""
        return self._connection.wait(timeout)

    def events(self, *, timeout: float | None = None) -> Iterator[Event]:
        """Yields each alert once and the newest of every value, until closed. Raises TimeoutError after `timeout`."""
        while (event := self._queue.get(timeout)) is not None:
            if not event.expired:
                yield event

    def pictures(
        self,
        robot: str | None = None,
        stream: str | None = None,
        *,
        pixel_format: PixelFormat | None = None,
        timeout: float | None = None,
    ) -> Iterator[Picture]:
        """Yields the newest picture whenever the loop is ready and the picture has changed. Ends as `events` does."""
        fields = {"robot": robot, "stream": stream, "pixelFormat": pixel_format}
        call = _Call("picture", fields, {"picture": lambda picture: picture}, "resend")
        try:
            while True:
                future = self._connection.send(call)
                if not wait([future], timeout).done:
                    raise TimeoutError(f"no new picture came in {timeout} s")
                yield future.result()
                call = _Call("picture", fields, call.results, "resend", ref=call.ref)
        except Error as error:
            if error.code != "closed":
                raise
        finally:
            self._connection.forget(call)

    def publish(
        self,
        robot: str | None,
        topic: str,
        data: object,
        encoding: str | None = None,
        *,
        schema_name: str | None = None,
        schema_encoding: str | None = None,
        schema: str | None = None,
        metadata: Mapping[str, str] | None = None,
        made_at: float | None = None,
    ) -> None:
        """Sends a copy of these bytes in place of the topic's earlier value, while the other end subscribes."""
        description = _describe_topic(encoding, schema_name, schema_encoding, schema, metadata)
        self._topics.publish((robot, topic), data, description, made_at)

    def advertise(
        self,
        robot: str | None,
        topic: str,
        encoding: str,
        *,
        schema_name: str | None = None,
        schema_encoding: str | None = None,
        schema: str | None = None,
        metadata: Mapping[str, str] | None = None,
    ) -> None:
        """Lists a topic at the other end before its first value."""
        description = _describe_topic(encoding, schema_name, schema_encoding, schema, metadata)
        self._topics.advertise((robot, topic), description)

    def subscribe(self, robot: str | None, topic: str, *, max_hz: float | None = None) -> Subscription:
        """Subscribes to a topic of this robot, or with None of every robot."""
        return self._topics.subscribe((robot, topic), max_hz)

    def command(
        self,
        robot: str,
        name: str,
        data: Any = None,
        *,
        seen: Picture | None = None,
        budget_ms: int | None = None,
        made_at: float | None = None,
        held_ms: float | None = None,
    ) -> Future[Outcome]:
        """Sends a command in place of any earlier one of its name.

        `seen` is the picture that it was decided on. `held_ms` is how long its control has been held; with it, the
        robot refuses a press that has lasted through a halt.
        """
        made_at = _check_made_at(made_at)
        fields = {"robot": robot, "name": name, "data": data, "budgetMs": budget_ms, "heldMs": held_ms}
        if seen is not None:
            fields["pictureAgeMaxMs"] = min(max(0.0, seen.age_max_ms - (_now_ms() - made_at * 1000)), 2**32)
        return self._connection.send(_Call("command", fields, {"outcome": _read_outcome}, "fail", made_at))

    def stop(self, robot: str | None = None) -> Future[str]:
        """Latches a stop for this robot, or for all. The result is its id, and a `stop` event confirms it."""
        call = _Call("stop", {"robot": robot}, {"accepted": _read_field("id")}, "resend", key=(robot,))
        return self._connection.send(call)

    def release(self, robot: str, stop: str) -> Future[Outcome]:
        """Clears the stop that has this id."""
        fields = {"robot": robot, "stop": stop}
        return self._connection.send(_Call("release", fields, {"outcome": _read_outcome}, "fail", time.monotonic()))

    def acknowledge(self, robot: str, alert: str) -> Future[bool]:
        """Closes the alert with this id, so that no later `recv` restores it. The result is whether it was open."""
        fields = {"robot": robot, "id": alert}
        return self._connection.send(_Call("acknowledge", fields, {"applied": _read_field("wasOpen")}, "resend"))

    def answer(self, request: Event, data: Any = None) -> None:
        """Answers a `request` event. An answer that could no longer be in time is discarded."""
        self._connection.send(_Call("answer", {"robot": request.robot, "id": request["id"], "data": data}))

    def message(
        self, robot: str, tag: str, data: Any = None, *, priority: int | None = None, budget_ms: int | None = None
    ) -> Future[Outcome]:
        """Sends up to 256 KiB of JSON to a robot."""
        fields = {"robot": robot, "tag": tag, "data": data, "priority": priority, "budgetMs": budget_ms}
        # The robot keeps 256 unread messages and ends the oldest only when another comes, so more must be allowed here.
        call = _Call("message", fields, {"outcome": _read_outcome}, "fail", time.monotonic(), quota="downlink message")
        return self._connection.send(call)

    def set(self, robot: str, key: str, value: Any) -> Future[None]:
        """Changes one of a robot's `low_bandwidth.*` rules."""
        return self._connection.send(_Call("set", {"robot": robot, "key": key, "value": value}, {"applied": _ignore}))

    def set_stream(
        self, robot: str, name: str, *, weight: float | None = None, paused: bool | None = None
    ) -> Future[None]:
        """Changes a stream's weight, pauses it, or asks for it with `paused=False`."""
        fields = {"robot": robot, "name": name, "weight": weight, "paused": paused}
        return self._connection.send(_Call("stream", fields, {"applied": _ignore}))

    def list_files(self, robot: str | None = None, folder: str = "") -> Future[FileList]:
        """Lists the robot's shared folder, or a folder within it.

        Like each transfer, it waits through outages and restarts until its future is cancelled.
        """
        return self._transfers.start(robot, lambda transfer: transfer.list_files(folder))

    def get_file(
        self,
        robot: str | None,
        name: str,
        local: str | os.PathLike[str],
        *,
        on_progress: Callable[[Progress], object] | None = None,
    ) -> Future[TransferredFile]:
        """Copies a shared file to `local`. A file that is there is replaced only by a whole copy."""
        path = os.path.join(os.getcwd(), local)
        return self._transfers.start(robot, lambda transfer: transfer.get(name, path, on_progress))

    def put_file(
        self,
        robot: str | None,
        local: str | os.PathLike[str],
        name: str,
        *,
        replace: bool = False,
        on_progress: Callable[[Progress], object] | None = None,
    ) -> Future[TransferredFile]:
        """Copies `local` to the robot's inbox."""
        path = os.path.abspath(local)
        return self._transfers.start(robot, lambda transfer: transfer.put(path, name, replace, on_progress))

    def snapshot(
        self,
        robot: str | None = None,
        stream: str | None = None,
        *,
        on_progress: Callable[[Progress], object] | None = None,
    ) -> Future[Picture]:
        """Fetches a stream's newest frame, at full size and without loss. The stream may be paused."""
        return self._transfers.start(robot, lambda transfer: transfer.snapshot(stream, on_progress))

    def close(self, timeout: float = _CLOSE_TIMEOUT_S) -> None:
        """Waits up to `timeout` for what is unwritten to reach `recv`, and ends every loop."""
        atexit.unregister(self.close)
        self._queue.close(keep_unread=True)
        self._topics.close()
        self._transfers.close()
        self._connection.close(timeout)

    def _receive(self, event: Event, length: int) -> None:
        if isinstance(event, TopicValue):
            self._topics.receive(event)
            return
        # After a reconnection `recv` repeats all the events that it has kept.
        if event.type == "audit":
            event = Audit(event.fields)
        if event.type in ("alert", "message", "audit"):
            key = hash(repr(event.fields)) if event.type == "audit" else (event.robot, event["id"])
            if key in self._seen:
                return
            self._seen[key] = None
            if len(self._seen) > _MAX_SEEN_IDS:
                self._seen.popitem(last=False)
        replaces = event.type in ("status", "telemetry", "advertised")
        self._queue.put(event, length, (event.robot, event.name) if replaces else None)

    def _on_down(self, reason: str) -> None:
        # An unread status may say "up", which is no longer known.
        self._queue.discard("status", None)
        self._queue.put(Event({"type": "disconnected", "reason": reason}), 0, ())
        self._topics.restore(reason)


# src/callbacks.py

_MAX_COMMAND_NAMES = 256
# A failsafe waits this long for the running callback. A shorter wait makes callbacks overlap more often.
_CALLBACK_WAIT_S = 0.25


def _exempt_from(event: Event) -> tuple[str, ...]:
    return tuple(event.fields.get("except", ()))


class _CallbackRunner:
    """Runs a robot's callbacks in turn on one thread. While one blocks, a second thread runs the failsafes."""

    def __init__(
        self,
        on_command: Callable[[Command], object],
        on_failsafe: Callable[[Failsafe], object],
        on_event: Callable[[Event], object],
        send_halt: Callable[[str], Future[Any]],
    ) -> None:
        self._on_command, self._on_failsafe, self._on_event = on_command, on_failsafe, on_event
        self._send_halt = send_halt
        # The halts reported to `send`, by command name. Until a report is done, commands from before it may arrive.
        self._reports: dict[str, Future[Any]] = {}
        self._reports_lock = threading.Lock()
        self._queue = _EventQueue()
        self._unread_messages = 0
        # This lock guards the fields below. The callback thread holds it, except during `on_command` and `on_event`.
        self._lock = threading.Lock()
        self._blocked_at = math.inf
        self._finished = threading.Event()
        # By command name: when its deadman will trip, or why it has tripped.
        self._trips_at_ms: dict[str, float] = {}
        self._tripped: dict[str, str] = {}
        self._command_names: OrderedDict[str, None] = OrderedDict()
        # The failsafes that ran during the present callback, by command name.
        self._concurrent_failsafes: dict[str | None, Failsafe] = {}
        self._thread = threading.Thread(target=self._run, name="emberlink callbacks", daemon=True)
        self._watchdog = threading.Thread(target=self._run_watchdog, name="emberlink failsafes", daemon=True)

    def start(self) -> None:
        self._thread.start()
        self._watchdog.start()

    def receive(self, event: Event, length: int) -> None:
        if event.type == "failsafe":
            exempt = _exempt_from(event)
            self._queue.discard("command", event.name, exempt)
            # One that exempts some commands must not replace one that covers them.
            self._queue.put(event, length, (event.name, exempt))
            return
        if event.type == "stop":
            self.receive(Event({"type": "failsafe", "reason": "stop", "except": _exempt_from(event)}), 0)
        elif event.type == "command":
            with self._reports_lock:
                report = self._reports.get(event["name"])
                if report is None or report.done():
                    self._queue.put(event, length, (event.name,))
            return
        self._queue.put(event, length)

    def trip_all(self, reason: str) -> None:
        self.receive(Event({"type": "failsafe", "reason": reason}), 0)

    def close(self) -> None:
        """Starts the last failsafe, which no command follows."""
        self._unread_messages += self._queue.close(keep_unread=False)["message"]

    def join(self, timeout: float) -> None:
        if threading.current_thread() in (self._thread, self._watchdog):
            return
        if self._thread.is_alive():
            self._thread.join(timeout)
        if self._thread.is_alive() and not self._finished.is_set():
            _log.warning("a callback has not returned, so the last failsafe may not have run")
        if self._unread_messages:
            _log.warning("messages that never reached on_event, and are lost: %d", self._unread_messages)
            self._unread_messages = 0

    def _run(self) -> None:
        with self._lock:
            while True:
                self._trip_overdue()
                soonest_ms = min(self._trips_at_ms.values(), default=None)
                try:
                    event = self._queue.get(None if soonest_ms is None else (soonest_ms - _now_ms()) / 1000)
                except TimeoutError:
                    continue
                if event is None:
                    self._trip_last()
                    return
                if event.type == "failsafe":
                    self._trip(event.name, event["reason"], _exempt_from(event))
                elif event.type == "command":
                    self._run_command(Command(event.fields))
                elif not event.expired:
                    self._call_watched(self._on_event, event)

    def _run_watchdog(self) -> None:
        while not self._finished.wait(_POLL_S / 2):
            if time.monotonic() < self._blocked_at or not self._lock.acquire(blocking=False):
                continue
            try:
                self._trip_overdue()
                while failsafe := self._queue.get_failsafe():
                    self._trip(failsafe.name, failsafe["reason"], _exempt_from(failsafe))
                if self._queue.closed:
                    self._trip_last()
            finally:
                self._lock.release()

    def _call_watched(self, callback: Callable[[_T], object], argument: _T) -> bool:
        self._concurrent_failsafes.clear()
        self._blocked_at = time.monotonic() + _CALLBACK_WAIT_S
        self._lock.release()
        succeeded = _run_guarded(callback, argument)
        self._blocked_at = math.inf
        self._lock.acquire()
        return succeeded

    def _run_command(self, command: Command) -> None:
        if command.expired:
            # The expired command may have been the one that said to stop.
            if command.name in self._trips_at_ms:
                self._report_halt(command.name)
                self._trip(command.name, "refused")
            return
        self._command_names[command.name] = None
        self._command_names.move_to_end(command.name)
        # A name that is evicted is still covered by the failsafe that has no name.
        if len(self._command_names) > _MAX_COMMAND_NAMES:
            self._tripped.pop(self._command_names.popitem(last=False)[0], None)
        self._tripped.pop(command.name, None)
        self._trips_at_ms.pop(command.name, None)
        if "failsafeAtMs" in command:
            self._trips_at_ms[command.name] = command["failsafeAtMs"]
        succeeded = self._call_watched(self._on_command, command)
        # The command may have started a motor after these failsafes had stopped it, so they run again.
        for failsafe in self._concurrent_failsafes.values():
            _run_guarded(self._on_failsafe, failsafe)
        if not succeeded and not self._finished.is_set():
            self._trip(command.name, "error")

    def _trip_overdue(self) -> None:
        """Trips each deadman whose time has passed. `send` does so too, but cannot while it hangs."""
        for name in [name for name, at_ms in self._trips_at_ms.items() if at_ms <= _now_ms()]:
            self._report_halt(name)
            self._trip(name, "timeout")

    def _report_halt(self, name: str) -> None:
        """Reports a halt that `send` may not know of, so that a control which is still held moves nothing."""
        with self._reports_lock, suppress(Error):
            self._reports = {other: report for other, report in self._reports.items() if not report.done()}
            self._queue.discard("command", name)
            if name not in self._reports:
                self._reports[name] = self._send_halt(name)

    def _trip_last(self) -> None:
        if not self._finished.is_set():
            self._trip(None, "closed")
            self._finished.set()

    def _trip(self, name: str | None, reason: str, exempt: tuple[str, ...] = ()) -> None:
        if name is None:
            # Some programs act only on a failsafe that names their command.
            for each in self._command_names:
                if each not in exempt:
                    self._trip(each, reason)
            self._trips_at_ms = {each: at_ms for each, at_ms in self._trips_at_ms.items() if each in exempt}
            self._tripped = {each: why for each, why in self._tripped.items() if each in self._command_names}
        elif self._tripped.get(name) == reason:
            return
        else:
            self._trips_at_ms.pop(name, None)
            self._tripped[name] = reason
            if reason in ("error", "unresponsive"):
                self._report_halt(name)
        self._concurrent_failsafes[name] = Failsafe(name, reason, exempt)
        _run_guarded(self._on_failsafe, self._concurrent_failsafes[name])


# src/exit_hooks.py

# After a signal, what the last failsafe sent or printed has this long to be written. The program runs on meanwhile.
_FLUSH_TIMEOUT_S = 0.25


class _Robot(Protocol):
    """The parts of a `Robot` that the hooks use."""

    _callbacks: _CallbackRunner
    _connection: _Connection

    def close(self) -> None: ...


class _ExitHooks:
    """Runs each robot's failsafe when a signal or an uncaught exception ends the program, which `atexit` can miss.

    `signal.signal` works only on the main thread, and its handler waits for that thread, which may be stuck in a
    camera's driver or hold the lock that `on_failsafe` needs. So `faulthandler`, which any thread may set, writes to a
    socket from the C signal handler. A thread reads that socket, runs the failsafe, and raises the signal again.
    """

    SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)

    def __init__(self) -> None:
        self._installed = False
        self._forking = threading.local()
        # Unlike `signal.getsignal`, this also sees a handler that C code has set, as rclpy does.
        self._handler_of = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._robots: set[_Robot] = set()
        self._sockets: dict[signal.Signals, tuple[socket.socket, socket.socket]] = {}
        self._own_handlers: dict[signal.Signals, int] = {}

    def add(self, robot: _Robot) -> None:
        with self._lock:
            self._robots.add(robot)
            if not self._installed:
                self._install()
            if not self._sockets:
                self._sockets = {number: socket.socketpair() for number in self.SIGNALS}
                threading.Thread(target=self._run, name="emberlink signals", daemon=True).start()
            self._register_signals()
        # A child of `multiprocessing` ends without running `atexit`.
        if "multiprocessing.util" in sys.modules:
            sys.modules["multiprocessing.util"].Finalize(None, self._close_all, exitpriority=0)

    def remove(self, robot: _Robot) -> None:
        self._robots.discard(robot)

    def _install(self) -> None:
        self._installed = True
        main_hook, thread_hook = sys.excepthook, threading.excepthook

        def on_main_error(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
            # `atexit` would be too late: Python first waits for the other threads, and at a prompt it does not exit.
            for robot in self._robots.copy():
                if hasattr(sys, "ps1") or sys.flags.inspect:
                    robot._callbacks.trip_all("error")
                else:
                    robot._callbacks.close()
            main_hook(kind, error, traceback)

        def on_thread_error(details: threading.ExceptHookArgs) -> None:
            if details.exc_type is not SystemExit:
                for robot in self._robots.copy():
                    robot._callbacks.trip_all("error")
            thread_hook(details)

        sys.excepthook, threading.excepthook = on_main_error, on_thread_error
        atexit.register(self._at_exit)
        os.register_at_fork(
            before=self._block_signals, after_in_parent=self._unblock_signals, after_in_child=self._reset_in_child
        )

    def _register_signals(self) -> None:
        """Handles only signals that would end the process at once. A program's own handler wins, whenever it is set."""
        for number, (_, writer) in self._sockets.items():
            if self._robots and self._handler_of(number) == signal.SIG_DFL:
                writer.setblocking(False)
                faulthandler.unregister(number)
                faulthandler.register(number, writer.fileno(), all_threads=False)
                self._own_handlers[number] = self._handler_of(number)

    def _unregister(self, number: signal.Signals) -> None:
        if self._handler_of(number) == self._own_handlers.get(number):
            faulthandler.unregister(number)

    def _run(self) -> None:
        with selectors.DefaultSelector() as selector:
            for number, (reader, _) in self._sockets.items():
                selector.register(reader, selectors.EVENT_READ, number)
            while True:
                ready = selector.select(_POLL_S)
                with self._lock:
                    for key, _ in ready:
                        os.read(key.fd, 1 << 16)
                        # If a handler that was set later passed the signal on, that one decides whether to exit.
                        if self._handler_of(key.data) == self._own_handlers[key.data]:
                            self._terminate(key.data)
                    # The program may have had a handler for a while, and put the default back.
                    self._register_signals()

    def _terminate(self, number: signal.Signals) -> None:
        try:
            robots = self._robots.copy()
            for robot in robots:
                robot._callbacks.close()
            for robot in robots:
                robot._callbacks.join(_CLOSE_TIMEOUT_S)
                robot._connection.flush(_FLUSH_TIMEOUT_S)
            # What the failsafe printed would be lost in its buffer. A full pipe must not keep the process alive.
            flushing = threading.Thread(target=_run_guarded, args=(lambda out: out.flush(), sys.stdout), daemon=True)
            flushing.start()
            flushing.join(_FLUSH_TIMEOUT_S)
        finally:
            self._unregister(number)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
            signal.raise_signal(number)
            # The first process of a container is not ended by a signal that it has no handler for.
            os._exit(128 + number)

    def _close_all(self) -> None:
        for robot in self._robots.copy():
            robot.close()

    def _at_exit(self) -> None:
        self._close_all()
        # This waits if a signal is ending the process, so that the exit status is the signal's.
        with self._lock:
            for number in self.SIGNALS:
                self._unregister(number)

    def _block_signals(self) -> None:
        """Blocks signals during a fork. Until the child has closed the sockets, its signals would end the parent."""
        self._forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, self.SIGNALS)

    def _unblock_signals(self) -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, self._forking.mask)

    def _reset_in_child(self) -> None:
        for number in self.SIGNALS:
            self._unregister(number)
        for end in itertools.chain.from_iterable(self._sockets.values()):
            end.close()
        self._reset()
        self._unblock_signals()


_exit_hooks = _ExitHooks()


# src/robot.py

class Robot:
    """The client for a program on the robot. It connects to the socket of `emberlink send`.

    The three callbacks run one at a time on a thread of this client's, but a failsafe waits only 0.25 s for the one
    that is running, and then comes on another thread. `on_failsafe` is called whenever something must stop: for a
    deadman, a lost link or an operator's stop, when `send` is gone or has been silent for `hang_timeout`, on an
    uncaught exception, and when the client is closed or the program ends, by a signal too. `on_event` gets all else,
    such as `message`, `stop` and `release`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        on_command: Callable[[Command], object] = _ignore,
        on_failsafe: Callable[[Failsafe], object] = _ignore,
        on_event: Callable[[Event], object] = _ignore,
        hang_timeout: float = 1.0,
    ) -> None:
        for name, callback in (("on_command", on_command), ("on_failsafe", on_failsafe), ("on_event", on_event)):
            # Nothing would await a coroutine, so it would stop no motor.
            if not callable(callback) or inspect.iscoroutinefunction(callback):
                raise TypeError(f"{name} must be a plain function, and not async, but is {callback!r}")
        self._instance, self._alert_numbers = os.urandom(8).hex(), itertools.count()
        self._callbacks = _CallbackRunner(on_command, on_failsafe, on_event, self._send_halt)
        # A command or message that no callback would get must not be reported to the operator as delivered.
        listen = _Call("listen", {"commands": on_command is not _ignore, "messages": on_event is not _ignore})
        self._topics = _Topics(lambda: self._connection)
        self._connection = _Connection(os.fspath(path), hang_timeout, self._receive, self._on_down, listen.encode(0))
        _exit_hooks.add(self)
        self._callbacks.start()
        atexit.register(self.close)

    def __enter__(self: _T) -> _T:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wait_connected(self, timeout: float | None = None) -> bool:
        """Waits up to `timeout` for `send` to answer, and returns whether it did. The link may still be down."""
        return self._connection.wait(timeout)

    def offer_frame(
        self,
        frame: object,
        size: tuple[int, int] | None = None,
        pixel_format: InputFormat | ImageFormat | None = None,
        *,
        stride: int | None = None,
        telemetry_rows: int | None = None,
        stream: str | None = None,
        made_at: float | None = None,
        stamp: tuple[int, int] | None = None,
        frame_id: str | None = None,
        depth: bool | None = None,
    ) -> None:
        """Sends a copy of this frame in place of any earlier one of its stream.

        `send` still checks the earlier one for hot spots.

        An array's shape sets the size and format: (height, width) of uint8 or uint16 is gray, (height, width, 3) is
        RGB, and (height, width, 4) is RGBA. For OpenCV's frames, pass "bgr24". Flat bytes need `size` as
        (width, height), and are "gray" by default. `stride` is the length of a padded row in bytes.
        A Lepton's telemetry rows are cut off unless `telemetry_rows` is 0. With "jpeg" or "png", give the file's bytes.

        `stamp`, as (sec, nanosec), and `frame_id` come out with the picture. With `depth`, 16-bit values are
        millimetres, and 0 is no reading.
        """
        made_at = _check_made_at(made_at)
        shape, pixels = _copy_frame(frame, size, pixel_format, stride)
        fields = {**shape, "telemetryRows": telemetry_rows, "stream": stream, "depth": depth}
        fields.update(_header_fields(stamp, frame_id))
        if depth and shape["pixelFormat"] not in ("gray16le", "png"):
            raise ValueError(f"depth must be uint16 millimetres, but this frame is {shape['pixelFormat']}")
        call = _Call("frame", fields, {"taken": _ignore}, "wait", made_at, key=(stream,), pixels=pixels)
        self._connection.send(call)

    def alert(self, name: str, data: Any = None, *, made_at: float | None = None) -> Future[str]:
        """Raises an alert, and keeps it through restarts of `send` until it is delivered. The result is its id."""
        # A restarted `send` may have stored the alert that this client resends. The id makes it arrive only once.
        fields = {"name": name, "data": data, "id": f"{self._instance}-{next(self._alert_numbers)}"}
        call = _Call("alert", fields, {"delivered": _read_field("id")}, "resend", _check_made_at(made_at))
        return self._connection.send(call)

    def telemetry(self, name: str, value: Any, *, made_at: float | None = None) -> None:
        """Sends this value in place of any earlier one of its name."""
        call = _Call("telemetry", {"name": name, "value": value}, {}, "wait", _check_made_at(made_at), key=name)
        self._connection.send(call)

    def refuse(self, command: Command | str, reason: str) -> None:
        """Tells the operator why a command, or the last of this name, was not carried out. 200 bytes are shown."""
        name, command_id = (command, None) if isinstance(command, str) else (command.name, command.fields.get("id"))
        self._connection.send(_Call("refuse", {"name": name, "id": command_id, "reason": str(reason)}, key=name))

    def publish(
        self,
        topic: str,
        data: object,
        encoding: str | None = None,
        *,
        schema_name: str | None = None,
        schema_encoding: str | None = None,
        schema: str | None = None,
        metadata: Mapping[str, str] | None = None,
        made_at: float | None = None,
    ) -> None:
        """Sends a copy of these bytes in place of the topic's earlier value, while the other end subscribes."""
        description = _describe_topic(encoding, schema_name, schema_encoding, schema, metadata)
        self._topics.publish((None, topic), data, description, made_at)

    def advertise(
        self,
        topic: str,
        encoding: str,
        *,
        schema_name: str | None = None,
        schema_encoding: str | None = None,
        schema: str | None = None,
        metadata: Mapping[str, str] | None = None,
    ) -> None:
        """Lists a topic at the other end before its first value."""
        self._topics.advertise((None, topic), _describe_topic(encoding, schema_name, schema_encoding, schema, metadata))

    def subscribe(self, topic: str, *, max_hz: float | None = None) -> Subscription:
        """Subscribes to a topic of the operator's."""
        return self._topics.subscribe((None, topic), max_hz)

    def request(
        self, name: str, data: Any = None, *, budget_ms: int | None = None, made_at: float | None = None
    ) -> Future[Any]:
        """Sends a request to the operator. The result is the answer's data, or the exception `Missed`."""
        made_at = _check_made_at(made_at)
        fields = {"id": uuid.uuid4().hex[-16:], "name": name, "data": data, "budgetMs": budget_ms}
        deadline = math.inf if budget_ms is None else made_at + budget_ms / 1000
        results = {"answer": _read_field("data"), "miss": _ignore}
        return self._connection.send(_Call("request", fields, results, "fail", made_at, deadline))

    def message(
        self, tag: str, data: Any = None, *, priority: int | None = None, budget_ms: int | None = None
    ) -> Future[Outcome]:
        """Sends up to 256 KiB of JSON to the operator."""
        fields = {"tag": tag, "data": data, "priority": priority, "budgetMs": budget_ms}
        return self._connection.send(_Call("message", fields, {"outcome": _read_outcome}, "wait", time.monotonic()))

    def set(self, key: str, value: Any) -> Future[None]:
        """Changes one of the rules of `send`, until that is reloaded or restarted."""
        return self._connection.send(_Call("set", {"key": key, "value": value}, {"applied": _ignore}))

    def set_stream(self, name: str, *, weight: float | None = None, paused: bool | None = None) -> Future[None]:
        """Changes a stream's weight, or pauses or starts it."""
        fields = {"name": name, "weight": weight, "paused": paused}
        return self._connection.send(_Call("stream", fields, {"applied": _ignore}))

    def status(self) -> Future[Event]:
        """Asks `send` for the state of the link. The result has each field of the status, such as "closeReason"."""
        return self._connection.send(_Call("status", {}, {"status": lambda status: status}))

    def close(self, timeout: float = _CLOSE_TIMEOUT_S) -> None:
        """Runs a last failsafe, and waits up to `timeout` for what is unwritten to reach `send`."""
        atexit.unregister(self.close)
        self._callbacks.close()
        self._callbacks.join(timeout)
        self._topics.close()
        self._connection.close(timeout)
        _exit_hooks.remove(self)

    def _receive(self, event: Event, length: int) -> None:
        if isinstance(event, TopicValue):
            self._topics.receive(event)
        else:
            self._callbacks.receive(event, length)

    def _on_down(self, reason: str) -> None:
        self._callbacks.trip_all(reason)
        self._topics.restore(reason)

    def _send_halt(self, name: str) -> Future[Any]:
        self._connection.send(_Call("failsafe", {"name": name}, {}, "wait"))
        # That line has no reply. The reply to this one marks the commands that were passed on after it.
        return self._connection.send(_Call("status", {}, {"status": _ignore}, "wait"))


# src/__init__.py

__all__ = [
    "Command", "Error", "Event", "Failsafe", "ImageFormat", "InputFormat", "Missed", "Operator", "Outcome", "Picture",
    "Audit", "PixelFormat", "Robot", "Subscription", "TopicValue",
    "FileEntry", "FileList", "Progress", "TransferredFile",
]
__version__ = "0.1.0"
