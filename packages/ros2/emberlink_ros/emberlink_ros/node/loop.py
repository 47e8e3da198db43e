"""The node's main thread, which runs ROS's callbacks, the periodic work, and the work that other threads hand it."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.executors import SingleThreadedExecutor

from ..arrival_clock import ArrivalClock
from ..log import log

POLL_S = 0.05
# How soon a new publisher is noticed. Each look at the graph costs CPU.
GRAPH_POLL_S = 0.2
MAX_HANDED_OVER = 4096


@dataclass
class _Periodic:
    work: Callable[[], None]
    period_s: float
    due_at: float = 0.0


class Loop:
    """It uses no ROS timers, since those stand still with simulated time, and zeros must not."""

    def __init__(self, node: Any) -> None:
        self.node = node
        self.arrivals = ArrivalClock()
        self._periodic: list[_Periodic] = []
        self._handed_over: deque[Callable[[], None]] = deque()
        self._guard = node.create_guard_condition(self._run_handed_over)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)

    def ros_ns(self) -> int:
        return int(self.node.get_clock().now().nanoseconds)

    def every(self, period_s: float, work: Callable[[], None]) -> None:
        self._periodic.append(_Periodic(work, period_s))

    def hand_over(self, work: Callable[[], None]) -> None:
        """Any thread may call this."""
        if len(self._handed_over) >= MAX_HANDED_OVER:
            log.warning("the node is overloaded, and has dropped an event from the link")
            return
        self._handed_over.append(work)
        self._guard.trigger()

    def run(self, until: Callable[[], bool]) -> None:
        while not until():
            self._executor.spin_once(POLL_S)
            self.arrivals.poll()
            if self.arrivals.awaits_round:
                self._guard.trigger()
            now = time.monotonic()
            for periodic in self._periodic:
                if now >= periodic.due_at:
                    periodic.due_at = max(periodic.due_at + periodic.period_s, now)
                    periodic.work()

    def _run_handed_over(self) -> None:
        self.arrivals.note_round()
        while self._handed_over:
            self._handed_over.popleft()()
