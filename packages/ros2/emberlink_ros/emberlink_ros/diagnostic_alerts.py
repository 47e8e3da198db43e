"""Chooses which statuses on /diagnostics become alerts."""

from __future__ import annotations

import math
from collections import OrderedDict
from typing import Any, NamedTuple

from .link_state import ERROR, LINK_STATUS_NAME

# A status that keeps going in and out of error raises at most one alert in this time.
REPEAT_AFTER_S = 10.0
MAX_STATUSES = 4096
MAX_NAME_BYTES = 64


class Alert(NamedTuple):
    name: str
    data: dict[str, Any]


class DiagnosticAlerts:
    """Raises one alert when a status enters ERROR, however often it is then repeated."""

    def __init__(self) -> None:
        # For each status that has had an alert: when, and whether it has been in error ever since.
        self._raised: OrderedDict[tuple[str, str], tuple[float, bool]] = OrderedDict()

    def handle(self, status: Any, now: float) -> Alert | None:
        """Takes a diagnostic_msgs/DiagnosticStatus."""
        key, level = (status.name, status.hardware_id), ord(status.level)
        raised_at, in_error = self._raised.get(key, (-math.inf, False))
        # STALE, the level above ERROR, does not say that the error has ended.
        if level < ERROR and in_error:
            self._raised[key] = raised_at, False
        if level != ERROR or in_error or now < raised_at + REPEAT_AFTER_S or status.name == LINK_STATUS_NAME:
            return None
        self._raised[key] = now, True
        if len(self._raised) > MAX_STATUSES:
            self._raised.popitem(last=False)
        data: dict[str, Any] = {"message": _cut(status.message, 400)}
        if status.hardware_id:
            data["hardwareId"] = _cut(status.hardware_id, 100)
        if status.values:
            data["values"] = {pair.key: pair.value for pair in status.values}
        return Alert(_cut(f"diagnostics: {status.name}", MAX_NAME_BYTES), data)


def _cut(text: str, length: int) -> str:
    return text.encode(errors="replace")[:length].decode(errors="ignore")
