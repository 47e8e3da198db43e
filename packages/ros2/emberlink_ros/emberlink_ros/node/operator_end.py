"""The node at the operator's, beside `emberlink recv`."""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from emberlink import Event, Operator

from ..calls import REPLY_TAG
from ..config import Config
from ..log import log
from ..stamp_clock import SimulatedTime
from .camera_republisher import CameraRepublisher
from .diagnostics import publish_link_state
from .drive_sender import DriveSender
from .loop import Loop
from .reader_thread import start_reader
from .robot_end import ROBOT_MARKER_TOPIC
from .service_proxy import ServiceProxy
from .topic_republisher import TopicRepublisher
from .topic_sender import TopicSender

# `recv` reports each robot four times a second.
STATUS_LIFE_S = 2.0


class OperatorEnd:
    def __init__(
        self, loop: Loop, config: Config, socket: str, robot: str, simulated: SimulatedTime | None, exits: ExitStack
    ) -> None:
        self._loop, self._robot = loop, robot
        self._status: Mapping[str, Any] | None = None
        self._status_at = time.monotonic()
        # These are closed after the client, which ends their threads.
        readers = exits.enter_context(ExitStack())
        operator = exits.enter_context(Operator(socket))

        subscribe = partial(operator.subscribe, robot)
        self._republishers = {
            topic.name: readers.enter_context(closing(TopicRepublisher(loop, topic, subscribe, self._is_separate)))
            for topic in config.from_robot
        }
        self._cameras = [
            readers.enter_context(closing(CameraRepublisher(loop, camera, operator, robot)))
            for camera in config.cameras
        ]

        def publish(topic: str, message: bytes, made_at: float) -> None:
            if self._is_separate():
                operator.publish(robot, topic, message, made_at=made_at)

        for topic in config.to_robot:
            TopicSender(loop, topic, partial(operator.advertise, robot), publish)
        self._services = ServiceProxy(loop, config.services, operator, robot, self._is_separate)
        if config.drive:
            exits.enter_context(closing(DriveSender(loop, config.drive, operator, robot, simulated, self._is_separate)))
        publish_link_state(loop, "recv", self._current_status)
        readers.callback(start_reader("events", lambda: self._read_events(operator)).join)

    def _is_separate(self) -> bool:
        """In one graph, each end would hear what the other publishes, and a velocity would circle for ever."""
        if self._loop.node.count_publishers(ROBOT_MARKER_TOPIC) == 0:
            return True
        log.error("a robot's node is in this ROS graph, so nothing crosses; give each end its own ROS_DOMAIN_ID")
        return False

    def _current_status(self) -> Mapping[str, Any] | None:
        return self._status if time.monotonic() < self._status_at + STATUS_LIFE_S else None

    def _read_events(self, operator: Operator) -> None:
        for event in operator.events():
            if event.robot == self._robot:
                if event.type in ("status", "advertised") or (event.type, event.name) == ("message", REPLY_TAG):
                    self._loop.hand_over(partial(self._handle_event, event))
            elif event.type == "status" and event.robot and time.monotonic() > self._status_at + STATUS_LIFE_S:
                log.warning("`recv` has no robot named %s, but has %s; check `robot`", self._robot, event.robot)

    def _handle_event(self, event: Event) -> None:
        if event.type == "message":
            self._services.handle_reply(event)
        elif event.type == "status":
            self._status, self._status_at = event.fields, time.monotonic()
            streams = event["streams"] if self._is_separate() else []
            for camera in self._cameras:
                camera.handle_streams(streams)
        elif republisher := self._republishers.get(event["topic"]):
            republisher.handle_advertised(event)
