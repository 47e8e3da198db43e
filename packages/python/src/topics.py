"""The topics of one client: what it publishes and subscribes to, which outlives its connections."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any, Optional

from .call import _Call, _ignore
from .clock import _check_made_at
from .connection import _Connection
from .events import TopicValue, _Fields
from .log import _T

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
