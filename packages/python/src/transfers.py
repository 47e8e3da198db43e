"""Files and snapshots. Each transfer has a thread, which does this end's reading and writing."""

from __future__ import annotations

import errno
import hashlib
import os
import stat
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, BinaryIO, Optional

from .connection import _POLL_S
from .errors import Error
from .events import Picture, _Fields
from .exchange import _Exchange
from .partial_file import _PartialFile
from .transfer_progress import Progress, _ProgressMeter

_MAX_TRANSFERS = 256
_MAX_FILE_BYTES = 1 << 32
_CHUNK_BYTES = 16 << 10
_HASH_BLOCK_BYTES = 1 << 18
_PUT_WINDOW_BYTES = 2 << 20
_DISCARD_WAIT_S = 5.0
_DISK_CODES = {errno.ENOENT: "not_found", errno.ENOSPC: "disk_full", errno.EDQUOT: "disk_full"}
_OnProgress = Optional[Callable[[Progress], object]]


@dataclass(frozen=True)
class FileEntry:
    """A file or a folder on the robot. A folder has no `size`. `modified_at` is on the robot's wall clock."""

    name: str
    type: str
    size: int | None
    modified_at: float


@dataclass(frozen=True)
class FileList:
    """A folder's entries, sorted by name. `truncated` says that it has more than these 10,000."""

    entries: list[FileEntry]
    truncated: bool


@dataclass(frozen=True)
class TransferredFile:
    """A file that has arrived whole."""

    size: int
    sha256: str


def _hash_file(file: BinaryIO, check: Callable[[], None]) -> str:
    digest, offset = hashlib.sha256(), 0
    while block := os.pread(file.fileno(), _HASH_BLOCK_BYTES, offset):
        check()
        digest.update(block)
        offset += len(block)
    return digest.hexdigest()


def _version_of(file: BinaryIO) -> str:
    stats = os.fstat(file.fileno())
    return f"{stats.st_size}-{stats.st_mtime_ns}-{stats.st_ctime_ns}"


