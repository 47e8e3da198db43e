"""Merges tf2_msgs/TFMessage by frame. Many nodes publish on /tf, so its newest message is only a part of the tree."""

from __future__ import annotations

import struct
from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

from .log import log

TF_TYPE = "tf2_msgs/msg/TFMessage"
MAX_FRAMES = 4096
# A moving frame that is no longer published is dropped after this long, which is the length of tf2's buffer.
KEEP_S = 10.0
# A stamp that is further back than this is not a late message, but a clock that was reset.
REORDER_NS = 1_000_000_000
# The encapsulation header of plain CDR, by byte order. Alignment counts from its end.
BYTE_ORDERS = {b"\0\0": ">", b"\0\1": "<"}
HEADER_BYTES = 4


class Transform(NamedTuple):
    stamp_ns: int
    parent: bytes
    child: bytes
    # The translation and the quaternion, as little-endian doubles.
    pose: bytes


def is_static(topic: str) -> bool:
    return topic.endswith("/tf_static")


def parse_transforms(message: bytes) -> list[Transform]:
    """Reads the CDR directly, which is many times faster than rclpy's messages. Raises ValueError if it is damaged."""
    order, offset = BYTE_ORDERS.get(message[:2]), HEADER_BYTES
    if order is None:
        raise ValueError("it is not plain CDR")

    def take(length: int, alignment: int) -> bytes:
        nonlocal offset
        offset += -(offset - HEADER_BYTES) % alignment + length
        if offset > len(message):
            raise ValueError("it is cut short")
        return message[offset - length:offset]

    def count() -> int:
        return int(struct.unpack(f"{order}I", take(4, 4))[0])

    transforms = []
    for _ in range(count()):
        sec, nanosec = struct.unpack(f"{order}iI", take(8, 4))
        if nanosec >= 1_000_000_000:
            raise ValueError("a stamp's nanosec is a second or more")
        parent, child = take(count(), 1)[:-1], take(count(), 1)[:-1]
        pose = struct.pack("<7Q", *struct.unpack(f"{order}7Q", take(56, 8)))
        transforms.append(Transform(sec * 1_000_000_000 + nanosec, parent, child, pose))
    return transforms


def serialize_transforms(transforms: list[Transform]) -> bytes:
    body = bytearray(struct.pack("<I", len(transforms)))
    for stamp_ns, parent, child, pose in transforms:
        body += struct.pack("<iI", *divmod(stamp_ns, 1_000_000_000))
        for name in (parent, child):
            body += bytes(-len(body) % 4) + struct.pack("<I", len(name) + 1) + name + b"\0"
        body += bytes(-len(body) % 8) + pose
    return b"\0\1\0\0" + body


class TransformTree:
    """The newest transform of each pair of frames. A frame has one parent, so a new parent replaces the old pair."""

    def __init__(self, static: bool) -> None:
        self._static = static
        self._by_child: OrderedDict[bytes, tuple[Transform, float]] = OrderedDict()

    def merge(self, transforms: Iterable[Transform], now: float) -> list[Transform]:
        """Returns those that were new."""
        changed = []
        for transform in transforms:
            kept, _ = self._by_child.get(transform.child, (None, 0.0))
            if kept and not self._static and 0 < kept.stamp_ns - transform.stamp_ns < REORDER_NS:
                continue
            if transform != kept:
                changed.append(transform)
            self._by_child[transform.child] = transform, now
            self._by_child.move_to_end(transform.child)
            if len(self._by_child) > MAX_FRAMES:
                self._by_child.popitem(last=False)
                log.warning("there are over %d tf frames, so the oldest are left out", MAX_FRAMES)
        return changed

    def current(self, now: float) -> list[Transform]:
        return [transform for transform, at in self._by_child.values() if self._static or now - at <= KEEP_S]
