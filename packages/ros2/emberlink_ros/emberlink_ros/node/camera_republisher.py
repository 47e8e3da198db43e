"""Publishes a stream's pictures at the operator's end."""

from __future__ import annotations

import array
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from sensor_msgs.msg import Image

from emberlink import Operator, Picture, PixelFormat

from ..config import Camera
from ..picture_stamps import PictureStamps, encoding_of
from ..qos import Qos
from ..stamp_clock import NS_PER_S
from .graph import profile
from .loop import POLL_S, Loop
from .reader_thread import start_reader

# How soon a reader without pictures notices that it is no longer wanted.
IDLE_S = 1.0


class CameraRepublisher:
    def __init__(self, loop: Loop, camera: Camera, operator: Operator, robot: str) -> None:
        self._loop, self._camera, self._operator, self._robot = loop, camera, operator, robot
        self._publisher = loop.node.create_publisher(Image, camera.operator_topic, profile(Qos(True, False)))
        self._stamps = PictureStamps(camera.max_age_ms)
        # The format in which to ask for pictures, or None while there are none to ask for.
        self._pixel_format: PixelFormat | None = None
        self._thread: Any = None
        self._frame_id = ""
        loop.every(POLL_S, self._poll)

    def handle_streams(self, streams: list[Mapping[str, Any]]) -> None:
        picture = next((stream["picture"] for stream in streams if stream["name"] == self._camera.stream), None)
        pixel_format = picture and picture["pixelFormat"]
        self._pixel_format = "rgb24" if pixel_format == "yuv420p" else pixel_format

    def close(self) -> None:
        """Call this after closing the client, which ends the reader."""
        if self._thread:
            self._thread.join()

    def _wanted(self) -> PixelFormat | None:
        return self._pixel_format if self._publisher.get_subscription_count() > 0 else None

    def _poll(self) -> None:
        if not (self._thread and self._thread.is_alive()) and (pixel_format := self._wanted()):
            self._thread = start_reader(self._camera.stream, partial(self._read, pixel_format))

    def _read(self, pixel_format: PixelFormat) -> None:
        stream = self._camera.stream
        with suppress(TimeoutError):
            for picture in self._operator.pictures(self._robot, stream, pixel_format=pixel_format, timeout=IDLE_S):
                if self._wanted() != pixel_format:
                    return
                self._publish(picture)

    def _publish(self, picture: Picture) -> None:
        # A picture lacks it if that part of the frame's header was lost.
        self._frame_id = picture.frame_id or self._frame_id
        stamp_ns = self._stamps.next_stamp_ns(picture, self._loop.ros_ns())
        if stamp_ns is None:
            return
        width, height = picture.size
        image = Image(width=width, height=height, step=len(picture.pixels) // height, encoding=encoding_of(picture))
        image.header.stamp.sec, image.header.stamp.nanosec = divmod(stamp_ns, NS_PER_S)
        image.header.frame_id = self._frame_id
        # rclpy checks any other sequence byte by byte.
        image.data = array.array("B", picture.pixels)
        self._publisher.publish(image)
