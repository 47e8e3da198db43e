"""The public client for the operator's end."""

from __future__ import annotations

import atexit
import os
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import Future, wait
from typing import Any

from .call import _Call, _ignore, _read_field, _read_outcome
from .clock import _check_made_at, _now_ms
from .connection import _CLOSE_TIMEOUT_S, _Connection
from .errors import Error
from .event_queue import _EventQueue
from .events import Audit, Event, Outcome, Picture, PixelFormat, TopicValue
from .log import _T
from .topics import Subscription, _describe_topic, _Topics
from .transfer_progress import Progress
from .transfers import FileList, TransferredFile, _Transfers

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
