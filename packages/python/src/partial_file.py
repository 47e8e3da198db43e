"""A file that is being received. Its hidden files are those of `emberlink get`, so either can resume the other's."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from contextlib import suppress
from typing import BinaryIO

from .errors import Error

_STATE_FORMAT = 1
_MAX_STATE_BYTES = 16 << 10


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)


class _PartialFile:
    """Resumes what an earlier transfer from `source` left, if anything. Otherwise `version` is None until `create`."""

    def __init__(self, local: str, source: str) -> None:
        self._local, self._source = os.path.realpath(local), source
        if local.endswith("/") or (os.path.exists(local) and not os.path.isfile(local)):
            raise Error("open_failed", f"cannot write {local}: it is not an ordinary file")
        self._folder, base = os.path.split(self._local)
        if not os.access(f"{self._folder}/", os.W_OK):
            raise Error("open_failed", f"cannot write {local}: its folder is missing or not writable")
        stem = os.path.join(self._folder, f".emberlink-{hashlib.sha256(os.fsencode(base)).hexdigest()[:16]}")
        self._data, self._state = f"{stem}.part", f"{stem}.json"
        self.file: BinaryIO | None = None
        self.version: str | None = None
        self.offset = 0
        with suppress(OSError, ValueError, KeyError, TypeError):
            with open(self._state, "rb", opener=_open_private) as state_file:
                state = json.loads(state_file.read(_MAX_STATE_BYTES))
            held = os.lstat(self._data)
            same = (state["format"], state["source"]) == (_STATE_FORMAT, source)
            if same and held.st_nlink == 1 and held.st_size <= state["size"] and os.path.isfile(self._data):
                version = str(state["version"])
                self.file = open(self._data, "r+b", buffering=0, opener=_open_private)
                self.version, self.offset = version, held.st_size

    def create(self, version: str, size: int) -> BinaryIO:
        self._remove()
        disk = shutil.disk_usage(self._folder)
        if disk.total and size > disk.free:
            figures = f"it needs {size} bytes, and {disk.free} are free"
            raise Error("disk_full", f"cannot write {self._local}: the disk is too full; {figures}")
        with open(self._state, "x", opener=_open_private) as state_file:
            json.dump({"format": _STATE_FORMAT, "source": self._source, "version": version, "size": size}, state_file)
        self.file, self.version = open(self._data, "x+b", buffering=0, opener=_open_private), version
        return self.file

    def append(self, file: BinaryIO, data: bytes) -> None:
        while data:
            written = os.pwrite(file.fileno(), data, self.offset)
            self.offset, data = self.offset + written, data[written:]

    def commit(self, file: BinaryIO) -> None:
        os.fsync(file.fileno())
        if not self._is_current():
            raise Error("file_exists", f"another transfer to {self._local} has taken the place of this one")
        os.replace(self._data, self._local)
        self._remove()
        # The file is in place by now, so a file system that cannot flush a folder is no failure.
        with suppress(OSError):
            folder = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def discard(self) -> None:
        if self._is_current():
            self._remove()

    def close(self) -> None:
        if self.file:
            self.file.close()

    def _is_current(self) -> bool:
        with suppress(OSError):
            return self.file is not None and os.path.samestat(os.lstat(self._data), os.fstat(self.file.fileno()))
        return False

    def _remove(self) -> None:
        for path in (self._data, self._state):
            with suppress(FileNotFoundError):
                os.unlink(path)
