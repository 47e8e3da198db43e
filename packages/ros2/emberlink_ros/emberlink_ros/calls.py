"""The two messages that carry a service call, and how its deadline is divided."""

from __future__ import annotations

import base64
from typing import NamedTuple

CALL_TAG, REPLY_TAG = "ros.call", "ros.reply"
# Calls go before other messages, whose default priority is 5.
PRIORITY = 6
MAX_PENDING_CALLS = 256


class Call(NamedTuple):
    """A request or its response. A reply has an `error` in place of the CDR if the service was not called."""

    id: str
    service: str
    type: str
    cdr: bytes = b""
    error: str = ""

    def to_json(self) -> dict[str, str]:
        return {**self._asdict(), "cdr": base64.b64encode(self.cdr).decode()}


def parse_call(data: object) -> Call:
    """Raises ValueError unless `data` is what `to_json` makes."""
    if not isinstance(data, dict) or not all(isinstance(data.get(key), str) for key in Call._fields):
        raise ValueError(f"it needs the strings {', '.join(Call._fields)}")
    if len(data["id"]) > 64:
        raise ValueError("its id is too long")
    return Call(data["id"], data["service"], data["type"], base64.b64decode(data["cdr"], validate=True), data["error"])


def stage_ms(deadline_ms: float) -> int:
    """Returns the time that a request has to be given to its server, and again for the server to take it."""
    return int(deadline_ms / 2)
