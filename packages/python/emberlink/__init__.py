"""Emberlink for Python programs: `Robot` talks to `emberlink send --socket`, and `Operator` to `emberlink recv`.

No call waits for the link or for that process. Each client connects and reconnects by itself, and may be used from any
thread. A time is a value of `time.monotonic()`, a `timeout` is in seconds, and a name that ends in `_ms` says so.
"""

from __future__ import annotations

import array
import atexit
import ctypes
import dataclasses
import datetime
import decimal
import enum
import faulthandler
import inspect
import itertools
import json
import logging
import math
import os
import re
import selectors
import signal
import socket
import sys
import threading
import time
import uuid
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Set, ValuesView
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, Literal, TypeVar

__all__ = [
    "Command", "Error", "Event", "Failsafe", "InputFormat", "Missed", "Operator", "Outcome", "Picture", "PixelFormat",
    "Robot",
]
__version__ = "0.1.0"

PixelFormat = Literal["gray", "gray16le", "rgb24", "yuv420p"]
InputFormat = Literal[PixelFormat, "bgr24", "rgba", "bgra", "yuyv422", "nv12"]

_Fields = dict[str, Any]
_T = TypeVar("_T")

_log = logging.getLogger("emberlink")

# Between pings, and between attempts to connect. Shorter notices a hang sooner, and wakes both processes more often.
_TICK_S = 0.1
_REPEAT_WARNING_S = 10.0
_MAX_LINE_BYTES = 1 << 20
# Leaves room in a line for its time.
_MAX_CONTENT_BYTES = _MAX_LINE_BYTES - 100
# Of a value that has to be converted part by part, which must fit within Python's limit on recursion.
_MAX_DEPTH = 200
# Of the lines that are written at once, and that a stop may have to wait behind.
_BATCH_BYTES = 1 << 16
_MAX_PATH_BYTES = 103
# A program that has put SIGPIPE back to its default would die, with no failsafe, of writing to a dead process.
_NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)
_MAX_FRAME_SIZE = (1920, 1080)
# In the first plane.
_PIXEL_BYTES = {
    "gray": 1, "gray16le": 2, "rgb24": 3, "bgr24": 3, "rgba": 4, "bgra": 4, "yuv420p": 1, "nv12": 1, "yuyv422": 2,
}
_FORMAT_BY_CHANNELS: dict[tuple[int, ...], InputFormat] = {(3,): "rgb24", (4,): "rgba"}
# Of calls that have yet to end. These are the limits of the other process, which would refuse any more.
_MAX_CALLS = {"alert": 256, "message": 256, "request": 256, "telemetry": 256}
_MAX_OTHER_CALLS = 4096
_MAX_STREAMS = 8
# Of the skipped frames of one stream. Past either, neighbours are merged, which loses no peak but blurs its time.
_MAX_SKIPPED_FRAMES = 256
_MAX_SKIPPED_BYTES = 16 << 20
# Of the skipped frames that are written at once, and that a new frame may have to wait behind. One always is.
_SKIPPED_BATCH_BYTES = 1 << 17
# Past this many, those within this time of each other are merged too, so that a fire never waits behind many.
_FEW_SKIPPED_FRAMES = 8
_SAME_MOMENT_S = 0.05
_MAX_COMMAND_NAMES = 256
# A failsafe waits this long for the callback that is running. Shorter runs more callbacks side by side.
_BLOCKED_S = 0.25
_CLOSE_S = 2.0
# For what the last failsafe has raised to be written, before a signal ends the process. The program runs on meanwhile.
_LAST_WRITE_S = 0.25
# For each type of event, so that a flood of one costs the others nothing.
_MAX_UNREAD_BYTES = 8 << 20
_REMEMBERED_IDS = 65_536
_TIME_FIELDS = ("monotonicMs", "expiresAtMs", "failsafeAtMs", "atMs")
# A key that may have been a number, a bool or None, and so may now be the same as another.
_CONVERTED_KEY = re.compile(r'"(?:-?\d[\d.e+-]*|true|false|null)":')
# Any other field that is None is left out.
_NULLABLE = ("data", "value")
_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], "\ufffd")


class Error(Exception):
    """A call did not succeed. `code` is that of the socket's error line, or `disconnected`, `missed` or `closed`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[1])


class Missed(Error):
    """A request got no answer within its budget."""


@dataclass(frozen=True)
class Failsafe:
    """Stop whatever the command `name` drives, or everything if that is None."""

    name: str | None
    reason: str


@dataclass(frozen=True)
class Outcome:
    """What became of a command, a release or a message, and the `reason` if it was refused."""

    outcome: str
    reason: str | None = None


def _now_ms() -> float:
    return time.monotonic() * 1000


@dataclass(frozen=True)
class Event:
    """One line from the socket. `event["field"]` gives any field, as it stood when the line was written."""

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
        """Its name, or a message's tag."""
        return self.fields.get("name") or self.fields.get("tag")

    @property
    def data(self) -> Any:
        """Its data, or the value of telemetry."""
        return self.fields.get("data", self.fields.get("value"))

    @property
    def age_ms(self) -> float:
        """The best estimate of its age now, or in a status of the picture's. Infinite if there is none."""
        return self._age("ageMs", "pictureAgeMs")

    @property
    def age_max_ms(self) -> float:
        """The same, but never below the truth. Use this one to decide what is stale."""
        return self._age("ageMaxMs", "pictureAgeMaxMs")

    @property
    def expired(self) -> bool:
        """It is a command, a message or a request whose time has run out."""
        if "remainingMs" in self:
            return bool(_now_ms() > self["monotonicMs"] + self["remainingMs"])
        return bool(_now_ms() > self.fields.get("expiresAtMs", math.inf))

    def _age(self, own: str, pictures: str) -> float:
        age = self.fields.get(own, self.fields.get(pictures))
        return math.inf if age is None else float(age + _now_ms() - self["monotonicMs"])


class Command(Event):
    """An operator's command, which was within its budget when it was handed over."""

    @property
    def name(self) -> str:
        return str(self["name"])


@dataclass(frozen=True)
class Picture(Event):
    """A stream's whole picture. Its ages are those of its oldest part, and `numpy.asarray(picture)` gives its rows."""

    pixels: bytes = field(repr=False)

    @property
    def robot(self) -> str:
        return str(self["robot"])

    @property
    def stream(self) -> str:
        return str(self["stream"])

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self["width"], self["height"]

    @property
    def pixel_format(self) -> PixelFormat:
        pixel_format: PixelFormat = self["pixelFormat"]
        return pixel_format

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


