"""Offers a camera's images to the link as a video stream."""

from __future__ import annotations

import time
from typing import Any

from sensor_msgs.msg import CompressedImage, Image

from emberlink import Robot

from ..config import Camera
from ..images import from_compressed, from_image
from ..log import log
from ..qos import Qos, to_request
from ..stamp_clock import NS_PER_S, SimulatedTime, StampClock
from .graph import profile, watch_publishers
from .loop import Loop

TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}


class CameraSender:
    def __init__(self, loop: Loop, camera: Camera, robot: Robot, simulated: SimulatedTime | None) -> None:
        self._loop, self._camera, self._robot = loop, camera, robot
        self._clock = StampClock(camera.topic, simulated)
        self._subscription: Any = None
        watch_publishers(loop, camera.topic, self._subscribe)

    def _subscribe(self, type_name: str, publishers: list[Qos]) -> None:
        node, topic = self._loop.node, self._camera.topic
        if self._subscription:
            node.destroy_subscription(self._subscription)
            self._subscription = None
        if type_name not in TYPES:
            log.error("%s is a %s, but a camera must be an Image or a CompressedImage", topic, type_name)
            return
        # A latched image without a stamp would pass for new.
        qos = to_request(publishers)._replace(latched=False)
        self._subscription = node.create_subscription(TYPES[type_name], topic, self._offer, profile(qos))
        log.info("sending %s as the stream %s", topic, self._camera.stream)

    def _offer(self, image: Any) -> None:
        camera, stamp = self._camera, image.header.stamp
        stamp_ns, arrived_at = stamp.sec * NS_PER_S + stamp.nanosec, self._loop.arrivals.earliest()
        made_at = self._clock.made_at(stamp_ns, self._loop.ros_ns(), time.monotonic(), arrived_at)
        try:
            frame = (from_image if isinstance(image, Image) else from_compressed)(image, camera.depth)
            self._robot.offer_frame(
                frame.pixels,
                frame.size,
                frame.pixel_format,
                stream=camera.stream,
                made_at=made_at,
                stamp=divmod(stamp_ns, NS_PER_S) if stamp_ns else None,
                frame_id=image.header.frame_id,
                depth=frame.depth,
            )
        except ValueError as error:
            log.warning("an image on %s was dropped: %s", camera.topic, error)
