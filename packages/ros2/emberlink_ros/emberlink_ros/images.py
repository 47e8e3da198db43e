"""Converts sensor_msgs' Image and CompressedImage into frames for the link."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy

from emberlink import ImageFormat, InputFormat

# For each encoding: the format on the link, the type of a sample, and the samples in a pixel.
ENCODINGS: dict[str, tuple[InputFormat, str, int]] = {
    "rgb8": ("rgb24", "u1", 3),
    "bgr8": ("bgr24", "u1", 3),
    "8UC3": ("bgr24", "u1", 3),
    "rgba8": ("rgba", "u1", 4),
    "bgra8": ("bgra", "u1", 4),
    "mono8": ("gray", "u1", 1),
    "8UC1": ("gray", "u1", 1),
    "mono16": ("gray16le", "u2", 1),
    "16UC1": ("gray16le", "u2", 1),
    "32FC1": ("gray16le", "f4", 1),
    "yuv422_yuy2": ("yuyv422", "u1", 2),
    "yuyv": ("yuyv422", "u1", 2),
    "yuv422": ("yuyv422", "u1", 2),
    "uyvy": ("yuyv422", "u1", 2),
}
CHROMA_FIRST = ("yuv422", "uyvy")
# REP 118 gives depth as millimetres in the first, and as metres in the second.
DEPTH_ENCODINGS = ("16UC1", "32FC1")
JPEG_START, PNG_START = b"\xff\xd8\xff", b"\x89PNG"
# compressed_depth_image_transport puts a header of this length before its PNG.
DEPTH_HEADER_BYTES = 12


class Frame(NamedTuple):
    pixels: Any
    size: tuple[int, int] | None
    pixel_format: InputFormat | ImageFormat
    depth: bool


def from_image(image: Any, depth: bool | None) -> Frame:
    """Returns the rows without their padding, in little-endian order. Raises ValueError for a bad image."""
    if image.encoding not in ENCODINGS:
        raise ValueError(f"the encoding {image.encoding[:40]!r} is not one of {', '.join(ENCODINGS)}")
    pixel_format, kind, channels = ENCODINGS[image.encoding]
    sample = numpy.dtype((">" if image.is_bigendian else "<") + kind)
    width, height, step = image.width, image.height, image.step
    row_bytes = width * channels * sample.itemsize
    if not (0 < row_bytes <= step and 0 < step * height <= len(image.data)):
        shape = f"a {width}x{height} {image.encoding} image"
        raise ValueError(f"{shape} cannot have a step of {step} and {len(image.data)} bytes")
    if pixel_format == "yuyv422" and width % 2:
        raise ValueError(f"a {image.encoding} image needs an even width, not {width}")
    strides = step, channels * sample.itemsize, sample.itemsize
    pixels: Any = numpy.ndarray((height, width, channels), sample, image.data, strides=strides)
    if image.encoding in CHROMA_FIRST:
        pixels = pixels[:, :, ::-1]
    elif kind == "f4":
        pixels = _millimetres(pixels)
    elif kind == "u2":
        pixels = pixels.astype("<u2", copy=False)
    is_depth = pixel_format == "gray16le" and (image.encoding in DEPTH_ENCODINGS if depth is None else depth)
    return Frame(pixels.tobytes(), (width, height), pixel_format, is_depth)


def from_compressed(image: Any, depth: bool | None) -> Frame:
    """Leaves the decoding to `send`. Raises ValueError for a format that it cannot decode."""
    data, encoding = bytes(image.data), image.format.split(";")[0].strip()
    if data.startswith(JPEG_START):
        return Frame(data, None, "jpeg", False)
    if "compressedDepth" in image.format and encoding == "16UC1":
        data = data[DEPTH_HEADER_BYTES:]
    if data.startswith(PNG_START):
        return Frame(data, None, "png", encoding in DEPTH_ENCODINGS if depth is None else depth)
    raise ValueError(f"the data of format {image.format[:40]!r} is neither JPEG nor PNG; list the raw topic instead")


def _millimetres(metres: Any) -> Any:
    """NaN, the infinities and all that 16 bits cannot hold become 0, which means no reading."""
    with numpy.errstate(all="ignore"):
        rounded = numpy.rint(metres * 1000)
        return numpy.where((rounded > 0) & (rounded <= 0xFFFF), rounded, 0).astype("<u2")
