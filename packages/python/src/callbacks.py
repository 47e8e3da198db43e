"""Runs a robot's callbacks, and keeps the time of its deadmen."""

from __future__ import annotations

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from .clock import _now_ms
from .connection import _POLL_S
from .errors import Error
from .event_queue import _EventQueue
from .events import Command, Event, Failsafe
from .log import _T, _log, _run_guarded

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
