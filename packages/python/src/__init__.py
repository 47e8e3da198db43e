"""Emberlink for Python programs: `Robot` talks to `emberlink send --socket`, and `Operator` to `emberlink recv`.

No call waits for the link or for that process. Each client connects and reconnects by itself, and may be used from any
thread. A time is a value of `time.monotonic()`. A `timeout` is in seconds, and a name that ends in `_ms` is in
milliseconds.
"""

from .errors import Error, Missed
from .events import Audit, Command, Event, Failsafe, Outcome, Picture, PixelFormat, TopicValue
from .frame_layout import ImageFormat, InputFormat
from .operator import Operator
from .robot import Robot
from .topics import Subscription
from .transfer_progress import Progress
from .transfers import FileEntry, FileList, TransferredFile

__all__ = [
    "Command", "Error", "Event", "Failsafe", "ImageFormat", "InputFormat", "Missed", "Operator", "Outcome", "Picture",
    "Audit", "PixelFormat", "Robot", "Subscription", "TopicValue",
    "FileEntry", "FileList", "Progress", "TransferredFile",
]
__version__ = "0.1.0"
