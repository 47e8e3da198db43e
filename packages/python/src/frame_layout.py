"""Finds the size, format and stride of a frame that a program offers."""

from __future__ import annotations

import array
import sys
from typing import Any, Literal

from .events import _Fields, PixelFormat

InputFormat = Literal[PixelFormat, "bgr24", "rgba", "bgra", "yuyv422", "nv12"]
ImageFormat = Literal["jpeg", "png"]
_MAX_FRAME_ID_BYTES = 255
_MAX_FRAME_SIZE = (1920, 1080)
# The bytes of one pixel in the first plane.
_PIXEL_BYTES = {
    "gray": 1, "gray16le": 2, "rgb24": 3, "bgr24": 3, "rgba": 4, "bgra": 4, "yuv420p": 1, "nv12": 1, "yuyv422": 2,
}
_FORMAT_BY_CHANNELS: dict[tuple[int, ...], InputFormat] = {(3,): "rgb24", (4,): "rgba"}


def _header_fields(stamp: tuple[int, int] | None, frame_id: str | None) -> _Fields:
    """Checks a frame's stamp and frame id, and returns their fields."""
    if frame_id is not None and (not isinstance(frame_id, str) or len(frame_id.encode()) > _MAX_FRAME_ID_BYTES):
        raise ValueError(f"frame_id must be text of at most {_MAX_FRAME_ID_BYTES} bytes")
    if stamp is None:
        return {"frameId": frame_id}
    try:
        sec, nanosec = (part.__index__() for part in stamp)
    except (AttributeError, TypeError, ValueError):
        raise TypeError(f"stamp must be two whole numbers, (sec, nanosec), not {stamp!r}") from None
    if not 0 <= nanosec < 10**9:
        raise ValueError(f"a stamp's nanosec must be from 0 to 999999999, not {nanosec}")
    return {"stamp": {"sec": sec, "nanosec": nanosec}, "frameId": frame_id}


def _copy_frame(
    frame: Any, size: tuple[int, int] | None, pixel_format: InputFormat | ImageFormat | None, stride: int | None
) -> tuple[_Fields, bytes]:
    """Checks a frame. Returns the fields that describe it, and a copy of its pixels."""
    try:
        view = memoryview(frame)
    except TypeError:
        raise TypeError(f"a frame must be bytes or have a buffer, as an array has, not {type(frame)}") from None
    if view.format.lstrip("@=<>!") not in ("B", "c", "H"):
        raise ValueError(f"a frame's samples must be uint8 or uint16, not of the struct format {view.format!r}")
    if pixel_format == "jpeg" or pixel_format == "png":
        if not view.nbytes:
            raise ValueError(f"this {pixel_format} frame is empty")
        return {"pixelFormat": pixel_format, "bytes": view.nbytes}, view.tobytes()
    shape, wide = tuple(view.shape or ()), view.itemsize == 2
    pixel_format = pixel_format or ("gray16le" if wide else _FORMAT_BY_CHANNELS.get(shape[2:], "gray"))
    if pixel_format not in _PIXEL_BYTES:
        raise ValueError(f"pixel_format must be one of {', '.join(_PIXEL_BYTES)}, jpeg, png, not {pixel_format!r}")
    if wide and pixel_format != "gray16le":
        raise ValueError(f"16-bit samples are gray16le, not {pixel_format}")
    planar = pixel_format in ("yuv420p", "nv12")
    width, height = size = _frame_size(shape, size, planar, stride is not None)

    row_bytes = _PIXEL_BYTES[pixel_format] * (width + width % 2 if pixel_format == "yuyv422" else width)
    if len(shape) > 1 and view.nbytes == _frame_bytes(size, pixel_format, row_bytes):
        # A view that leaves the padding out is copied without it, whatever the stride of the memory beneath.
        stride = None
    elif stride is None and planar and len(shape) == 2 and shape[1] > width:
        stride = shape[1]
    if stride is not None and (stride < row_bytes or stride % (2 if pixel_format == "gray16le" else 1)):
        raise ValueError(f"stride must be whole samples, and at least the {row_bytes} bytes of a row, not {stride}")
    needed = _frame_bytes(size, pixel_format, stride or row_bytes)
    if view.nbytes != needed:
        fitting = round(view.nbytes * 2 * row_bytes / _frame_bytes(size, pixel_format, 2 * row_bytes))
        fits = len(shape) < 3 and fitting > row_bytes and _frame_bytes(size, pixel_format, fitting) == view.nbytes
        advice = f"if its rows are padded, give stride={fitting}" if fits else "check size and pixel_format"
        described = f"a {width}x{height} {pixel_format} frame" + (f" with a stride of {stride}" if stride else "")
        raise ValueError(f"{described} needs {needed} bytes, but this one has {view.nbytes}; {advice}")

    # NumPy gathers a scattered view several times faster than memoryview does.
    pixels: bytes = (view if view.c_contiguous or not hasattr(frame, "tobytes") else frame).tobytes()
    if wide and (view.format[0] in ">!" or (view.format[0] != "<" and sys.byteorder == "big")):
        samples = array.array("H", pixels)
        samples.byteswap()
        pixels = samples.tobytes()
    fields = {"width": width, "height": height, "pixelFormat": pixel_format, "stride": stride, "bytes": len(pixels)}
    return fields, pixels


def _frame_size(shape: tuple[int, ...], size: tuple[int, int] | None, planar: bool, padded: bool) -> tuple[int, int]:
    """Returns the width and height that the caller states, or else those of the array."""
    if size is None and planar and len(shape) == 2 and shape[0] % 3 == 0:
        size = shape[1], shape[0] * 2 // 3
    elif len(shape) > 1 and not planar:
        if size is not None and not padded and tuple(size) != (shape[1], shape[0]):
            raise ValueError(f"size is (width, height), which for the shape {shape} is {shape[1::-1]}, not {size}")
        size = (shape[1], shape[0]) if size is None else size
    if size is None:
        raise ValueError(f"frames of the shape {shape} need size=(width, height)")
    width, height = size
    if not (0 < min(size) <= _MAX_FRAME_SIZE[1] and max(size) <= _MAX_FRAME_SIZE[0]):
        raise ValueError("a {}x{} frame is empty, or past the limit of {}x{}".format(*size, *_MAX_FRAME_SIZE))
    # OpenCV reports a camera's size as floats.
    if width % 1 or height % 1:
        raise ValueError(f"size must be whole numbers, not {size}")
    return int(width), int(height)


def _frame_bytes(size: tuple[int, int], pixel_format: InputFormat, stride: int) -> int:
    width, height = size
    chroma_strides = {"yuv420p": 2 * ((stride + 1) // 2), "nv12": max(stride, width + width % 2)}
    return stride * height + chroma_strides.get(pixel_format, 0) * ((height + 1) // 2)
