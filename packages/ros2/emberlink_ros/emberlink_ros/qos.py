"""The two QoS policies that decide whether a subscriber matches a publisher, and how they cross the link."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Qos(NamedTuple):
    reliable: bool
    latched: bool


def to_request(publishers: Sequence[Qos]) -> Qos:
    """Returns the most that a subscriber can ask for, and still match all these publishers."""
    return Qos(all(each.reliable for each in publishers), all(each.latched for each in publishers))


def to_offer(publishers: Sequence[Qos]) -> Qos:
    """Returns what one publisher must offer, to match every subscriber that one of these would match."""
    return Qos(any(each.reliable for each in publishers), any(each.latched for each in publishers))


def to_metadata(qos: Qos) -> dict[str, str]:
    return {
        "reliability": "reliable" if qos.reliable else "best_effort",
        "durability": "transient_local" if qos.latched else "volatile",
    }


def from_metadata(metadata: Mapping[str, str]) -> Qos:
    """A topic from a program that states no QoS gets ROS's default."""
    return Qos(metadata.get("reliability") != "best_effort", metadata.get("durability") == "transient_local")
