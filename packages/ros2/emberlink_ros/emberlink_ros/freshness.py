"""Decides whether a value from the link may be published. A ROS message cannot say how old it is."""

from __future__ import annotations

from .config import Topic

# A value made this long before its first subscriber came still counts as meant for it. `ros2 topic pub --once` needs
# that, since the far end learns of the topic only when it is published.
LATE_SUBSCRIBER_MS = 2000


def is_fresh(topic: Topic, age_max_ms: float, subscribed_for_ms: float) -> bool:
    return age_max_ms <= min(topic.max_age_ms, subscribed_for_ms + LATE_SUBSCRIBER_MS)


def may_publish_old(topic: Topic, latched: bool, all_want_history: bool) -> bool:
    """Publishing reaches every subscriber. On the robot, one that asked only for news might act on an old goal."""
    return latched and (all_want_history or not topic.towards_robot)
