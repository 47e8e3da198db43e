"""Publishes the commands of the robot's own controls, and follows the topics that report their states."""

from __future__ import annotations

from typing import Any

from rosidl_runtime_py.utilities import get_message

from ..controls import Client, Control, ControlState
from ..log import log
from ..qos import Qos
from .graph import profile, watch_publishers
from .loop import Loop


def start_control_publisher(loop: Loop, control: Control) -> ControlState:
    """The client's threads publish directly, so a busy executor delays no halt."""
    message_type = get_message(control.type)
    publisher = loop.node.create_publisher(message_type, control.topic, profile(Qos(True, False)))
    return ControlState(
        control,
        lambda fields: publisher.publish(message_type(**fields)),
        lambda: bool(publisher.get_subscription_count()),
    )


def follow_state(loop: Loop, state: ControlState, client: Client) -> None:
    """Subscribes with each QoS that is offered, so that both a latched state and a best-effort one arrive."""
    topic, wanted = state.control.state, state.control.type
    subscribed: set[Qos] = set()

    def report(message: Any) -> None:
        state.handle_state(message.data, client)

    def subscribe(type_name: str, offered: list[Qos]) -> None:
        if type_name != wanted:
            log.warning("%s reports no state: its type is %s, and its control's is %s", topic, type_name, wanted)
            return
        for qos in set(offered) - subscribed:
            subscribed.add(qos)
            loop.node.create_subscription(get_message(wanted), topic, report, profile(qos))

    if topic is not None:
        watch_publishers(loop, topic, subscribe)
