"""The node on the robot, beside `emberlink send`."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from std_msgs.msg import Bool, Empty

from emberlink import Command, Event, Failsafe, Robot

from ..calls import CALL_TAG
from ..config import Config
from ..drive_state import ZEROS_FOR_S, DriveState
from ..qos import Qos
from ..stamp_clock import SimulatedTime
from .camera_sender import CameraSender
from .control_publisher import follow_state, start_control_publisher
from .diagnostics import publish_link_state, raise_alerts
from .drive_publisher import start_drive_publisher
from .graph import profile
from .loop import POLL_S, Loop
from .service_caller import ServiceCaller
from .topic_republisher import TopicRepublisher
from .topic_sender import TopicSender

STOP_TOPIC = "/emberlink/stop"
# Nothing is sent on this hidden topic. Its publisher shows an operator's node that the two share a ROS graph.
ROBOT_MARKER_TOPIC = "/_emberlink/robot"
STATUS_PERIOD_S = 0.25


class RobotEnd:
    def __init__(self, loop: Loop, config: Config, socket: str, simulated: SimulatedTime | None, exits: ExitStack):
        self._loop = loop
        self._status: Mapping[str, Any] | None = None
        self._asked: Any = None
        loop.node.create_publisher(Empty, ROBOT_MARKER_TOPIC, 1)
        self._stop_publisher = loop.node.create_publisher(Bool, STOP_TOPIC, profile(Qos(True, True)))
        self._stopped: bool | None = None
        self._services = ServiceCaller(loop, config.services)
        self._drive = config.drive and start_drive_publisher(loop, config.drive)
        self._controls = [start_control_publisher(loop, control) for control in config.controls]
        self._has_client = threading.Event()
        driving: dict[str, Any] = {}
        if self._drive or self._controls:
            driving = {"on_command": self._on_command, "on_failsafe": self._on_failsafe}
        if self._drive:
            # Closing the client publishes the first zeros. DDS needs this process in order to resend a lost one.
            exits.callback(_repeat_zeros, self._drive)
        # These are closed after the client, so that nothing delays the zeros.
        readers = exits.enter_context(ExitStack())
        self._robot = robot = exits.enter_context(Robot(socket, on_event=self._on_event, **driving))
        self._has_client.set()

        self._republishers = {
            topic.name: readers.enter_context(closing(TopicRepublisher(loop, topic, robot.subscribe, lambda: True)))
            for topic in config.to_robot
        }
        for topic in config.from_robot:
            TopicSender(loop, topic, robot.advertise, robot.publish)
        for camera in config.cameras:
            CameraSender(loop, camera, robot, simulated)
        for control in self._controls:
            follow_state(loop, control, robot)
        if config.alerts:
            raise_alerts(loop, robot)
        loop.every(STATUS_PERIOD_S, self._poll_status)
        # twist_mux asks for no history, so latching alone would leave it unlocked if it started during a stop.
        loop.every(STATUS_PERIOD_S, self._publish_stop)
        publish_link_state(loop, "send", lambda: self._status)

    def _on_command(self, command: Command) -> None:
        if self._drive:
            self._drive.handle_command(command)
        # The client may call back before its constructor has returned.
        self._has_client.wait()
        for control in self._controls:
            control.handle_command(command, self._robot)

    def _on_failsafe(self, failsafe: Failsafe) -> None:
        if self._drive:
            self._drive.handle_failsafe(failsafe)
        self._has_client.wait()
        for control in self._controls:
            control.handle_failsafe(failsafe, self._robot)

    def _on_event(self, event: Event) -> None:
        if event.type in ("stop", "release", "advertised") or (event.type, event.name) == ("message", CALL_TAG):
            self._loop.hand_over(partial(self._handle_event, event))

    def _handle_event(self, event: Event) -> None:
        if event.type == "message":
            self._services.handle_call(event, self._robot)
        elif event.type != "advertised":
            # A status that was asked for before this event may say otherwise.
            self._asked = None
            self._set_stopped(event.type == "stop")
        elif republisher := self._republishers.get(event["topic"]):
            republisher.handle_advertised(event)

    def _poll_status(self) -> None:
        if self._asked and not self._asked.done():
            return
        if self._asked:
            self._status = None if self._asked.exception() else self._asked.result().fields
        if self._asked and self._status:
            self._set_stopped(self._status["stop"] is not None)
        self._asked = self._robot.status()

    def _set_stopped(self, stopped: bool) -> None:
        if self._drive:
            self._drive.set_stopped(stopped)
        if stopped != self._stopped:
            self._stopped = stopped
            self._publish_stop()

    def _publish_stop(self) -> None:
        if self._stopped is not None:
            self._stop_publisher.publish(Bool(data=self._stopped))


def _repeat_zeros(drive: DriveState) -> None:
    ends_at = time.monotonic() + ZEROS_FOR_S
    while time.monotonic() < ends_at:
        time.sleep(POLL_S)
        drive.poll(has_subscriber=True)
