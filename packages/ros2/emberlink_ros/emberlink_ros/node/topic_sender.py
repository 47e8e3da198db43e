"""Gives a ROS topic to the link, as the bytes that DDS carries."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory

from ..config import Topic
from ..latched_history import LatchedHistory
from ..log import log
from ..qos import Qos, to_metadata, to_offer, to_request
from ..schemas import message_definition
from ..stamp_clock import MAX_AGE_S
from ..transforms import TF_TYPE, TransformTree, is_static, parse_transforms, serialize_transforms
from ..velocity import is_motion_type
from .graph import find_message_type, profile, watch_publishers
from .loop import POLL_S, Loop

# The queue of a tf subscription, as in tf2's own listener. Other topics keep only their newest message.
TF_DEPTH = 100


def may_cross(topic: Topic, type_name: str) -> bool:
    if topic.towards_robot and is_motion_type(type_name):
        reason = "nothing would halt the robot when the link is lost; send velocities by `drive`"
        log.error("%s is a %s, which may not cross as to_robot: %s", topic.name, type_name, reason)
        return False
    return True


class TopicSender:
    def __init__(self, loop: Loop, topic: Topic, advertise: Callable[..., object], publish: Callable[..., object]):
        self._loop, self._topic, self._advertise, self._publish = loop, topic, advertise, publish
        self._subscriptions: list[Any] = []
        self._tree = TransformTree(is_static(topic.name))
        self._tree_changed_at: float | None = None
        self._history = LatchedHistory()
        watch_publishers(loop, topic.name, self._subscribe)
        loop.every(POLL_S, self._send_tree)
        loop.every(POLL_S, self._send_history)

    def _subscribe(self, type_name: str, publishers: list[Qos]) -> None:
        node, name = self._loop.node, self._topic.name
        while self._subscriptions:
            node.destroy_subscription(self._subscriptions.pop())
        message_type = may_cross(self._topic, type_name) and find_message_type(name, type_name)
        if not message_type:
            return
        request, offer = to_request(publishers), to_offer(publishers)
        self._advertise(name, "cdr", schema_name=type_name, metadata=to_metadata(offer), **_schema(name, type_name))

        def subscribe(callback: Callable[[bytes], None], qos: Qos, depth: int) -> None:
            self._subscriptions.append(
                node.create_subscription(message_type, name, callback, profile(qos, depth), raw=True)
            )

        on_news, on_latched, depth = self._send, self._keep_history, 1
        if type_name == TF_TYPE:
            on_news, on_latched, depth = self._merge, self._merge, TF_DEPTH
        # A subscription that matches a volatile publisher gets no history. And a goal that was latched long ago must
        # not reach the robot as new. In both cases, history comes only to the second of these.
        if offer.latched and (self._topic.towards_robot or not request.latched):
            subscribe(on_news, request._replace(latched=False), depth)
            subscribe(on_latched, to_request([each for each in publishers if each.latched]), depth)
        else:
            subscribe(on_news, request, depth)
        log.info("sending %s (%s)", name, type_name)

    def _send(self, message: bytes) -> None:
        self._history.handle_news(message)
        self._offer(message, self._loop.arrivals.earliest())

    def _keep_history(self, message: bytes) -> None:
        self._history.handle_latched(message, time.monotonic())

    def _send_history(self) -> None:
        if message := self._history.take(time.monotonic()):
            self._offer(message, time.monotonic() - MAX_AGE_S)

    def _merge(self, message: bytes) -> None:
        try:
            if self._tree.merge(parse_transforms(message), time.monotonic()):
                self._tree_changed_at = self._loop.arrivals.earliest()
        except ValueError as error:
            log.warning("a message on %s was dropped: %s", self._topic.name, error)

    def _send_tree(self) -> None:
        if self._tree_changed_at is not None:
            self._offer(serialize_transforms(self._tree.current(time.monotonic())), self._tree_changed_at)
            self._tree_changed_at = None

    def _offer(self, message: bytes, made_at: float) -> None:
        try:
            self._publish(self._topic.name, message, made_at=made_at)
        except ValueError as error:
            log.warning("a message on %s was dropped: %s", self._topic.name, error)


def _schema(topic: str, type_name: str) -> dict[str, str]:
    def read(package: str, name: str) -> str:
        return Path(get_package_share_directory(package), "msg", f"{name}.msg").read_text("utf-8")

    try:
        return {"schema_encoding": "ros2msg", "schema": message_definition(type_name, read)}
    except (OSError, KeyError, ValueError) as error:
        log.warning("%s crosses without its definition, so Foxglove cannot show it: %s", topic, error)
        return {}
