"""Both uses of /diagnostics: the link's state goes out, and the robot's errors come in."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from emberlink import Robot

from ..diagnostic_alerts import DiagnosticAlerts
from ..link_state import LINK_STATUS_NAME, describe_link
from ..qos import Qos
from .graph import profile
from .loop import Loop

TOPIC = "/diagnostics"
PERIOD_S = 1.0
# Many nodes publish there, and each message may hold an error.
DEPTH = 100


def publish_link_state(loop: Loop, program: str, status: Callable[[], Mapping[str, Any] | None]) -> None:
    publisher = loop.node.create_publisher(DiagnosticArray, TOPIC, profile(Qos(True, False)))

    def publish() -> None:
        level, message, values = describe_link(status(), program)
        pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
        link = DiagnosticStatus(
            level=bytes([level]), name=LINK_STATUS_NAME, message=message, hardware_id=program, values=pairs
        )
        array = DiagnosticArray(status=[link])
        array.header.stamp = loop.node.get_clock().now().to_msg()
        publisher.publish(array)

    loop.every(PERIOD_S, publish)


def raise_alerts(loop: Loop, robot: Robot) -> None:
    alerts = DiagnosticAlerts()

    def handle(array: Any) -> None:
        for status in array.status:
            if alert := alerts.handle(status, time.monotonic()):
                robot.alert(alert.name, alert.data, made_at=loop.arrivals.earliest())

    # Best effort matches every publisher. An error that is missed comes again with the next report.
    loop.node.create_subscription(DiagnosticArray, TOPIC, handle, profile(Qos(False, False), DEPTH))
