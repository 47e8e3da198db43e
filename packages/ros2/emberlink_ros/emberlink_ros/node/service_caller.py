"""Calls the robot's services for the operator."""

from __future__ import annotations

import time
from collections import OrderedDict
from typing import Any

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


def find_service_type(service: Service) -> Any:
    try:
        return get_service(service.type)
    except (ImportError, AttributeError):
        raise ConfigError(f"{service.name} has the type {service.type}, which is not installed here") from None


class ServiceCaller:
    def __init__(self, loop: Loop, services: list[Service]) -> None:
        self._clients: dict[str, tuple[Service, Any]] = {}
        for service in services:
            # DDS discards a request that a busy server has not taken within its lifespan.
            qos = QoSProfile(depth=10, lifespan=Duration(nanoseconds=stage_ms(service.deadline_ms) * 1_000_000))
            client = loop.node.create_client(find_service_type(service), service.name, qos_profile=qos)
            self._clients[service.name] = service, client
        # For each response that is awaited: its client, and when to give up.
        self._pending: dict[Any, tuple[Any, float]] = {}
        # A message may arrive twice if an end restarts.
        self._seen: OrderedDict[str, None] = OrderedDict()
        loop.every(POLL_S, self._forget_overdue)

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
        service, client = self._clients.get(call.service, (None, None))
        budget_ms = int(service.deadline_ms) if service else 10_000

        def reply(cdr: bytes = b"", error: str = "") -> None:
            data = call._replace(cdr=cdr, error=error).to_json()
            try:
                robot.message(REPLY_TAG, data, priority=PRIORITY, budget_ms=budget_ms)
            except ValueError as refusal:
                log.warning("the response of %s was dropped: %s", call.service, refusal)

        if service is None or client is None or service.type != call.type:
            return reply(error="the robot's config does not list it with this type")
        if not client.service_is_ready():
            return reply(error="nothing on the robot serves it")
        if len(self._pending) >= MAX_PENDING_CALLS:
            return reply(error="too many calls are under way")
        try:
            request = deserialize_message(call.cdr, client.srv_type.Request)
        except RuntimeError:
            return reply(error="the robot has another definition of its type")
        if event.expired:
            return reply(error="it reached the robot too late")
        response = client.call_async(request)
        self._pending[response] = client, time.monotonic() + budget_ms / 1000

        def answer(_: object) -> None:
            if self._pending.pop(response, None):
                reply(serialize_message(response.result()))

        response.add_done_callback(answer)

    def _forget_overdue(self) -> None:
        for response, (client, ends_at) in list(self._pending.items()):
            if time.monotonic() > ends_at:
                client.remove_pending_request(response)
                del self._pending[response]
