"""Keeps the frames that were replaced before they were written, so that no hot spot is missed."""

from __future__ import annotations

import sys
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from .call import _Call, _ignore

_MAX_STREAMS = 8
# When a stream passes either limit, two neighbouring frames are merged. That keeps each peak but blurs its time.
_MAX_SKIPPED_FRAMES = 256
_MAX_SKIPPED_BYTES = 16 << 20
# A new frame may have to wait behind one batch of skipped frames. A batch always has at least one frame.
_SKIPPED_BATCH_BYTES = 1 << 17
# In a longer queue than this, frames that are close in time are merged too, so that a burst does not delay an alert.
_BURST_FRAMES = 8
_BURST_INTERVAL_S = 0.05


@dataclass(frozen=True)
class _SkippedFrame:
    """A frame that will not be shown, or the hottest pixels of all those from `first_at` to `last_at`."""

    first_at: float
    last_at: float
    pixels: bytes


class _SkippedFrameQueue:
    """The frames that newer ones have replaced, kept until `send` has checked them for hot spots."""

    def __init__(self) -> None:
        # Only frames of one stream and shape can be merged, so the fields of their line are the key. Oldest first.
        self._queues: OrderedDict[tuple[tuple[str, Any], ...], list[_SkippedFrame]] = OrderedDict()
        self._disabled: set[tuple[str | None, str]] = set()
        self.dropped = 0

    def __len__(self) -> int:
        return sum(map(len, self._queues.values()))

    def add(self, frame: _Call) -> None:
        pixel_format = frame.fields["pixelFormat"]
        if pixel_format not in ("gray", "gray16le") or (frame.fields["stream"], pixel_format) in self._disabled:
            return
        if frame.fields.get("depth"):
            return
        fields = {name: value for name, value in frame.fields.items() if name not in ("stamp", "frameId")}
        queue = self._queues.setdefault(tuple({**fields, "skipped": True}.items()), [])
        made_at = frame.made_at or 0.0
        queue.append(_SkippedFrame(made_at, made_at, frame.pixels))
        queue.sort(key=lambda skipped: skipped.first_at)
        sample_bytes = 2 if pixel_format == "gray16le" else 1
        if len(queue) > _BURST_FRAMES and queue[-1].last_at - queue[-2].first_at < _BURST_INTERVAL_S:
            self._merge(queue, len(queue) - 2, sample_bytes)
        elif len(queue) > min(_MAX_SKIPPED_FRAMES, _MAX_SKIPPED_BYTES // len(frame.pixels)):
            self._merge(queue, self._closest_pair(queue), sample_bytes)
        if len(self._queues) > _MAX_STREAMS:
            self.dropped += len(self._queues.popitem(last=False)[1])

    def take_batch(self) -> list[_Call]:
        """Removes and returns the oldest frames of one stream. The streams take turns."""
        if not self._queues:
            return []
        fields, queue = self._queues.popitem(last=False)
        count = max(1, _SKIPPED_BATCH_BYTES // len(queue[0].pixels))
        if queue[count:]:
            self._queues[fields] = queue[count:]
        return [
            _Call("frame", dict(fields), {"taken": _ignore}, "wait", old.first_at, pixels=old.pixels)
            for old in queue[:count]
        ]

    def disable(self, frame: _Call) -> None:
        """Stops keeping frames of this one's stream and format, since `send` does not check them."""
        disabled = {name: frame.fields[name] for name in ("stream", "pixelFormat")}
        self._disabled.add((disabled["stream"], disabled["pixelFormat"]))
        for fields in [fields for fields in self._queues if disabled.items() <= set(fields)]:
            del self._queues[fields]

    def enable_all(self) -> None:
        """Keeps frames of every stream again, since the next `send` may have other settings."""
        self._disabled.clear()

    @staticmethod
    def _closest_pair(queue: list[_SkippedFrame]) -> int:
        """Returns the index of the pair whose merge would overstate an age by the smallest share."""
        now = time.monotonic()

        def age_error(i: int) -> float:
            return (queue[i + 1].last_at - queue[i].first_at) / (1 + now - queue[i + 1].last_at)

        return min(range(len(queue) - 1), key=age_error)

    @staticmethod
    def _merge(queue: list[_SkippedFrame], i: int, sample_bytes: int) -> None:
        """Merges two neighbours. The result has the earlier time, so no age is understated."""
        earlier, later = queue[i:i + 2]
        pixels = _pixelwise_max(earlier.pixels, later.pixels, sample_bytes)
        queue[i:i + 2] = [_SkippedFrame(earlier.first_at, max(earlier.last_at, later.last_at), pixels)]


def _pixelwise_max(first: bytes, second: bytes, sample_bytes: int) -> bytes:
    """Returns the greater of each pair of little-endian samples."""
    numpy = sys.modules.get("numpy")
    if numpy is not None and hasattr(numpy, "frombuffer"):
        kind = f"<u{sample_bytes}"
        return bytes(numpy.maximum(numpy.frombuffer(first, kind), numpy.frombuffer(second, kind)).astype(kind).data)
    # A Python loop would hold up the camera, so the samples are compared as SIMD lanes of one large integer.
    a, b = int.from_bytes(first, "little"), int.from_bytes(second, "little")
    top = int.from_bytes((bytes(sample_bytes - 1) + b"\x80") * (len(first) // sample_bytes), "little")
    differ = a ^ b
    # A lane's top bit survives this subtraction where the lower bits of a are at least those of b.
    lower_wins = (a | top) - ((b | top) ^ top)
    a_wins = (lower_wins ^ ((lower_wins ^ a) & differ)) & top
    lanes = (a_wins << 1) - (a_wins >> (8 * sample_bytes - 1))
    return (b ^ (differ & lanes)).to_bytes(len(first), "little")
