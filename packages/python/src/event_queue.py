"""Holds events between the socket's thread and the program."""

from __future__ import annotations

import threading
from collections import Counter, OrderedDict
from collections.abc import Collection, Hashable

from .events import Event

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
