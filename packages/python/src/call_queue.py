"""Decides which calls are kept, and in which order they are written."""

from __future__ import annotations

import itertools
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterator

from .call import _Call
from .events import _Fields
from .skipped_frames import _MAX_STREAMS, _SkippedFrameQueue

# A stop may have to wait behind one batch of lines, so a batch is small.
_BATCH_BYTES = 1 << 16
# These match the limits of `send` and `recv` on pending calls, so that a call which is queued is not refused later.
_MAX_CALLS = {"alert": 256, "message": 256, "request": 256, "telemetry": 256}
_MAX_OTHER_CALLS = 4096


class _CallQueue:
    """The pending calls. The code that removes a call must settle its future, and must hold no lock when it does."""

    def __init__(self) -> None:
        self._unwritten: OrderedDict[Hashable, _Call] = OrderedDict()
        self._frames: OrderedDict[Hashable, _Call] = OrderedDict()
        self._written: dict[int, _Call] = {}
        self._counts: Counter[str] = Counter()
        self._frames_in_socket = 0
        self.skipped = _SkippedFrameQueue()
        # True while `send` is exiting and refuses frames. They wait for the next `send`.
        self._frames_refused = False

    def __iter__(self) -> Iterator[_Call]:
        return itertools.chain(self._written.values(), self._unwritten.values(), self._frames.values())

    @property
    def all_written(self) -> bool:
        return not (self._unwritten or (not self._frames_refused and (self._frames or self.skipped)))

    @property
    def has_requests(self) -> bool:
        return self._counts["request"] > 0

    def add(self, call: _Call) -> _Call | None:
        """Queues a call and returns it, or the same stop if one is queued. Returns None if the queue is full."""
        queue, key = self._locate(call)
        if key in queue and call.type == "stop":
            return queue[key]
        if key not in queue:
            full = self._counts[call.quota] >= _MAX_CALLS.get(call.quota, _MAX_OTHER_CALLS)
            if full or (queue is self._frames and len(queue) >= _MAX_STREAMS):
                return None
            self._counts[call.quota] += 1
        elif queue is self._frames:
            self.skipped.add(queue[key])
        queue[key] = call
        if call.type == "stop":
            queue.move_to_end(key, last=False)
        return call

    def take_batch(self, only_stops: bool) -> list[_Call]:
        """Returns the calls to write next, and marks them as written.

        Frames go last, and only when `send` has taken the previous ones, because a socket can buffer seconds of video.
        """
        calls, length = [], 0
        for call in self._unwritten.values():
            if length >= _BATCH_BYTES or (only_stops and call.type != "stop"):
                break
            calls.append(call)
            length += len(call.text) + len(call.pixels)
        frames_may_go = not (only_stops or self._frames_in_socket or self._frames_refused)
        if frames_may_go:
            calls += itertools.islice(self._frames.values(), 1)
        for call in calls:
            queue, key = self._locate(call)
            del queue[key]
        # Skipped frames follow the newest frame, so that they do not make the picture older.
        skipped = self.skipped.take_batch() if frames_may_go else []
        self._counts["frame"] += len(skipped)
        for call in calls + skipped:
            call.written = True
            self._frames_in_socket += call.type == "frame"
            if call.results:
                self._written[call.ref] = call
            else:
                self._counts[call.quota] -= 1
        return calls + skipped

    def apply_reply(self, call: _Call, reply: _Fields) -> None:
        """Applies what a reply means for later calls."""
        if reply["type"] == "held":
            # The message has arrived and waits for a reader. `send` limits those itself, so it leaves this quota.
            self._counts[call.quota] -= 1
            call.quota = "held"
            self._counts[call.quota] += 1
        elif call.type == "frame" and reply.get("inspected") is False:
            self.skipped.disable(call)
        elif call.type == "frame" and reply.get("code") == "closed":
            self._frames_refused = True
            self.skipped.add(call)

    def find(self, reply: _Fields) -> _Call | None:
        if "ref" in reply:
            return self._written.get(reply["ref"])
        if reply["type"] != "outcome":
            return None
        named = (reply["id"], reply.get("robot"))
        return next((call for call in self._written.values() if (call.id, call.fields.get("robot")) == named), None)

    def remove(self, call: _Call) -> None:
        if self._written.pop(call.ref, None):
            self._frames_in_socket -= call.type == "frame"
        else:
            queue, key = self._locate(call)
            del queue[key]
        self._counts[call.quota] -= 1

    def remove_all(self, condition: Callable[[_Call], bool]) -> list[_Call]:
        calls = [call for call in self if condition(call)]
        for call in calls:
            self.remove(call)
        return calls

    def requeue(self) -> list[_Call]:
        """After a disconnection, queues again the calls to resend. Removes and returns the other written calls."""
        lost = self.remove_all(lambda call: call.ref in self._written and call.when_down != "resend")
        self._frames_refused = False
        self.skipped.enable_all()
        for call in lost:
            if call.type == "frame":
                self.skipped.add(call)
        for call in reversed(self._written.values()):
            call.key, call.written = None, False
            self._unwritten[call.ref] = call
            self._unwritten.move_to_end(call.ref, last=False)
        self._written.clear()
        for key in [key for key, call in self._unwritten.items() if call.type == "stop"]:
            self._unwritten.move_to_end(key, last=False)
        return lost

    def _locate(self, call: _Call) -> tuple[OrderedDict[Hashable, _Call], Hashable]:
        queue = self._frames if call.type == "frame" else self._unwritten
        return queue, call.ref if call.key is None else (call.type, call.key)
