"""Offers the robot's services at the operator's end."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, NamedTuple

from rclpy.serialization import deserialize_message, serialize_message

from emberlink import Event, Operator, Outcome

from ..calls import CALL_TAG, MAX_PENDING_CALLS, PRIORITY, Call, parse_call, stage_ms
from ..config import Service
from ..log import log
from .loop import POLL_S, Loop
from .service_caller import find_service_type


class _Pending(NamedTuple):
    service: Service
    response_type: Any
    respond: Callable[[Any], None]
    ends_at: float


class ServiceProxy:
    def __init__(
        self, loop: Loop, services: list[Service], operator: Operator, robot: str, enabled: Callable[[], bool]
    ) -> None:
        self._loop, self._operator, self._robot, self._enabled = loop, operator, robot, enabled
        self._pending: dict[str, _Pending] = {}
        for service in services:
            self._serve(service)
        loop.every(POLL_S, self._fail_overdue)

    def handle_reply(self, event: Event) -> None:
        try:
            reply = parse_call(event.data)
        except ValueError as error:
            log.warning("the reply to a service call was dropped: %s", error)
            return
        pending = self._pending.get(reply.id)
        if pending is None or reply.error:
            return self._fail(reply.id, f"it was not called: {reply.error}")
        try:
            response = deserialize_message(reply.cdr, pending.response_type)
        except RuntimeError:
            return self._fail(reply.id, "it ran, but the robot has another definition of its type")
        del self._pending[reply.id]
        pending.respond(response)

    def _serve(self, service: Service) -> None:
        service_type = find_service_type(service)
        # rclpy sends at once whatever a callback returns, and has no way to answer later or never. So the callback
        # returns the request, and the method that would send it begins the call instead.
        server = self._loop.node.create_service(service_type, service.name, lambda request, _: request)
        send_response = server.send_response

        def begin(request: Any, header: Any) -> None:
            if self._enabled():
                ends_at = self._loop.arrivals.earliest() + service.deadline_ms / 1000
                respond = partial(send_response, header=header)
                self._call(_Pending(service, service_type.Response, respond, ends_at), request)

        server.send_response = begin

    def _call(self, pending: _Pending, request: Any) -> None:
        service = pending.service
        call = Call(uuid.uuid4().hex, service.name, service.type, serialize_message(request))
        self._pending[call.id] = pending
        budget_ms = int((pending.ends_at - time.monotonic()) * 1000) - stage_ms(service.deadline_ms)
        if len(self._pending) > MAX_PENDING_CALLS:
            return self._fail(call.id, "it was not called: too many calls are under way")
        if budget_ms < 1:
            return self._fail(call.id, "it was not called: it waited too long for this node")
        try:
            sent = self._operator.message(self._robot, CALL_TAG, call.to_json(), priority=PRIORITY, budget_ms=budget_ms)
        except ValueError as error:
            return self._fail(call.id, f"it was not called: {error}")
        sent.add_done_callback(lambda _: self._loop.hand_over(partial(self._handle_outcome, call.id, sent)))

    def _handle_outcome(self, call_id: str, sent: Future[Outcome]) -> None:
        if error := sent.exception():
            self._fail(call_id, f"it may not have been called: {error}")
        elif sent.result().outcome in ("missed", "unread"):
            self._fail(call_id, "it was not called: it did not reach the robot's node in time")

    def _fail_overdue(self) -> None:
        for call_id, pending in list(self._pending.items()):
            if time.monotonic() > pending.ends_at:
                self._fail(call_id, f"no response came in {pending.service.deadline_ms:g} ms; it may have run")

    def _fail(self, call_id: str, reason: str) -> None:
        """A ROS service cannot fail. A default response would pass for a real one, unless it has `success`."""
        pending = self._pending.pop(call_id, None)
        if pending is None:
            return
        log.warning("%s", f"{pending.service.name} failed: {reason}")
        fields = pending.response_type.get_fields_and_field_types()
        if fields.get("success") == "boolean":
            explanation = {"message": f"emberlink: {reason}"} if fields.get("message") == "string" else {}
            pending.respond(pending.response_type(success=False, **explanation))
