"""Chooses which pictures the operator's end publishes as an Image, and with which stamp."""

from __future__ import annotations

from emberlink import Picture

NS_PER_MS = 1_000_000
# Ages are rounded to whole milliseconds, so two datings of one frame may differ by this much.
SAME_FRAME_NS = 2 * NS_PER_MS
# A frame's stamp can be lost on the link. Only after this many pictures without one is the camera taken to give none.
MAX_LOST_STAMPS = 10


def encoding_of(picture: Picture) -> str:
    if picture.pixel_format == "gray16le":
        return "16UC1" if picture.depth else "mono16"
    return "mono8" if picture.pixel_format == "gray" else "rgb8"


class PictureStamps:
    """After a loss, a picture's parts come from different frames. An Image has one stamp, so it gets the oldest's."""

    def __init__(self, max_age_ms: float) -> None:
        self._max_age_ms = max_age_ms
        self._last_ns: int | None = None
        self._since_stamped = MAX_LOST_STAMPS

    def next_stamp_ns(self, picture: Picture, ros_ns: int) -> int | None:
        """Returns None if the picture is too old, or if its oldest part is from the frame that was last published."""
        age_max_ms = picture.age_max_ms
        self._since_stamped = 0 if picture.stamp else self._since_stamped + 1
        # A stamp from this end's clock must not come between the robot's.
        if age_max_ms > self._max_age_ms or 0 < self._since_stamped <= MAX_LOST_STAMPS:
            return None
        if picture.stamp is None:
            stamp_ns = ros_ns - int(age_max_ms * NS_PER_MS)
        else:
            sec, nanosec = picture.stamp
            stamp_ns = (sec * 1000 - picture.fields.get("stampLeadMs", 0)) * NS_PER_MS + nanosec
        if self._last_ns is not None and abs(stamp_ns - self._last_ns) <= SAME_FRAME_NS:
            return None
        self._last_ns = stamp_ns
        return max(0, stamp_ns)
