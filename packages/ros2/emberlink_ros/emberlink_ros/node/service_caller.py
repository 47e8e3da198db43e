"""Calls the robot's services for the operator."""

from __future__ import annotations

import time
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.duration import Duration
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message, serialize_message
from rosidl_runtime_py.utilities import get_service

from emberlink import Event, Robot

from ..calls import MAX_PENDING_CALLS, PRIORITY, REPLY_TAG, parse_call, stage_ms
from ..config import Service
from ..log import log
from ..yaml_value import ConfigError
from .loop import POLL_S, Loop

MAX_SEEN_IDS = 4096
# A server that has not answered for this long is taken to have lost the call, and is given the next.
GIVE_UP_S = 60.0


def find_service_type(service: Service) -> Any:
    try:
        return get_service(service.type)
    except (ImportError, AttributeError):
        raise ConfigError(f"{service.name} has the type {service.type}, which is not installed here") from None


class _Waiting(NamedTuple):
    event: Event
    request: bytes
    reply: Callable[[bytes, str], None]


class _ServiceClient:
    """Gives a server one call at a time. The rest wait here, where a call that has become late can still be dropped."""

    def __init__(self, loop: Loop, service: Service) -> None:
        self.service = service
        # Cyclone DDS discards a request that a busy server has not taken within its lifespan. Fast DDS does not.
        qos = QoSProfile(depth=1, lifespan=Duration(nanoseconds=stage_ms(service.deadline_ms) * 1_000_000))
        self._client = loop.node.create_client(find_service_type(service), service.name, qos_profile=qos)
        self._waiting: deque[_Waiting] = deque()
        self._response: Any = None
        self._give_up_at = 0.0
        loop.every(POLL_S, self._poll)

    def add(self, call: _Waiting) -> None:
        if len(self._waiting) >= MAX_PENDING_CALLS:
            return call.reply(b"", "too many calls are under way")
        self._waiting.append(call)
        self._poll()

    def _poll(self) -> None:
        if self._response and (time.monotonic() > self._give_up_at or not self._client.service_is_ready()):
            self._client.remove_pending_request(self._response)
            self._response = None
        while self._waiting and (not self._response or self._waiting[0].event.expired):
            call = self._waiting.popleft()
            if refusal := self._begin(call):
                call.reply(b"", refusal)

    def _begin(self, call: _Waiting) -> str | None:
        """Returns why the call was not made, if it was not."""
        if not self._client.service_is_ready():
            return "nothing on the robot serves it"
        try:
            request = deserialize_message(call.request, self._client.srv_type.Request)
        except RuntimeError:
            return "the robot has another definition of its type"
        if call.event.expired:
            return "the server is busy with an earlier call" if self._response else "it reached the robot too late"

        def answer(response: Any) -> None:
            call.reply(serialize_message(response.result()), "")
            if response is self._response:
                self._response = None

        self._response = self._client.call_async(request)
        self._give_up_at = time.monotonic() + max(GIVE_UP_S, self.service.deadline_ms / 1000)
        self._response.add_done_callback(answer)
        return None


class ServiceCaller:
    def __init__(self, loop: Loop, services: list[Service]) -> None:
        self._clients = {service.name: _ServiceClient(loop, service) for service in services}
        # A message may arrive twice if an end restarts.
        self._seen: OrderedDict[str, None] = OrderedDict()

    def handle_call(self, event: Event, robot: Robot) -> None:
        try:
            call = parse_call(event.data)
        except ValueError as error:
            log.warning("a service call was dropped: %s", error)
            return
        if call.id in self._seen:
            return
        self._seen[call.id] = None
        if len(self._seen) > MAX_SEEN_IDS:
            self._seen.popitem(last=False)
        client = self._clients.get(call.service)
        budget_ms = int(client.service.deadline_ms if client else GIVE_UP_S * 1000)

        def reply(cdr: bytes, error: str) -> None:
            data = call._replace(cdr=cdr, error=error).to_json()
            try:
                robot.message(REPLY_TAG, data, priority=PRIORITY, budget_ms=budget_ms)
            except ValueError as refusal:
                log.warning("the response of %s was dropped: %s", call.service, refusal)

        if client and client.service.type == call.type:
            client.add(_Waiting(event, call.cdr, reply))
        else:
            reply(b"", "the robot's config does not list it with this type")