class _Transfer:
    """The work of one call. Cancelling its future, or closing the client, ends it."""

    def __init__(self, path: str, robot: str | None, closed: threading.Event) -> None:
        self.future: Future[Any] = Future()
        self._path, self._robot, self._closed = path, robot, closed

    def list_files(self, folder: str) -> FileList:
        def attempt(exchange: _Exchange) -> FileList:
            entries: list[FileEntry] = []
            while (line := exchange.receive()[0])["type"] == "entries":
                for entry in line["entries"]:
                    entries.append(FileEntry(entry["name"], entry["type"], entry["size"], entry["modifiedAtMs"] / 1000))
            return FileList(sorted(entries, key=lambda entry: entry.name), line["truncated"])

        result: FileList = self._resuming(lambda: {"type": "list", "folder": folder}, attempt)
        return result

    def snapshot(self, stream: str | None, on_progress: _OnProgress) -> Picture:
        def attempt(exchange: _Exchange) -> Picture:
            while True:
                line, data = exchange.receive()
                if line["type"] == "snapshot":
                    return Picture(line, data)
                if on_progress:
                    on_progress(Progress(line["offset"], line["size"], line["bytesPerS"], line["leftMs"]))

        result: Picture = self._resuming(lambda: {"type": "snapshot", "stream": stream}, attempt)
        return result

    def get(self, name: str, local: str, on_progress: _OnProgress) -> TransferredFile:
        def request() -> _Fields:
            return {"type": "get", "name": name, "offset": partial.offset, "version": partial.version}

        def attempt(exchange: _Exchange) -> TransferredFile:
            line = exchange.receive()[0]
            size, meter = line["size"], _ProgressMeter(line["size"], on_progress)
            file = partial.file or partial.create(line["version"], size)
            while line["type"] != "end" and partial.offset <= size:
                meter.note(partial.offset)
                line, data = exchange.receive()
                partial.append(file, data)
            if partial.offset != size or _hash_file(file, self._check) != line["sha256"]:
                raise Error("file_changed", f"the copy for {local} does not have the original's hash, and is discarded")
            partial.commit(file)
            return TransferredFile(size, line["sha256"])

        with closing(_PartialFile(local, f"{self._robot or ''}:{name}")) as partial:
            try:
                result: TransferredFile = self._resuming(request, attempt)
                return result
            except Error as error:
                if error.code == "file_changed":
                    partial.discard()
                raise

    def put(self, local: str, name: str, replace: bool, on_progress: _OnProgress) -> TransferredFile:
        if not stat.S_ISREG(os.stat(local).st_mode):
            raise Error("open_failed", f"cannot read {local}: it is not an ordinary file")
        with open(local, "rb", buffering=0) as file:
            version, size = _version_of(file), os.fstat(file.fileno()).st_size
            if size > _MAX_FILE_BYTES:
                raise Error("too_large", f"{local} has {size} bytes, past the limit of 4 GiB; split it")
            source = hashlib.sha256(os.fsencode(local)).hexdigest()[:16]
            request = {"type": "put", "name": name, "size": size, "version": version, "source": source}
            request["replace"] = replace

            def attempt(exchange: _Exchange) -> TransferredFile:
                meter, sent = _ProgressMeter(size, on_progress), 0
                while True:
                    confirmed = exchange.receive()[0]["offset"]
                    meter.note(confirmed)
                    sha256 = _hash_file(file, self._check) if confirmed >= size else ""
                    if _version_of(file) != version:
                        raise Error("file_changed", f"{local} has changed since its transfer began")
                    if sha256:
                        exchange.send({"type": "end", "sha256": sha256})
                        exchange.receive()
                        return TransferredFile(size, sha256)
                    sent = max(sent, confirmed)
                    end = min(size, confirmed + _PUT_WINDOW_BYTES)
                    while data := os.pread(file.fileno(), max(0, min(_CHUNK_BYTES, end - sent)), sent):
                        exchange.send({"type": "chunk", "bytes": len(data)}, data)
                        sent += len(data)
                    if sent < end:
                        raise Error("file_changed", f"{local} has shrunk since its transfer began")

            try:
                result: TransferredFile = self._resuming(lambda: request, attempt)
                return result
            except Error as error:
                if error.code == "file_changed":
                    self._discard_put(request)
                raise

    def _discard_put(self, request: _Fields) -> None:
        """The robot discards a put that ends with a wrong hash. If this fails, the next put reports the change."""
        deadline = time.monotonic() + _DISCARD_WAIT_S

        def check() -> None:
            if time.monotonic() > deadline:
                raise Error("interrupted", "the robot did not answer")

        with suppress(Error), closing(_Exchange(check)) as exchange:
            exchange.open(self._path, {**request, "robot": self._robot})
            exchange.receive()
            exchange.send({"type": "end", "sha256": "0" * 64})
            exchange.receive()

    def _resuming(self, request: Callable[[], _Fields], attempt: Callable[[_Exchange], object]) -> Any:
        while True:
            try:
                with closing(_Exchange(self._check)) as exchange:
                    exchange.open(self._path, {**request(), "robot": self._robot})
                    return attempt(exchange)
            except Error as error:
                if error.code != "interrupted":
                    raise
            self._closed.wait(2 * _POLL_S)

    def _check(self) -> None:
        if self.future.cancelled():
            raise CancelledError
        if self._closed.is_set():
            raise Error("closed", "this client was closed before the transfer had ended")


class _Transfers:
    """The transfers of one client."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._closed = threading.Event()
        self._room = threading.Semaphore(_MAX_TRANSFERS)

    def start(self, robot: str | None, work: Callable[[_Transfer], object]) -> Future[Any]:
        if self._closed.is_set():
            raise Error("closed", "this client has been closed")
        transfer = _Transfer(self._path, robot, self._closed)
        if self._room.acquire(blocking=False):
            threading.Thread(target=self._run, args=(transfer, work), name="emberlink transfer", daemon=True).start()
        else:
            transfer.future.set_exception(Error("buffer_full", f"{_MAX_TRANSFERS} transfers are under way"))
        return transfer.future

    def close(self) -> None:
        self._closed.set()

    def _run(self, transfer: _Transfer, work: Callable[[_Transfer], object]) -> None:
        # The future stays pending, so that it can be cancelled. It then takes no result.
        with suppress(InvalidStateError):
            try:
                result = work(transfer)
            except OSError as error:
                transfer.future.set_exception(Error(_DISK_CODES.get(error.errno or 0, "open_failed"), str(error)))
            except Exception as error:
                transfer.future.set_exception(error)
            else:
                transfer.future.set_result(result)
            finally:
                self._room.release()
