"""Describes the link as a diagnostic status."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

LINK_STATUS_NAME = "emberlink: link"
# The levels of diagnostic_msgs/DiagnosticStatus.
OK, WARN, ERROR = 0, 1, 2
FIELDS = ("link", "roundTripMs", "queueDelayMs", "loss", "rung", "lowBandwidth", "pictureAgeMaxMs", "pendingAlerts")


class LinkState(NamedTuple):
    level: int
    message: str
    values: dict[str, str]


def describe_link(status: Mapping[str, Any] | None, program: str) -> LinkState:
    """Takes the status line of either end, or None if `program` has given none lately."""
    if status is None:
        return LinkState(ERROR, f"no status from `emberlink {program}`", {})
    known = {key: status[key] for key in FIELDS if status.get(key) is not None}
    values = {key: value if isinstance(value, str) else json.dumps(value) for key, value in known.items()}
    if status["link"] != "up":
        return LinkState(ERROR, "the link is lost" if status["link"] == "lost" else "waiting for the link", values)
    if status.get("stop"):
        return LinkState(WARN, "the operator's stop holds", values)
    if status.get("lowBandwidth"):
        return LinkState(WARN, "the link is in low-bandwidth mode", values)
    return LinkState(OK, "the link is up", values)