def _frame_bytes(size: tuple[int, int], pixel_format: InputFormat, stride: int) -> int:
    width, height = size
    chroma_strides = {"yuv420p": 2 * ((stride + 1) // 2), "nv12": max(stride, width + width % 2)}
    return stride * height + chroma_strides.get(pixel_format, 0) * ((height + 1) // 2)


def _frame_size(shape: tuple[int, ...], size: tuple[int, int] | None, planar: bool, padded: bool) -> tuple[int, int]:
    """Gives the width and height that the caller states, or else those of an array."""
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
    # OpenCV gives a camera's size as floats.
    if width % 1 or height % 1:
        raise ValueError(f"size must be whole numbers, not {size}")
    return int(width), int(height)


def _read_frame(
    frame: Any, size: tuple[int, int] | None, pixel_format: InputFormat | None, stride: int | None
) -> tuple[_Fields, bytes]:
    """Gives the description of a frame, and a copy of its pixels."""
    try:
        view = memoryview(frame)
    except TypeError:
        raise TypeError(f"a frame must be bytes or have a buffer, as an array has, not {type(frame)}") from None
    if view.format.lstrip("@=<>!") not in ("B", "c", "H"):
        raise ValueError(f"a frame's samples must be uint8 or uint16, not of the struct format {view.format!r}")
    shape, wide = tuple(view.shape or ()), view.itemsize == 2
    pixel_format = pixel_format or ("gray16le" if wide else _FORMAT_BY_CHANNELS.get(shape[2:], "gray"))
    if pixel_format not in _PIXEL_BYTES:
        raise ValueError(f"pixel_format must be one of {', '.join(_PIXEL_BYTES)}, not {pixel_format!r}")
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


class _NoJsonForm(TypeError):
    """Says what a value is, as in "a function", and what to give in its place."""

    def __init__(self, what: str, remedy: str) -> None:
        super().__init__(what, remedy)
        self.what, self.remedy = what, remedy


def _json_form(value: Any) -> Any:
    """Converts the outermost level of a value whose type JSON lacks."""
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if isinstance(value, (bytes, bytearray)):
        raise _NoJsonForm("raw bytes", "use base64.b64encode(value).decode(), or list(value)")
    if isinstance(value, datetime.timedelta) or kind == "m":
        raise _NoJsonForm("a duration", "give a number, such as its seconds")
    if kind == "M":
        # NumPy would give a count of nanoseconds.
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
    if isinstance(value, (uuid.UUID, os.PathLike)):
        return str(value) if isinstance(value, uuid.UUID) else os.fsdecode(value)
    if isinstance(value, BaseException):
        return {"name": type(value).__name__, "message": str(value)}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (Set, ValuesView, deque, range)):
        return list(value)
    raise _NoJsonForm(f"an instance of {type(value).__name__}", "use a number, a string, a list or a dict")


def _to_plain(value: Any, path: str, ancestors: list[int], on_fault: Callable[[str, _NoJsonForm], Any]) -> Any:
    """Gives a copy in JSON's own types, with None for inf and NaN. `on_fault` raises, or gives a part's stand-in."""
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
            raise _NoJsonForm("a circular reference", "leave it out, or give an id in its place")
        if len(ancestors) >= _MAX_DEPTH:
            raise _NoJsonForm(f"nested past the limit of {_MAX_DEPTH} levels", "flatten it")
        if isinstance(value, dict):
            form: Any = {_json_key(key): part for key, part in value.items()}
            if len(form) < len(value):
                raise _NoJsonForm("a dict in which two keys have the same text", "give its items as a list")
        else:
            form = list(value) if isinstance(value, (list, tuple)) else _json_form(value)
    except _NoJsonForm as fault:
        return on_fault(path, fault)
    except Exception as error:
        return on_fault(path, _NoJsonForm("a value that cannot be read", str(error)))
    within = [*ancestors, id(value)]
    if isinstance(value, dict):
        return {key: _to_plain(part, f"{path}.{key}", within, on_fault) for key, part in form.items()}
    if isinstance(value, (list, tuple)):
        return [_to_plain(part, f"{path}[{index}]", within, on_fault) for index, part in enumerate(form)]
    return _to_plain(form, path, within, on_fault)


def _json_key(key: Any) -> str:
    """JSON's keys are text. Any other is written as its value would be, so `(3, 4)` becomes "[3,4]"."""
    try:
        form = key if key is None or isinstance(key, (str, int, float, tuple)) else _json_form(key)
        return form if isinstance(form, str) else json.dumps(form, separators=(",", ":"), default=_json_form)
    except _NoJsonForm:
        return repr(key)


def _dumps(value: Any) -> str:
    return json.dumps(value, allow_nan=False, separators=(",", ":"), default=_json_form)


def _to_json(line: _Fields) -> str:
    """Raises, naming the field, for what JSON cannot hold. An alert goes without that field instead."""
    with suppress(Exception):
        text = _dumps(line)
        fits = line["type"] != "alert" or len(text) <= _MAX_CONTENT_BYTES
        if fits and not _CONVERTED_KEY.search(text):
            return text
    left_out: list[str] = []

    def on_fault(path: str, fault: _NoJsonForm) -> str:
        if line["type"] != "alert":
            raise TypeError(f"{path[:80]} cannot be sent as JSON: it is {fault.what}; {fault.remedy}") from None
        left_out.append(f"{path[:80]}, which is {fault.what}; {fault.remedy}")
        return f"[left out: {fault.what}]"

    # In a setting or a budget, null would stand for the default.
    content = () if line["type"] == "set" else _NULLABLE
    plain = dict(line)
    for name, value in line.items():
        plain[name] = _to_plain(value, name, [], on_fault)
        if name not in content and plain[name] is None and value is not None:
            raise ValueError(f"{name} must be a finite number, not {value}")
    if line["type"] == "alert":
        plain["data"] = _cut_to_fit(plain["data"], left_out)
    if left_out:
        message = f"alert {plain.get('name')} goes without {left_out[0]} ({len(left_out)} left out in all)"
        _log.warning("%s", message.translate(_CONTROLS))
    return _dumps(plain)


def _cut_to_fit(data: Any, left_out: list[str]) -> Any:
    """Keeps an alert's line within its limit. `send` cuts it further, to what the link carries."""

    def cut(part: Any, path: str, most_bytes: int) -> Any:
        length = len(_dumps(part))
        if length <= most_bytes:
            return part
        if isinstance(part, dict):
            share = max(64, most_bytes // len(part) // 2)
            smaller = {key: cut(each, f"{path}.{key}", share) for key, each in part.items()}
            if len(_dumps(smaller)) <= most_bytes:
                return smaller
        left_out.append(f"{path[:80]}, which is {length} bytes; send that in messages")
        return f"[left out: {length} bytes]"

    return cut(data, "data", _MAX_CONTENT_BYTES // 2)


def _made(made_at: float | None) -> float:
    now = time.monotonic()
    if made_at is not None and not made_at <= now:
        raise ValueError(f"made_at must be a past value of time.monotonic(), which reads {now:.3f}, not {made_at}")
    return now if made_at is None else made_at


@dataclass(eq=False)
class _Call:
    """A line for the socket, from when it is made until its last reply."""

    type: str
    fields: _Fields
    # Gives the future's result, by the type of the reply that ends the call. Empty if only a refusal is answered.
    ends: dict[str, Callable[[Event], Any]] = field(default_factory=dict)
    # While the other process is away: fail at once, wait for it, or also be written again if it died holding this.
    patience: Literal["fail", "wait", "repeat"] = "fail"
    made_at: float | None = None
    deadline: float = math.inf
    # A newer call of this type and key takes the place of one that is still unwritten.
    key: Hashable = None
    pixels: bytes = b""
    ref: int = field(default_factory=itertools.count().__next__)
    # The other process's name for it, once that has accepted it.
    id: str | None = None
    written: bool = False
    # The limit that it counts against, if that is not its type's.
    quota: str = ""

    def __post_init__(self) -> None:
        self.quota = self.quota or self.type
        given = {name: value for name, value in self.fields.items() if value is not None or name in _NULLABLE}
        line = {"type": self.type, "ref": self.ref, **given}
        self.text = _to_json(line)
        if len(self.text) > _MAX_CONTENT_BYTES:
            raise ValueError(f"this {self.type} is {len(self.text)} bytes of JSON, past a line's limit of 1 MiB")
        self.future: Future[Any] = Future()
        # What has been handed over cannot be called back.
        self.future.set_running_or_notify_cancel()

    def line(self, offset_ms: float) -> bytes:
        if self.made_at is None:
            return f"{self.text}\n".encode()
        return f'{self.text[:-1]},"madeAtMs":{max(0.0, self.made_at * 1000 + offset_ms):.3f}}}\n'.encode()

    def fail(self, code: str, message: str) -> None:
        missed = self.type == "request" and code in ("missed", "disconnected", "closed")
        self.future.set_exception(Missed("missed", message) if missed else Error(code, message))

    def end(self, reply: Event) -> None:
        if reply.type == "error":
            self.fail(reply["code"], reply["message"])
        elif reply.type == "miss" or time.monotonic() > self.deadline:
            self.fail("missed", "no answer came within the budget")
        elif "warning" in reply:
            _log.warning("%s", reply["warning"])
            self.fail("unknown_robot", reply["warning"])
        else:
            self.future.set_result(self.ends[reply.type](reply))


def _fail_each(calls: list[_Call], code: str, message: str) -> None:
    """For the socket's thread, which must outlive whatever a future's done-callback does."""
    for call in calls:
        _call_back(lambda future: call.fail(code, message), call.future)


def _pixelwise_max(first: bytes, second: bytes, sample_bytes: int) -> bytes:
    """The greater of each pair of little-endian samples."""
    numpy = sys.modules.get("numpy")
    if numpy is not None and hasattr(numpy, "frombuffer"):
        kind = f"<u{sample_bytes}"
        return bytes(numpy.maximum(numpy.frombuffer(first, kind), numpy.frombuffer(second, kind)).astype(kind).data)
    # A loop over the samples would hold up the camera, so all are compared at once, as lanes of one integer.
    a, b = int.from_bytes(first, "little"), int.from_bytes(second, "little")
    top = int.from_bytes((bytes(sample_bytes - 1) + b"\x80") * (len(first) // sample_bytes), "little")
    differ = a ^ b
    # A lane's top bit survives this subtraction where the rest of a is at least the rest of b.
    rest_wins = (a | top) - ((b | top) ^ top)
    a_wins = (rest_wins ^ ((rest_wins ^ a) & differ)) & top
    lanes = (a_wins << 1) - (a_wins >> (8 * sample_bytes - 1))
    return (b ^ (differ & lanes)).to_bytes(len(first), "little")


@dataclass(frozen=True)
class _Skipped:
    """A frame that will not be shown, or the hottest pixels of all those from `first_at` to `last_at`."""

    first_at: float
    last_at: float
    pixels: bytes


class _SkippedFrames:
    """The frames that newer ones have replaced, kept until `send` has checked them for hot spots."""

    def __init__(self) -> None:
        # By the fields of their line, since only frames of one stream and shape can be merged. Oldest first.
        self._queues: OrderedDict[tuple[tuple[str, Any], ...], list[_Skipped]] = OrderedDict()
        self._unwanted: set[tuple[str | None, str]] = set()
        self.dropped = 0

    def __len__(self) -> int:
        return sum(map(len, self._queues.values()))

    def add(self, frame: _Call) -> None:
        pixel_format = frame.fields["pixelFormat"]
        if pixel_format not in ("gray", "gray16le") or (frame.fields["stream"], pixel_format) in self._unwanted:
            return
        queue = self._queues.setdefault(tuple({**frame.fields, "skipped": True}.items()), [])
        made_at = frame.made_at or 0.0
        queue.append(_Skipped(made_at, made_at, frame.pixels))
        queue.sort(key=lambda skipped: skipped.first_at)
        sample_bytes = 2 if pixel_format == "gray16le" else 1
        if len(queue) > _FEW_SKIPPED_FRAMES and queue[-1].last_at - queue[-2].first_at < _SAME_MOMENT_S:
            self._merge(queue, len(queue) - 2, sample_bytes)
        elif len(queue) > min(_MAX_SKIPPED_FRAMES, _MAX_SKIPPED_BYTES // len(frame.pixels)):
            self._merge(queue, self._closest_pair(queue), sample_bytes)
        if len(self._queues) > _MAX_STREAMS:
            self.dropped += len(self._queues.popitem(last=False)[1])

    def take(self) -> list[_Call]:
        """Gives the oldest few of one stream, and of another the next time."""
        if not self._queues:
            return []
        fields, queue = self._queues.popitem(last=False)
        count = max(1, _SKIPPED_BATCH_BYTES // len(queue[0].pixels))
        if queue[count:]:
            self._queues[fields] = queue[count:]
        ends: dict[str, Callable[[Event], Any]] = {"taken": _nothing}
        return [_Call("frame", dict(fields), ends, "wait", old.first_at, pixels=old.pixels) for old in queue[:count]]

    def stop_keeping(self, frame: _Call) -> None:
        """`send` checks no frame of this one's stream and format."""
        unwanted = {name: frame.fields[name] for name in ("stream", "pixelFormat")}
        self._unwanted.add((unwanted["stream"], unwanted["pixelFormat"]))
        for fields in [fields for fields in self._queues if unwanted.items() <= set(fields)]:
            del self._queues[fields]

    def keep_all(self) -> None:
        """The next `send` may have other settings."""
        self._unwanted.clear()

    @staticmethod
    def _closest_pair(queue: list[_Skipped]) -> int:
        """Where a merge would overstate an age by the smallest share."""
        now = time.monotonic()

        def age_error(i: int) -> float:
            return (queue[i + 1].last_at - queue[i].first_at) / (1 + now - queue[i + 1].last_at)

        return min(range(len(queue) - 1), key=age_error)

    @staticmethod
    def _merge(queue: list[_Skipped], i: int, sample_bytes: int) -> None:
        """The result has the earlier time, so no age is understated."""
        earlier, later = queue[i:i + 2]
        pixels = _pixelwise_max(earlier.pixels, later.pixels, sample_bytes)
        queue[i:i + 2] = [_Skipped(earlier.first_at, max(earlier.last_at, later.last_at), pixels)]


class _Calls:
    """The calls that have yet to end. Whoever takes one out of here settles its future, with no lock held."""

    def __init__(self) -> None:
        self._unwritten: OrderedDict[Hashable, _Call] = OrderedDict()
        self._frames: OrderedDict[Hashable, _Call] = OrderedDict()
        self._written: dict[int, _Call] = {}
        self._counts: Counter[str] = Counter()
        self._frames_in_socket = 0
        self.skipped = _SkippedFrames()
        # `send` is about to exit and refuses frames, so they wait for the next.
        self._frames_refused = False

    def __iter__(self) -> Iterator[_Call]:
        return itertools.chain(self._written.values(), self._unwritten.values(), self._frames.values())

    @property
    def all_written(self) -> bool:
        return not (self._unwritten or (not self._frames_refused and (self._frames or self.skipped)))

    @property
    def any_deadline(self) -> bool:
        return self._counts["request"] > 0

    def add(self, call: _Call) -> _Call | None:
        """Gives the call that stands for this one, or None if there are too many."""
        queue, key = self._place(call)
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

    def take(self, only_stops: bool) -> list[_Call]:
        """Gives what to write next. Frames go last, and wait for the last ones: a socket could hide seconds of them."""
        calls, length = [], 0
        for call in self._unwritten.values():
            if length >= _BATCH_BYTES or (only_stops and call.type != "stop"):
                break
            calls.append(call)
            length += len(call.text)
        frames_may_go = not (only_stops or self._frames_in_socket or self._frames_refused)
        if frames_may_go:
            calls += itertools.islice(self._frames.values(), 1)
        for call in calls:
            queue, key = self._place(call)
            del queue[key]
        # Behind the newest, so that they do not make the picture older.
        skipped = self.skipped.take() if frames_may_go else []
        self._counts["frame"] += len(skipped)
        for call in calls + skipped:
            call.written = True
            self._frames_in_socket += call.type == "frame"
            if call.ends:
                self._written[call.ref] = call
            else:
                self._counts[call.quota] -= 1
        return calls + skipped

    def note_reply(self, call: _Call, reply: _Fields) -> None:
        """Takes what a reply says of the calls that are to come."""
        if reply["type"] == "held":
            # It has crossed, and `send` bounds those that wait for a reader. They must not keep new ones out.
            self._counts[call.quota] -= 1
            call.quota = "held"
            self._counts[call.quota] += 1
        elif call.type == "frame" and reply.get("inspected") is False:
            self.skipped.stop_keeping(call)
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
            queue, key = self._place(call)
            del queue[key]
        self._counts[call.quota] -= 1

    def remove_all(self, condition: Callable[[_Call], bool]) -> list[_Call]:
        calls = [call for call in self if condition(call)]
        for call in calls:
            self.remove(call)
        return calls

    def rewind(self) -> list[_Call]:
        """The socket has gone. Puts back what is to be written again, and gives the rest of what was written."""
        lost = self.remove_all(lambda call: call.ref in self._written and call.patience != "repeat")
        self._frames_refused = False
        self.skipped.keep_all()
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

    def _place(self, call: _Call) -> tuple[OrderedDict[Hashable, _Call], Hashable]:
        queue = self._frames if call.type == "frame" else self._unwritten
        return queue, call.ref if call.key is None else (call.type, call.key)


class _LineReader:
    """Splits what a socket gives into lines, each with its length, and a picture's with the pixels that follow it."""

    def __init__(self) -> None:
        self._unread = bytearray()
        self._picture: _Fields | None = None

    def push(self, chunk: bytes) -> Iterator[tuple[Event, int]]:
        self._unread += chunk
        while True:
            end = self._picture["bytes"] if self._picture else self._unread.find(b"\n") + 1
            if not 0 < end <= len(self._unread):
                return
            taken = bytes(self._unread[:end])
            del self._unread[:end]
            if self._picture:
                picture, self._picture = Picture(self._picture, taken), None
                yield picture, end
                continue
            fields = json.loads(taken)
            if fields["type"] == "picture":
                self._picture = fields
            else:
                yield Event(fields), end


class _Connection:
    """The thread that keeps a socket: it writes calls, reads replies, and pings to know that the other process runs."""

    def __init__(
        self,
        path: str,
        timeout: float,
        inbox: Callable[[Event, int], None],
        lost: Callable[[str], None],
        first_line: bytes = b"",
    ) -> None:
        if not timeout >= 3 * _TICK_S:
            raise ValueError(f"hang_timeout must be at least {3 * _TICK_S:.1f} seconds, not {timeout}")
        # The program may change its folder before the next connection. A socket's path cannot be long, though.
        whole = os.path.abspath(path)
        self._path = whole if len(os.fsencode(whole)) <= _MAX_PATH_BYTES else path
        self._timeout, self._on_event, self._on_lost = timeout, inbox, lost
        self._first_line = first_line
        self._changed = threading.Condition()
        self._state: Literal["starting", "up", "unresponsive", "disconnected", "closed"] = "starting"
        self._calls = _Calls()
        self._output: deque[memoryview] = deque()
        # The other process's monotonic clock less ours. On Linux both read CLOCK_MONOTONIC, and this stays 0.
        self._offset_ms = 0.0
        self._warned_at: dict[Hashable, float] = {}
        self._bell, self._ear = socket.socketpair()
        self._bell.setblocking(False)
        self._thread = threading.Thread(target=self._run, name="emberlink socket", daemon=True)
        self._thread.start()

    def wait(self, timeout: float | None) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._state in ("up", "closed"), timeout)
            return self._state == "up"

    def send(self, call: _Call) -> Future[Any]:
        with self._changed:
            if self._state == "closed":
                raise Error("closed", "this client has been closed")
            away = call.patience == "fail" and self._state not in ("starting", "up")
            held = None if away else self._calls.add(call)
            dropped, self._calls.skipped.dropped = self._calls.skipped.dropped, 0
        if dropped:
            message = f"frames of over {_MAX_STREAMS} streams or sizes wait, so some will not be checked for hot spots"
            self._warn("buffer_full", "skipped", message)
        if away:
            call.fail("disconnected", f"nothing answers at {self._path}")
        elif not held:
            message = f"too many {call.type} calls are pending, and this one was not accepted"
            self._warn("buffer_full", call.type, message)
            call.fail("too_many_alerts" if call.type == "alert" else "buffer_full", message)
        self._wake()
        return (held or call).future

    def forget(self, call: _Call) -> None:
        with self._changed:
            self._calls.remove_all(lambda other: other is call)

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
            self._calls.skipped = _SkippedFrames()
        self._wake()
        for kind in ("frame", "alert", "message", "stop"):
            if unwritten[kind]:
                _log.warning("%ss that never reached %s, and are lost: %d", kind, self._path, unwritten[kind])
        for call in left:
            call.fail("closed", "this client was closed before the result was known")
        if threading.current_thread() is not self._thread:
            self._thread.join(timeout)

    def _wake(self) -> None:
        # A full bell has been rung already, and a closed one has nobody to wake.
        with suppress(OSError):
            self._bell.send(b"\0", _NO_SIGNAL)

    def _run(self) -> None:
        with self._bell, self._ear:
            while self._state != "closed":
                try:
                    with socket.socket(socket.AF_UNIX) as link, selectors.DefaultSelector() as selector:
                        link.setblocking(False)
                        link.connect(self._path)
                        selector.register(self._ear, selectors.EVENT_READ)
                        selector.register(link, selectors.EVENT_READ)
                        self._talk(link, selector)
                # Whatever went wrong, this thread must live to give the failsafe and to try again.
                except Exception as error:
                    self._lose("disconnected", f"cannot use {self._path}: {getattr(error, 'strerror', None) or error}")
                with self._changed:
                    self._changed.wait_for(lambda: self._state == "closed", _TICK_S)

    def _talk(self, link: socket.socket, selector: selectors.BaseSelector) -> None:
        reader, inode = _LineReader(), os.stat(self._path).st_ino
        # No time in a line can be read until the first pong has shown whose clock it is on.
        early: list[tuple[Event, int]] | None = []
        pinged_at, ping_is_out, silent_s = -math.inf, False, 0.0
        if self._first_line:
            self._output.append(memoryview(self._first_line))
        while self._state != "closed":
            now = time.monotonic()
            if not ping_is_out and now >= pinged_at + _TICK_S:
                self._output.append(memoryview(b'{"type":"ping"}\n'))
                pinged_at, ping_is_out = now, True
            self._write(link)
            selector.modify(link, selectors.EVENT_READ | (selectors.EVENT_WRITE if self._output else 0))
            wake_at = min(self._expire(), (now if ping_is_out else pinged_at) + _TICK_S)
            ready = [key.fileobj for key, events in selector.select(wake_at - now) if events & selectors.EVENT_READ]
            if self._ear in ready:
                self._ear.recv(4096)
            if link not in ready:
                # A pause of this process is no silence of the other's.
                silent_s += min(time.monotonic() - now, 2 * _TICK_S)
                if silent_s >= self._timeout:
                    self._lose("unresponsive", f"the process at {self._path} has not answered for {self._timeout} s")
                    if os.stat(self._path).st_ino != inode:
                        raise ConnectionError("another process has taken its place")
                continue
            silent_s, chunk = 0.0, link.recv(1 << 18)
            if not chunk:
                raise ConnectionError("its process has closed it")
            for event, length in reader.push(chunk):
                if event.type == "pong":
                    self._take_pong(event["monotonicMs"], pinged_at * 1000)
                    for held in early or ():
                        self._take(*held)
                    early, ping_is_out = None, False
                elif early is None or event.type == "error":
                    self._take(event, length)
                else:
                    early.append((event, length))

    def _write(self, link: socket.socket) -> None:
        """Writes one batch, chosen once the last has gone, and then leaves time to read.

        Beside a busy thread each system call costs a wait for the interpreter's lock, so a line each would fall behind.
        """
        self._flush(link)
        if self._output:
            return
        with self._changed:
            calls = self._calls.take(only_stops=self._state != "up")
            if calls:
                parts = (part for call in calls for part in (call.line(self._offset_ms), call.pixels))
                self._output.append(memoryview(b"".join(parts)))
        self._flush(link)
        with self._changed:
            if self._calls.all_written:
                self._changed.notify_all()
            elif calls:
                self._wake()

    def _flush(self, link: socket.socket) -> None:
        with suppress(BlockingIOError):
            while self._output:
                self._output[0] = self._output[0][link.send(self._output[0], _NO_SIGNAL):]
                if not self._output[0]:
                    self._output.popleft()

    def _expire(self) -> float:
        """Ends the requests that a hung process has left past their budgets. Gives the next deadline."""
        now = time.monotonic()
        with self._changed:
            if not self._calls.any_deadline:
                return math.inf
            late = self._calls.remove_all(lambda call: now >= call.deadline)
            soonest = min((call.deadline for call in self._calls), default=math.inf)
        _fail_each(late, "missed", "no answer came within the budget")
        return soonest

    def _take_pong(self, theirs_ms: float, pinged_at_ms: float) -> None:
        least_ms, most_ms = theirs_ms - _now_ms(), theirs_ms + 1 - pinged_at_ms
        if not least_ms <= self._offset_ms <= most_ms:
            self._offset_ms = least_ms
        with self._changed:
            if self._state not in ("up", "closed"):
                self._state = "up"
                self._changed.notify_all()

    def _take(self, event: Event, length: int) -> None:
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
            ended = call is not None and (refused or event.type in call.ends)
            if call:
                self._calls.note_reply(call, line)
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
            _call_back(call.end, event)

    def _lose(self, reason: Literal["unresponsive", "disconnected"], message: str) -> None:
        with self._changed:
            if self._state == "closed":
                return
            news, self._state = self._state != reason, reason
            lost = self._calls.remove_all(lambda call: call.patience == "fail")
            if reason == "disconnected":
                lost += self._calls.rewind()
                self._output.clear()
            self._changed.notify_all()
        if news:
            self._on_lost(reason)
            self._warn(reason, None, message)
        _fail_each(lost, "disconnected", message)

    def _warn(self, code: str, name: str | None, message: str) -> None:
        """Few programs look at every future, so a refusal is logged too, though not for each call of a loop."""
        now = time.monotonic()
        if now < self._warned_at.get((code, name), -math.inf) + _REPEAT_WARNING_S:
            return
        if len(self._warned_at) >= 256:
            self._warned_at.clear()
        self._warned_at[code, name] = now
        _log.warning("%s", message.translate(_CONTROLS))


class _Inbox:
    """Events that the program has yet to take: failsafes, then the rest in order. Of one key only the newest stays."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._events: OrderedDict[Hashable, Event] = OrderedDict()
        self._lengths: dict[str, OrderedDict[Hashable, int]] = {}
        self._bytes: Counter[str] = Counter()
        self._dropped: Counter[tuple[str, str | None]] = Counter()
        self._closed = False

    @property
    def closed(self) -> bool:
        return self._closed

    def put(self, event: Event, length: int, key: Hashable = None) -> None:
        key = object() if key is None else (event.type, key)
        with self._changed:
            if self._closed:
                return
            if key in self._events:
                self._remove(key)
            lengths = self._lengths.setdefault(event.type, OrderedDict())
            self._events[key], lengths[key] = event, length
            self._bytes[event.type] += length
            while self._bytes[event.type] > _MAX_UNREAD_BYTES:
                self._dropped[event.type, self._remove(next(iter(lengths))).robot] += 1
            self._changed.notify_all()

    def discard(self, kind: str, name: str | None) -> None:
        """Drops the events of this type and name, or with None of any name."""
        with self._changed:
            for key in list(self._lengths.get(kind, ())):
                if name in (None, self._events[key].name):
                    self._remove(key)

    def get(self, timeout: float | None) -> Event | None:
        """Gives None once it is closed and empty, and raises TimeoutError."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._events or self._closed, timeout):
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
        """Gives how many events of each type were unread."""
        with self._changed:
            unread = Counter({kind: len(lengths) for kind, lengths in self._lengths.items()})
            self._closed = True
            if not keep_unread:
                self._events, self._lengths, self._dropped = OrderedDict(), {}, Counter()
            self._changed.notify_all()
            return unread

    def _remove(self, key: Hashable) -> Event:
        event = self._events.pop(key)
        self._bytes[event.type] -= self._lengths[event.type].pop(key)
        return event


def _nothing(_: object) -> None:
    return None


def _outcome(event: Event) -> Outcome:
    return Outcome(event["outcome"], event.fields.get("reason"))


class _Callbacks:
    """Runs a robot's callbacks in turn on one thread. While one blocks, a second thread gives the failsafes."""

    def __init__(
        self,
        on_command: Callable[[Command], object],
        on_failsafe: Callable[[Failsafe], object],
        on_event: Callable[[Event], object],
        report_halt: Callable[[str], Future[Any]],
    ) -> None:
        self._on_command, self._on_failsafe, self._on_event = on_command, on_failsafe, on_event
        self._report_halt = report_halt
        # By command. Until one is done, `send` may still pass on the press that the halt ended.
        self._reports: dict[str, Future[Any]] = {}
        self._reports_lock = threading.Lock()
        self._inbox = _Inbox()
        self._unread_messages = 0
        # Guards all below. The first thread holds it except while it is in `on_command` or `on_event`.
        self._turn = threading.Lock()
        self._blocked_at = math.inf
        self._last_given = threading.Event()
        # By command: when its deadman trips, or else why it has.
        self._trips_at_ms: dict[str, float] = {}
        self._tripped: dict[str, str] = {}
        self._used: OrderedDict[str, None] = OrderedDict()
        # By name, those given while a callback was running.
        self._overtaking: dict[str | None, Failsafe] = {}
        self._thread = threading.Thread(target=self._run, name="emberlink callbacks", daemon=True)
        self._watchdog = threading.Thread(target=self._watch, name="emberlink failsafes", daemon=True)

    def start(self) -> None:
        self._thread.start()
        self._watchdog.start()

    def receive(self, event: Event, length: int) -> None:
        if event.type == "failsafe":
            self._inbox.discard("command", event.name)
        elif event.type == "stop":
            self.fail_all("stop")
        elif event.type == "command":
            with self._reports_lock:
                report = self._reports.get(event["name"])
                if report is None or report.done():
                    self._inbox.put(event, length, (event.name,))
            return
        self._inbox.put(event, length, (event.name,) if event.type == "failsafe" else None)

    def fail_all(self, reason: str) -> None:
        self.receive(Event({"type": "failsafe", "reason": reason}), 0)

    def close(self) -> None:
        """Starts the last failsafe, which no command follows."""
        self._unread_messages += self._inbox.close(keep_unread=False)["message"]

    def join(self, timeout: float) -> None:
        if threading.current_thread() in (self._thread, self._watchdog):
            return
        if self._thread.is_alive():
            self._thread.join(timeout)
        if self._thread.is_alive() and not self._last_given.is_set():
            _log.warning("a callback has not returned, so the last failsafe may not have run")
        if self._unread_messages:
            _log.warning("messages that never reached on_event, and are lost: %d", self._unread_messages)
            self._unread_messages = 0

    def _run(self) -> None:
        with self._turn:
            while True:
                self._trip_overdue()
                soonest_ms = min(self._trips_at_ms.values(), default=None)
                try:
                    event = self._inbox.get(None if soonest_ms is None else (soonest_ms - _now_ms()) / 1000)
                except TimeoutError:
                    continue
                if event is None:
                    self._give_last()
                    return
                if event.type == "failsafe":
                    self._trip(event.name, event["reason"])
                elif event.type == "command":
                    self._obey(Command(event.fields))
                elif not event.expired:
                    self._call_watched(self._on_event, event)

    def _watch(self) -> None:
        while not self._last_given.wait(_TICK_S / 2):
            if time.monotonic() < self._blocked_at or not self._turn.acquire(blocking=False):
                continue
            try:
                self._trip_overdue()
                while failsafe := self._inbox.get_failsafe():
                    self._trip(failsafe.name, failsafe["reason"])
                if self._inbox.closed:
                    self._give_last()
            finally:
                self._turn.release()

    def _call_watched(self, callback: Callable[[_T], object], argument: _T) -> bool:
        self._overtaking.clear()
        self._blocked_at = time.monotonic() + _BLOCKED_S
        self._turn.release()
        succeeded = _call_back(callback, argument)
        self._blocked_at = math.inf
        self._turn.acquire()
        return succeeded

    def _obey(self, command: Command) -> None:
        if command.expired:
            # It may be the one that said to stop.
            if command.name in self._trips_at_ms:
                self._end_press(command.name)
                self._trip(command.name, "refused")
            return
        self._used[command.name] = None
        self._used.move_to_end(command.name)
        # The failsafe that has no name still covers one that is forgotten.
        if len(self._used) > _MAX_COMMAND_NAMES:
            self._tripped.pop(self._used.popitem(last=False)[0], None)
        self._tripped.pop(command.name, None)
        self._trips_at_ms.pop(command.name, None)
        if "failsafeAtMs" in command:
            self._trips_at_ms[command.name] = command["failsafeAtMs"]
        succeeded = self._call_watched(self._on_command, command)
        # The command may have started a motor after these had stopped it.
        for failsafe in self._overtaking.values():
            _call_back(self._on_failsafe, failsafe)
        if not succeeded and not self._last_given.is_set():
            self._trip(command.name, "error")

    def _trip_overdue(self) -> None:
        """Keeps the time of each deadman of `send`, which can say nothing while it hangs."""
        for name in [name for name, at_ms in self._trips_at_ms.items() if at_ms <= _now_ms()]:
            self._end_press(name)
            self._trip(name, "timeout")

    def _end_press(self, name: str) -> None:
        """Tells `send` of a halt that it may not know of, so that a control which is still held moves nothing."""
        with self._reports_lock, suppress(Error):
            self._reports = {other: report for other, report in self._reports.items() if not report.done()}
            self._inbox.discard("command", name)
            if name not in self._reports:
                self._reports[name] = self._report_halt(name)

    def _give_last(self) -> None:
        if not self._last_given.is_set():
            self._trip(None, "closed")
            self._last_given.set()

    def _trip(self, name: str | None, reason: str) -> None:
        if name is None:
            # A program may act only on the names that it knows.
            for used in self._used:
                self._trip(used, reason)
            self._trips_at_ms.clear()
            self._tripped = dict.fromkeys(self._used, reason)
        elif self._tripped.get(name) == reason:
            return
        else:
            self._trips_at_ms.pop(name, None)
            self._tripped[name] = reason
            if reason in ("error", "unresponsive"):
                self._end_press(name)
        self._overtaking[name] = Failsafe(name, reason)
        _call_back(self._on_failsafe, self._overtaking[name])


class _ExitWatch:
    """Gives each robot a failsafe when a signal or an uncaught exception ends the program, which `atexit` can miss.

    `signal.signal` works only on the main thread, and its handler waits for that thread, which may be stuck in a
    camera's driver or hold the lock that `on_failsafe` needs. So `faulthandler`, which any thread may set, writes to a
    socket from the signal handler itself, and a thread that reads it gives the failsafe and repeats the signal.
    """

    SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)

    def __init__(self) -> None:
        self._hooked = False
        self._forking = threading.local()
        # Unlike `signal.getsignal`, this also sees a handler that C code has set, as rclpy does.
        self._handler_of = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._robots: set[Robot] = set()
        self._sockets: dict[signal.Signals, tuple[socket.socket, socket.socket]] = {}
        self._own_handlers: dict[signal.Signals, int] = {}

    def add(self, robot: Robot) -> None:
        with self._lock:
            self._robots.add(robot)
            if not self._hooked:
                self._hook()
            if not self._sockets:
                self._sockets = {number: socket.socketpair() for number in self.SIGNALS}
                threading.Thread(target=self._run, name="emberlink signals", daemon=True).start()
            self._take_signals()
        # A child of `multiprocessing` ends without running `atexit`.
        if "multiprocessing.util" in sys.modules:
            sys.modules["multiprocessing.util"].Finalize(None, self._close_all, exitpriority=0)

    def remove(self, robot: Robot) -> None:
        self._robots.discard(robot)

    def _hook(self) -> None:
        self._hooked = True
        main_hook, thread_hook = sys.excepthook, threading.excepthook

        def on_main_error(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
            # Python exits only once the program's other threads have, and at a prompt not at all.
            for robot in self._robots.copy():
                if hasattr(sys, "ps1") or sys.flags.inspect:
                    robot._callbacks.fail_all("error")
                else:
                    robot._callbacks.close()
            main_hook(kind, error, traceback)

        def on_thread_error(details: threading.ExceptHookArgs) -> None:
            if details.exc_type is not SystemExit:
                self._fail_all("error")
            thread_hook(details)

        sys.excepthook, threading.excepthook = on_main_error, on_thread_error
        atexit.register(self._at_exit)
        os.register_at_fork(before=self._block, after_in_parent=self._unblock, after_in_child=self._leave_parent)

    def _take_signals(self) -> None:
        """Takes only those that would end the process at once. A program's own handler, set before or after, wins."""
        for number, (_, writer) in self._sockets.items():
            if self._robots and self._handler_of(number) == signal.SIG_DFL:
                writer.setblocking(False)
                faulthandler.unregister(number)
                faulthandler.register(number, writer.fileno(), all_threads=False)
                self._own_handlers[number] = self._handler_of(number)

    def _release(self, number: signal.Signals) -> None:
        if self._handler_of(number) == self._own_handlers.get(number):
            faulthandler.unregister(number)

    def _run(self) -> None:
        with selectors.DefaultSelector() as selector:
            for number, (reader, _) in self._sockets.items():
                selector.register(reader, selectors.EVENT_READ, number)
            while True:
                ready = selector.select(_TICK_S)
                with self._lock:
                    for key, _ in ready:
                        os.read(key.fd, 1 << 16)
                        # Otherwise a later handler has passed the signal on, and decides itself whether to exit.
                        if self._handler_of(key.data) == self._own_handlers[key.data]:
                            self._die_of(key.data)
                    # The program may have had a handler for a while, and put the default back.
                    self._take_signals()

    def _die_of(self, number: signal.Signals) -> None:
        try:
            robots = self._robots.copy()
            for robot in robots:
                robot._callbacks.close()
            for robot in robots:
                robot._callbacks.join(_CLOSE_S)
                robot._connection.flush(_LAST_WRITE_S)
            # What the failsafe printed would be lost in its buffer. A full pipe must not keep the process alive.
            flushing = threading.Thread(target=_call_back, args=(lambda out: out.flush(), sys.stdout), daemon=True)
            flushing.start()
            flushing.join(_LAST_WRITE_S)
        finally:
            self._release(number)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
            signal.raise_signal(number)
            # The first process of a container outlives a signal that it has no handler for.
            os._exit(128 + number)

    def _fail_all(self, reason: str) -> None:
        for robot in self._robots.copy():
            robot._callbacks.fail_all(reason)

    def _close_all(self) -> None:
        for robot in self._robots.copy():
            robot.close()

    def _at_exit(self) -> None:
        self._close_all()
        # This waits if a signal is ending the process, so that the exit status is the signal's.
        with self._lock:
            for number in self.SIGNALS:
                self._release(number)

    def _block(self) -> None:
        """Until a child has let go of the sockets, a signal that is sent to it would end its parent."""
        self._forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, self.SIGNALS)

    def _unblock(self) -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, self._forking.mask)

    def _leave_parent(self) -> None:
        for number in self.SIGNALS:
            self._release(number)
        for end in itertools.chain.from_iterable(self._sockets.values()):
            end.close()
        self._reset()
        self._unblock()


_exit_watch = _ExitWatch()


class Robot:
    """The robot's program's end of the link, through the socket of `emberlink send`.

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
        on_command: Callable[[Command], object] = _nothing,
        on_failsafe: Callable[[Failsafe], object] = _nothing,
        on_event: Callable[[Event], object] = _nothing,
        hang_timeout: float = 1.0,
    ) -> None:
        for name, callback in (("on_command", on_command), ("on_failsafe", on_failsafe), ("on_event", on_event)):
            # Nothing would await a coroutine, so it would stop no motor.
            if not callable(callback) or inspect.iscoroutinefunction(callback):
                raise TypeError(f"{name} must be a plain function, and not async, but is {callback!r}")
        self._instance, self._alert_numbers = os.urandom(8).hex(), itertools.count()
        self._callbacks = _Callbacks(on_command, on_failsafe, on_event, self._report_halt)
        # What no callback would get must not be reported to the site as delivered.
        listen = _Call("listen", {"commands": on_command is not _nothing, "messages": on_event is not _nothing})
        self._connection = _Connection(
            os.fspath(path), hang_timeout, self._callbacks.receive, self._callbacks.fail_all, listen.line(0)
        )
        _exit_watch.add(self)
        self._callbacks.start()
        atexit.register(self.close)

    def __enter__(self: _T) -> _T:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wait_connected(self, timeout: float | None = None) -> bool:
        """Tells whether `send` answers, waiting up to `timeout` for it to. This says nothing of the radio."""
        return self._connection.wait(timeout)

    def offer_frame(
        self,
        frame: object,
        size: tuple[int, int] | None = None,
        pixel_format: InputFormat | None = None,
        *,
        stride: int | None = None,
        telemetry_rows: int | None = None,
        stream: str | None = None,
        made_at: float | None = None,
    ) -> None:
        """Sends a copy of this frame in place of any earlier one of its stream.

        `send` still checks the earlier one for hot spots.
        An array tells its own size and format: (height, width) of uint8 or uint16, or (height, width, 3) of RGB,
        or 4 of RGBA. OpenCV's are "bgr24". Flat bytes need `size` as (width, height), and are `gray` unless told.
        `stride` is the bytes of a padded row. A Lepton's telemetry rows are cut off unless `telemetry_rows` is 0.
        """
        made_at = _made(made_at)
        shape, pixels = _read_frame(frame, size, pixel_format, stride)
        fields = {**shape, "telemetryRows": telemetry_rows, "stream": stream}
        call = _Call("frame", fields, {"taken": _nothing}, "wait", made_at, key=(stream,), pixels=pixels)
        self._connection.send(call)

    def alert(self, name: str, data: Any = None, *, made_at: float | None = None) -> Future[str]:
        """Raises an alert, and keeps it through restarts of `send` until it is delivered. The result is its id."""
        # With an id of this client's, one that a restarted `send` has kept too arrives only once.
        fields = {"name": name, "data": data, "id": f"{self._instance}-{next(self._alert_numbers)}"}
        return self._connection.send(_Call("alert", fields, {"delivered": _its("id")}, "repeat", _made(made_at)))

    def telemetry(self, name: str, value: Any, *, made_at: float | None = None) -> None:
        """Sends this value in place of any earlier one of its name."""
        self._connection.send(_Call("telemetry", {"name": name, "value": value}, {}, "wait", _made(made_at), key=name))

    def request(
        self, name: str, data: Any = None, *, budget_ms: int | None = None, made_at: float | None = None
    ) -> Future[Any]:
        """Asks the site. The result is the answer's data, or else `Missed` is raised."""
        made_at = _made(made_at)
        fields = {"id": uuid.uuid4().hex[-16:], "name": name, "data": data, "budgetMs": budget_ms}
        deadline = math.inf if budget_ms is None else made_at + budget_ms / 1000
        ends = {"answer": _its("data"), "miss": _nothing}
        return self._connection.send(_Call("request", fields, ends, "fail", made_at, deadline))

    def message(
        self, tag: str, data: Any = None, *, priority: int | None = None, budget_ms: int | None = None
    ) -> Future[Outcome]:
        """Sends up to 256 KiB of JSON to the site."""
        fields = {"tag": tag, "data": data, "priority": priority, "budgetMs": budget_ms}
        return self._connection.send(_Call("message", fields, {"outcome": _outcome}, "wait", time.monotonic()))

    def set(self, key: str, value: Any) -> Future[None]:
        """Changes one of the rules of `send`, until that is reloaded or restarted."""
        return self._connection.send(_Call("set", {"key": key, "value": value}, {"applied": _nothing}))

    def set_stream(self, name: str, *, weight: float | None = None, paused: bool | None = None) -> Future[None]:
        """Changes a stream's weight, or pauses or starts it."""
        fields = {"name": name, "weight": weight, "paused": paused}
        return self._connection.send(_Call("stream", fields, {"applied": _nothing}))

    def status(self) -> Future[Event]:
        """Asks `send` for the state of the link."""
        return self._connection.send(_Call("status", {}, {"status": lambda status: status}))

    def close(self, timeout: float = _CLOSE_S) -> None:
        """Gives a last failsafe, and waits up to `timeout` for what is unwritten to reach `send`."""
        atexit.unregister(self.close)
        self._callbacks.close()
        self._callbacks.join(timeout)
        self._connection.close(timeout)
        _exit_watch.remove(self)

    def _report_halt(self, name: str) -> Future[Any]:
        self._connection.send(_Call("failsafe", {"name": name}, {}, "wait"))
        # That line has no reply. The reply to this one marks the commands that were passed on after it.
        return self._connection.send(_Call("status", {}, {"status": _nothing}, "wait"))


def _its(name: str) -> Callable[[Event], Any]:
    return lambda event: event.fields.get(name)


def _call_back(callback: Callable[[_T], object], argument: _T) -> bool:
    try:
        callback(argument)
    # Even sys.exit() would end only this thread, and with it every later failsafe.
    except BaseException:
        _log.exception("a callback failed on %r", argument)
        return False
    return True


class Operator:
    """The operator's program's end of the link, through the socket of `emberlink recv`."""

    def __init__(self, path: str | os.PathLike[str], *, hang_timeout: float = 1.0) -> None:
        self._inbox = _Inbox()
        self._seen: OrderedDict[Hashable, None] = OrderedDict()
        self._connection = _Connection(os.fspath(path), hang_timeout, self._receive, self._note_loss)
        atexit.register(self.close)

    def __enter__(self: _T) -> _T:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wait_connected(self, timeout: float | None = None) -> bool:
        """Tells whether `recv` answers, waiting up to `timeout` for it to. This says nothing of the radio."""
        return self._connection.wait(timeout)

    def events(self, *, timeout: float | None = None) -> Iterator[Event]:
        """Gives each alert once and the newest of every value, until closed. A wait of `timeout` is a TimeoutError."""
        while (event := self._inbox.get(timeout)) is not None:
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
        """Gives the newest picture whenever the loop is ready for one and it has changed. Ends like `events`."""
        fields = {"robot": robot, "stream": stream, "pixelFormat": pixel_format}
        call = _Call("picture", fields, {"picture": lambda picture: picture}, "repeat")
        try:
            while True:
                future = self._connection.send(call)
                if not wait([future], timeout).done:
                    raise TimeoutError(f"no new picture came in {timeout} s")
                yield future.result()
                call = _Call("picture", fields, call.ends, "repeat", ref=call.ref)
        except Error as error:
            if error.code != "closed":
                raise
        finally:
            self._connection.forget(call)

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

        `seen` is the picture that it was decided on. With `held_ms`, for how long its control has been held, the robot
        refuses a press that has lasted through a halt.
        """
        made_at = _made(made_at)
        fields = {"robot": robot, "name": name, "data": data, "budgetMs": budget_ms, "heldMs": held_ms}
        if seen is not None:
            fields["pictureAgeMaxMs"] = min(max(0.0, seen.age_max_ms - (_now_ms() - made_at * 1000)), 2**32)
        return self._connection.send(_Call("command", fields, {"outcome": _outcome}, "fail", made_at))

    def stop(self, robot: str | None = None) -> Future[str]:
        """Latches a stop for this robot, or for all. The result is its id, and a `stop` event confirms it."""
        return self._connection.send(_Call("stop", {"robot": robot}, {"accepted": _its("id")}, "repeat", key=(robot,)))

    def release(self, robot: str, stop: str) -> Future[Outcome]:
        """Clears the stop that has this id."""
        fields = {"robot": robot, "stop": stop}
        return self._connection.send(_Call("release", fields, {"outcome": _outcome}, "fail", time.monotonic()))

    def acknowledge(self, robot: str, alert: str) -> Future[bool]:
        """Closes the alert with this id, so that no later `recv` restores it. The result is whether it was open."""
        fields = {"robot": robot, "id": alert}
        return self._connection.send(_Call("acknowledge", fields, {"applied": _its("wasOpen")}, "repeat"))

    def answer(self, request: Event, data: Any = None) -> None:
        """Answers a `request` event. An answer that could no longer be in time is discarded."""
        self._connection.send(_Call("answer", {"robot": request.robot, "id": request["id"], "data": data}))

    def message(
        self, robot: str, tag: str, data: Any = None, *, priority: int | None = None, budget_ms: int | None = None
    ) -> Future[Outcome]:
        """Sends up to 256 KiB of JSON to a robot."""
        fields = {"robot": robot, "tag": tag, "data": data, "priority": priority, "budgetMs": budget_ms}
        # The robot holds 256 for a reader, and ends the oldest only when another comes.
        call = _Call("message", fields, {"outcome": _outcome}, "fail", time.monotonic(), quota="message to a robot")
        return self._connection.send(call)

    def set(self, robot: str, key: str, value: Any) -> Future[None]:
        """Changes one of a robot's `low_bandwidth.*` rules."""
        return self._connection.send(_Call("set", {"robot": robot, "key": key, "value": value}, {"applied": _nothing}))

    def set_stream(
        self, robot: str, name: str, *, weight: float | None = None, paused: bool | None = None
    ) -> Future[None]:
        """Changes a stream's weight, pauses it, or asks for it with `paused=False`."""
        fields = {"robot": robot, "name": name, "weight": weight, "paused": paused}
        return self._connection.send(_Call("stream", fields, {"applied": _nothing}))

    def close(self, timeout: float = _CLOSE_S) -> None:
        """Waits up to `timeout` for what is unwritten to reach `recv`, and ends every loop."""
        atexit.unregister(self.close)
        self._inbox.close(keep_unread=True)
        self._connection.close(timeout)

    def _receive(self, event: Event, length: int) -> None:
        # After a reconnection `recv` gives again all that it has kept.
        if event.type in ("alert", "message"):
            key = event.robot, event["id"]
            if key in self._seen:
                return
            self._seen[key] = None
            if len(self._seen) > _REMEMBERED_IDS:
                self._seen.popitem(last=False)
        self._inbox.put(event, length, (event.robot, event.name) if event.type in ("status", "telemetry") else None)

    def _note_loss(self, reason: str) -> None:
        # A status that said "up" must not be the last word from a process that has gone.
        self._inbox.discard("status", None)
        self._inbox.put(Event({"type": "disconnected", "reason": reason}), 0, ())
