"""Reads types and QoS from the ROS graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosidl_runtime_py.utilities import get_message

from ..log import log
from ..qos import Qos
from .loop import GRAPH_POLL_S, Loop


def profile(qos: Qos, depth: int = 1) -> Any:
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if qos.reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if qos.latched else DurabilityPolicy.VOLATILE,
    )


def qos_of(endpoint: Any) -> Qos:
    return Qos(
        endpoint.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
        endpoint.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
    )


def find_message_type(topic: str, type_name: str) -> Any:
    """Returns the type's class, or warns and returns None."""
    try:
        return get_message(type_name)
    except (ImportError, AttributeError, ValueError):
        log.warning("%s cannot cross: its type %s is not installed here, or not sourced", topic, type_name)
        return None


def watch_publishers(loop: Loop, topic: str, on_change: Callable[[str, list[Qos]], None]) -> None:
    """Calls back with the topic's type and each QoS that is offered, whenever there are publishers and these change."""
    known: tuple[str, list[Qos]] | None = None

    def poll() -> None:
        nonlocal known
        publishers = loop.node.get_publishers_info_by_topic(topic)
        types = sorted({publisher.topic_type for publisher in publishers})
        if not types:
            return
        if len(types) > 1:
            log.warning("%s is published with several types, of which only one crosses: %s", topic, ", ".join(types))
        type_name = known[0] if known and known[0] in types else types[0]
        found = type_name, sorted({qos_of(each) for each in publishers if each.topic_type == type_name})
        if found != known:
            known = found
            on_change(*found)

    loop.every(GRAPH_POLL_S, poll)
