"""Files and snapshots, against the real commands."""

import hashlib
import os
import random
import threading
import time

import numpy

from emberlink import Error, TransferredFile
from ends import TIMEOUT, EndsTest

CONTENT = random.Random(1).randbytes(2_500_000)
WHOLE = TransferredFile(len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


class FilesTest(EndsTest):
    def test_transfers(self):
        (self.folder / "share").mkdir()
        (self.folder / "share/map").write_bytes(CONTENT)
        self.recv = self.start_recv()
        self.start_send("share: share\ninbox: inbox\n")
        self.client = self.operator()
        # One pair of processes serves them all, since starting it is most of the cost.
        for check in (self.listing, self.get_resumes, self.put_resumes, self.put_changes, self.refusals, self.snapshot):
            with self.subTest(check.__name__):
                check()

    def assertFails(self, future, code):
        with self.assertRaises(Error) as caught:
            future.result(TIMEOUT)
        self.assertEqual(caught.exception.code, code)

    def listing(self):
        [entry] = self.client.list_files().result(TIMEOUT).entries
        self.assertEqual((entry.name, entry.type, entry.size), ("map", "file", len(CONTENT)))

    def get_resumes(self):
        local, begun, cancelled, seen = self.folder / "copy", threading.Event(), threading.Event(), []
        local.write_text("old")

        def hold(progress):
            if progress.offset:
                begun.set()
                cancelled.wait(TIMEOUT)

        future = self.client.get_file("rover", "map", local, on_progress=hold)
        self.assertTrue(begun.wait(TIMEOUT) and future.cancel())
        cancelled.set()
        self.assertEqual(local.read_text(), "old")
        self.assertEqual(self.client.get_file("rover", "map", local, on_progress=seen.append).result(TIMEOUT), WHOLE)
        self.assertEqual(local.read_bytes(), CONTENT)
        self.assertGreater(seen[0].offset, 0)
        self.assertEqual(list(self.folder.glob(".emberlink-*")), [])

    def put_resumes(self):
        first_recv = self.recv

        def restart(progress):
            if progress.offset and self.recv is first_recv:
                first_recv.kill()
                first_recv.wait()
                self.recv = self.start_recv()

        future = self.client.put_file("rover", self.folder / "share/map", "maps/new", on_progress=restart)
        self.assertEqual(future.result(TIMEOUT), WHOLE)
        self.assertEqual((self.folder / "inbox/maps/new").read_bytes(), CONTENT)
        self.assertIsNot(self.recv, first_recv)

    def put_changes(self):
        local = self.folder / "changing"
        local.write_bytes(CONTENT)
        future = self.client.put_file("rover", local, "changing", on_progress=lambda _: os.truncate(local, 5))
        self.assertFails(future, "file_changed")
        self.assertEqual(os.listdir(self.folder / "inbox"), ["maps"])

    def refusals(self):
        self.assertFails(self.client.get_file("rover", "../key", self.folder / "stolen"), "not_allowed")
        self.assertFails(self.client.put_file("rover", self.folder / "missing", "x"), "not_found")
        self.assertFails(self.client.put_file("rover", self.folder / "key", "maps/new"), "file_exists")
        self.client.put_file("rover", self.folder / "key", "maps/new", replace=True).result(TIMEOUT)

    def snapshot(self):
        frame = numpy.random.default_rng(1).integers(0, 65_536, (12, 16), numpy.uint16)
        self.robot()[0].offer_frame(frame, made_at=time.monotonic() - 5)
        next(self.client.pictures(timeout=TIMEOUT))
        snapshot = self.client.snapshot().result(TIMEOUT)
        self.assertTrue(numpy.array_equal(snapshot, frame))
        self.assertTrue(5000 <= snapshot.age_max_ms < 60_000)
