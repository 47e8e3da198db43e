"""One attempt at a transfer, on a connection of its own, so that its bytes never delay a command or a stop."""

from __future__ import annotations

import json
import socket
from collections.abc import Callable
from typing import Any

from .connection import _NO_SIGNAL, _POLL_S
from .errors import Error
from .events import _Fields

_TRANSFER_REF = "transfer"


class _Exchange:
    """Its calls block. They raise whatever `check` does, or an Error, which is `interrupted` if `recv` is away."""

    def __init__(self, check: Callable[[], None]) -> None:
        self._check = check
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(_POLL_S)
        self._unread = bytearray()

    def open(self, path: str, request: _Fields) -> None:
        self._retry(lambda: self._socket.connect(path))
        self.send({"type": "passive"})
        self.send(request)

    def close(self) -> None:
        self._socket.close()

    def send(self, fields: _Fields, data: bytes = b"") -> None:
        line = {name: value for name, value in fields.items() if value is not None}
        unsent = f"{json.dumps({**line, 'ref': _TRANSFER_REF})}\n".encode() + data
        while unsent:
            unsent = unsent[self._retry(lambda: self._socket.send(unsent, _NO_SIGNAL)):]

    def receive(self) -> tuple[_Fields, bytes]:
        """Returns the next reply, and the bytes that follow it."""
        while True:
            while (end := self._unread.find(b"\n")) < 0:
                self._read()
            line = json.loads(self._take(end + 1))
            if line["type"] == "error":
                # A receiver that is shutting down may be started again.
                raise Error("interrupted" if line["code"] == "closed" else line["code"], line["message"])
            if line.pop("ref", None) == _TRANSFER_REF:
                return line, self._take(line.pop("bytes", 0))

    def _take(self, count: int) -> bytes:
        while len(self._unread) < count:
            self._read()
        taken = bytes(self._unread[:count])
        del self._unread[:count]
        return taken

    def _read(self) -> None:
        chunk = self._retry(lambda: self._socket.recv(1 << 16))
        if not chunk:
            raise Error("interrupted", "the receiver has closed its socket")
        self._unread += chunk

    def _retry(self, call: Callable[[], Any]) -> Any:
        while True:
            self._check()
            try:
                return call()
            except socket.timeout:
                continue
            except PermissionError as error:
                raise Error("open_failed", f"cannot use the receiver's socket: {error.strerror}") from error
            except OSError as error:
                raise Error("interrupted", f"cannot use the receiver's socket: {error.strerror}") from error
