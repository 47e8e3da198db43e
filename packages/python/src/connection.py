"""The connection to the Unix socket of `send` or `recv`."""

from __future__ import annotations

import json
import math
import os
import selectors
import socket
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Literal

from .call import _Call, _fail_each
from .call_queue import _CallQueue
from .clock import _now_ms
from .errors import Error
from .events import Event, Picture, TopicValue, _Fields
from .log import _log, _log_warning, _run_guarded
from .skipped_frames import _MAX_STREAMS, _SkippedFrameQueue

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
