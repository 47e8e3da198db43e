"""Turns a header's stamp into a time on the monotonic clock."""

from __future__ import annotations

import bisect
from collections import deque

from .log import log

NS_PER_S = 1_000_000_000
# Nothing is fresh at this age, so greater ages are cut to it.
MAX_AGE_S = 3600.0
# A stamp that is this far from the clock is more likely a mistake than a delay.
SUSPECT_AGE_S, SUSPECT_LEAD_S = 60.0, 0.1
# A publisher's lead is remembered for one to two of these periods. A shorter one forgets a step of its clock sooner.
LEAD_PERIOD_S = 30.0
MAX_SAMPLES = 2048


class SimulatedTime:
    """Remembers when simulated time passed each value, since it may run at any speed, or stand still."""

    def __init__(self) -> None:
        self._samples: deque[tuple[int, float]] = deque(maxlen=MAX_SAMPLES)

    def note(self, ros_ns: int, now: float) -> None:
        if self._samples and ros_ns < self._samples[-1][0]:
            self._samples.clear()
        if not self._samples or ros_ns > self._samples[-1][0]:
            self._samples.append((ros_ns, now))

    def reached_at(self, stamp_ns: int) -> float | None:
        """Returns when the clock first showed its last value at or before the stamp. None if the stamp is ahead."""
        if not self._samples or stamp_ns > self._samples[-1][0]:
            return None
        ros_ns, at = self._samples[max(0, bisect.bisect(self._samples, (stamp_ns + 1,)) - 1)]
        return at - max(0, ros_ns - stamp_ns) / NS_PER_S


class StampClock:
    """Dates the messages of one topic. The result is never later than their arrival."""

    def __init__(self, topic: str, simulated: SimulatedTime | None = None) -> None:
        self._topic, self._simulated = topic, simulated
        # The most by which a stamp was ahead of the clock, by the number of its period.
        self._leads_s: dict[int, float] = {}

    def made_at(self, stamp_ns: int, ros_ns: int, now: float, arrived_at: float) -> float:
        """`ros_ns` and `now` are the ROS clock and the monotonic clock at one moment. A zero stamp says nothing."""
        if stamp_ns == 0:
            return arrived_at
        age_s = (ros_ns - stamp_ns) / NS_PER_S
        if not -SUSPECT_LEAD_S < age_s < SUSPECT_AGE_S:
            advice = "check use_sim_time, and the clock of its publisher"
            side = "behind" if age_s > 0 else "ahead of"
            log.warning("the stamps of %s are %.1f s %s this node's clock; %s", self._topic, abs(age_s), side, advice)
        if self._simulated:
            self._simulated.note(ros_ns, now)
            reached_at = self._simulated.reached_at(stamp_ns)
            made_at = arrived_at if reached_at is None else reached_at
        else:
            made_at = now - age_s - self._lead_s(-age_s, now)
        return min(arrived_at, max(made_at, now - MAX_AGE_S))

    def _lead_s(self, lead_s: float, now: float) -> float:
        """Returns how far the publisher's clock is ahead at least. Without it, that lead would hide a delay."""
        period = int(now // LEAD_PERIOD_S)
        self._leads_s = {each: self._leads_s.get(each, 0.0) for each in (period - 1, period)}
        self._leads_s[period] = max(self._leads_s[period], lead_s)
        return max(self._leads_s.values())
