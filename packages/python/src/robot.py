"""The public client for the robot's end."""

from __future__ import annotations

import atexit
import inspect
import itertools
import math
import os
import time
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

from .call import _Call, _ignore, _read_field, _read_outcome
from .callbacks import _CallbackRunner
from .clock import _check_made_at
from .connection import _CLOSE_TIMEOUT_S, _Connection
from .events import Command, Event, Failsafe, Outcome, TopicValue
from .exit_hooks import _exit_hooks
from .frame_layout import ImageFormat, InputFormat, _copy_frame, _header_fields
from .log import _T
from .topics import Subscription, _describe_topic, _Topics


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
