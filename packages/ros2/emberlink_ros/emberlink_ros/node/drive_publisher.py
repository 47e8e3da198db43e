"""Publishes the operator's drive commands on the robot."""

from __future__ import annotations

from geometry_msgs.msg import Twist, TwistStamped

from ..config import Drive
from ..drive_state import DriveState
from ..qos import Qos
from ..velocity import Velocity
from .graph import profile
from .loop import POLL_S, Loop


def start_drive_publisher(loop: Loop, drive: Drive) -> DriveState:
    """The client's threads publish directly, so a busy executor delays no halt."""
    node = loop.node
    publisher = node.create_publisher(TwistStamped if drive.stamped else Twist, drive.topic, profile(Qos(True, False)))

    def publish(velocity: Velocity) -> None:
        message = TwistStamped()
        message.header.stamp, message.header.frame_id = node.get_clock().now().to_msg(), drive.frame_id
        twist = message.twist
        twist.linear.x, twist.linear.y, twist.angular.z = velocity
        publisher.publish(message if drive.stamped else twist)

    state = DriveState(drive.top_speeds, publish)
    loop.every(POLL_S, lambda: state.poll(publisher.get_subscription_count() > 0))
    return state
