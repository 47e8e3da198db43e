"""Publishes a topic from the link in ROS. It crosses only while ROS has a subscriber for it."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from typing import Any

from emberlink import Event, Subscription

from ..config import Topic
from ..freshness import is_fresh, may_publish_old
from ..log import log
from ..qos import Qos, from_metadata
from ..transforms import HEADER_BYTES, TF_TYPE, TransformTree, is_static, parse_transforms, serialize_transforms
from .graph import find_message_type, profile, qos_of
from .loop import POLL_S, Loop
from .reader_thread import start_reader
from .topic_sender import TF_DEPTH, may_cross

# A subscriber may not yet have found this publisher when it is first counted, and would miss what is sent at once.
MATCH_S = 0.1
# The name comes from the link, and chooses a module to import. An action's feedback is a topic too.
TYPE_NAME = re.compile(r"[a-z]\w*/(msg|srv|action)/[A-Z]\w*", re.ASCII)


class TopicRepublisher:
    def __init__(self, loop: Loop, topic: Topic, subscribe: Callable[..., Subscription], enabled: Callable[[], bool]):
        self._node, self._topic, self._subscribe, self._enabled = loop.node, topic, subscribe, enabled
        self._advertised: tuple[str, Qos] | None = None
        self._publisher: Any = None
        self._stop_reading: Callable[[], None] | None = None
        self._unwanted_at = time.monotonic()
        loop.every(POLL_S, self._poll)

    def handle_advertised(self, event: Event) -> None:
        type_name, qos = event.fields.get("schemaName") or "", from_metadata(event.fields.get("metadata") or {})
        advertised = (type_name, qos) if event["encoding"] == "cdr" and TYPE_NAME.fullmatch(type_name) else None
        if advertised is None:
            log.warning("%s cannot be published: the other end does not send it as a ROS message", self._topic.name)
        if advertised != self._advertised:
            self.close()
            self._advertised = advertised
            self._open()

    def close(self) -> None:
        if self._stop_reading:
            self._stop_reading()
        if self._publisher:
            self._node.destroy_publisher(self._publisher)
        self._publisher = self._stop_reading = None

    def _open(self) -> None:
        if self._advertised is None:
            return
        type_name, qos = self._advertised
        message_type = may_cross(self._topic, type_name) and find_message_type(self._topic.name, type_name)
        if message_type:
            depth = TF_DEPTH if type_name == TF_TYPE and not qos.latched else 1
            self._publisher = self._node.create_publisher(message_type, self._topic.name, profile(qos, depth))
            self._unwanted_at = time.monotonic()

    def _poll(self) -> None:
        if not self._publisher or not self._advertised:
            return
        if self._publisher.get_subscription_count() > 0 and self._enabled():
            if not self._stop_reading and time.monotonic() >= self._unwanted_at + MATCH_S:
                self._start_reading(*self._advertised)
            return
        self._unwanted_at = time.monotonic()
        if self._stop_reading:
            # A latched publisher would give the next subscriber a value that is no longer kept up to date.
            self.close()
            self._open()

    def _start_reading(self, type_name: str, qos: Qos) -> None:
        topic, publisher, began_at = self._topic, self._publisher, time.monotonic()
        subscription = self._subscribe(topic.name, max_hz=topic.max_hz)
        # tf2 warns of each transform that it is given twice.
        published = TransformTree(False) if type_name == TF_TYPE and not is_static(topic.name) else None

        def publish(message: bytes) -> None:
            if len(message) < HEADER_BYTES:
                raise ValueError("it is too short to be CDR")
            if published is None:
                publisher.publish(message)
            elif changed := published.merge(parse_transforms(message), time.monotonic()):
                publisher.publish(serialize_transforms(changed))

        def read() -> None:
            for value in subscription:
                if value.schema_name != type_name:
                    continue
                if not is_fresh(topic, value.age_max_ms, (time.monotonic() - began_at) * 1000):
                    readers = self._node.get_subscriptions_info_by_topic(topic.name)
                    if not may_publish_old(topic, qos.latched, all(qos_of(reader).latched for reader in readers)):
                        log.warning("%s: a message was not published, as it was %.1f s old (see max_age_ms)",
                                    topic.name, value.age_max_ms / 1000)
                        continue
                try:
                    publish(value.data)
                except (ValueError, RuntimeError) as error:
                    log.warning("a message on %s was dropped: %s", topic.name, error)

        thread = start_reader(topic.name, read)

        def stop() -> None:
            subscription.close()
            thread.join()

        self._stop_reading = stop
