"""Both clients against the real commands, while all is well."""

import struct
import time
import zlib
from unittest import mock

import numpy

import emberlink
from emberlink import Error, Failsafe, Missed, Outcome
from ends import TIMEOUT, EndsTest, first, is_command


class LinkTest(EndsTest):
    def test_everything_crosses(self):
        self.start_recv()
        rules = "commands: { drive: { budget_ms: 60000, deadman_ms: off, max_picture_age_ms: off } }"
        self.send = self.start_send(f"thermal_units: centikelvin\nalert_above: 50C\n{rules}")
        self.client, (self.rover, self.heard) = self.operator(), self.robot()
        self.assertTrue(self.rover.wait_connected(TIMEOUT))
        self.event(self.client, "status", link="up")
        # One pair of processes serves them all, since starting it is most of the cost.
        checks = (self.frames, self.headers, self.flood, self.values, self.requests, self.commands, self.refusals)
        for check in (*checks, self.another_clock, self.close_reason):
            with self.subTest(check.__name__):
                check()

    def picture_of(self, frame, stream):
        return first(self.client.pictures("rover", stream, timeout=TIMEOUT), lambda got: numpy.array_equal(got, frame))

    def frames(self):
        room = numpy.full((12, 16), 29_315, numpy.uint16)
        room[3, 5] = 40_000
        self.rover.offer_frame(room.astype(">u2"), made_at=time.monotonic() - 5)
        picture = self.picture_of(room, "camera")
        self.assertEqual((picture.size, picture.pixel_format), ((16, 12), "gray16le"))
        self.assertEqual(self.event(self.client, "alert", name="hot-spot").data["x"], 5)
        age_ms = picture.age_max_ms
        self.assertTrue(5000 <= age_ms < picture.age_max_ms < 60_000)
        shown = next(self.client.pictures(pixel_format="rgb24", timeout=TIMEOUT))
        self.assertEqual(numpy.asarray(shown).shape, (12, 16, 3))

        ramp = numpy.arange(192, dtype=numpy.uint8).reshape(16, 12)
        self.rover.offer_frame(ramp.T, stream="rear")
        self.picture_of(ramp.T, "rear")
        slow = self.client.pictures(stream="rear", timeout=TIMEOUT)
        next(slow)
        for level in range(200):
            self.rover.offer_frame(bytes([level]) * 192, (16, 12), stream="rear")
        self.picture_of(numpy.full((12, 16), 199), "rear")
        self.assertEqual(next(slow).data, bytes([199]) * 192)
        with self.assertRaises(TimeoutError):
            next(self.client.pictures(stream="absent", timeout=0.01))

    def headers(self):
        ranges = numpy.full((12, 16), 400, numpy.uint16)
        ranges[3, 5] = 0
        self.rover.offer_frame(ranges, stream="range", depth=True, stamp=(1_800_000_000, 999_999_999), frame_id="eye")
        picture = self.picture_of(ranges, "range")
        self.assertEqual((picture.depth, picture.stamp, picture.frame_id), (True, (1_800_000_000, 999_999_999), "eye"))

        def chunk(kind, body):
            return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

        head = chunk(b"IHDR", struct.pack(">IIBBBBB", 2, 1, 8, 0, 0, 0, 0))
        png = b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(bytes([0, 7, 9]))) + chunk(b"IEND", b"")
        self.rover.offer_frame(png, pixel_format="png", stream="range")
        picture = self.picture_of([[7, 9]], "range")
        self.assertEqual((picture.depth, picture.stamp, picture.frame_id), (False, None, None))
        with self.assertRaisesRegex(TypeError, "sec, nanosec"):
            self.rover.offer_frame(ranges, stamp=1.5)
        with self.assertRaisesRegex(ValueError, "depth must be uint16"):
            self.rover.offer_frame(bytes(4), (2, 2), depth=True)

    def flood(self):
        """Values come as fast as they are written, as they do when a busy thread slows the one that writes."""
        write = emberlink._Call.encode

        def write_and_publish(call, offset_ms):
            self.rover.telemetry("tilt", 1)
            return write(call, offset_ms)

        with mock.patch("emberlink._Call.encode", write_and_publish):
            self.rover.telemetry("tilt", 0)
            self.rover.offer_frame(bytes([200]) * 192, (16, 12), stream="rear")
            self.picture_of(numpy.full((12, 16), 200), "rear")

    def values(self):
        self.rover.telemetry("pose", numpy.array([1.5, 2], numpy.float32))
        self.assertEqual(self.event(self.client, "telemetry", name="pose").data, [1.5, 2])
        delivered = self.rover.alert("gas", {"ppm": 410, "où": "\n"})
        alert = self.event(self.client, "alert", id=delivered.result(TIMEOUT))
        self.assertEqual((alert.robot, alert.name, alert.data), ("rover", "gas", {"ppm": 410, "où": "\n"}))
        with self.assertLogs("emberlink") as logs:
            self.rover.alert("obstacle", {"right": float("inf"), "id": 2**53 + 1, "log": "x" * 5000}).result(TIMEOUT)
        data = self.event(self.client, "alert", name="obstacle").data
        self.assertRegex(data.pop("log"), r"^\[left out: 5002 bytes")
        self.assertEqual(data, {"right": None, "id": "9007199254740993"})
        self.assertIn("log", logs.output[0])
        self.assertEqual(self.rover.message("map", [1]).result(TIMEOUT), Outcome("delivered"))
        self.assertEqual(self.event(self.client, "message", tag="map").data, [1])
        self.assertEqual(self.client.message("rover", "plan", [2]).result(TIMEOUT), Outcome("delivered"))
        self.heard.until(lambda heard: heard.name == "plan" and heard.data == [2])
        self.assertEqual(self.rover.status().result(TIMEOUT)["stop"], None)

    def requests(self):
        asked = self.rover.request("detect", "cat?", budget_ms=60_000)
        self.client.answer(self.event(self.client, "request", data="cat?"), ["cat"])
        self.assertEqual(asked.result(TIMEOUT), ["cat"])
        self.assertIsInstance(self.rover.request("detect", budget_ms=20).exception(TIMEOUT), Missed)

    def commands(self):
        self.drive(self.client, [1, float("nan")])
        self.assertEqual(self.heard.until(is_command)[-1].data, [1, None])
        stop = self.client.stop().result(TIMEOUT)
        self.heard.until(Failsafe(None, "stop"))
        self.assertEqual(self.client.command("rover", "drive").result(TIMEOUT), Outcome("refused", "stopped"))
        first(iter(lambda: self.client.release("rover", stop).result(TIMEOUT), None), Outcome("delivered").__eq__)

        bgr = numpy.arange(144, dtype=numpy.uint8).reshape(6, 8, 3)
        self.rover.offer_frame(bgr[1:5, ::2], pixel_format="bgr24", stream="colour")
        self.picture_of(bgr[1:5, ::2, ::-1], "colour")
        self.rover.offer_frame(bgr.tobytes(), (7, 6), "bgr24", stride=24, stream="colour")
        self.picture_of(bgr[:, :7, ::-1], "colour")

        self.rover.set("commands.drive.max_picture_age_ms", 4000).result(TIMEOUT)
        old = next(self.client.pictures(timeout=TIMEOUT))
        self.rover.offer_frame(numpy.full((12, 16), 29_315, numpy.uint16))
        first(self.client.pictures(timeout=TIMEOUT), lambda picture: picture.age_max_ms < 4000)
        outcome = self.client.command("rover", "drive", seen=old).result(TIMEOUT)
        self.assertEqual(outcome, Outcome("refused", "old_picture"))
        self.rover.set("commands.drive.max_picture_age_ms", "off").result(TIMEOUT)

    def refusals(self):
        for code, call in [
            ("too_large", lambda: self.rover.message("map", "x" * 300_000)),
            ("unknown_robot", lambda: self.client.command("rovre", "drive")),
            ("unknown_stream", lambda: self.client.set_stream("rover", "mast", paused=False)),
            ("unknown_stream", lambda: self.rover.set_stream("mast", weight=2)),
            ("not_allowed", lambda: self.client.set("rover", "stall_factor", 3)),
        ]:
            with self.assertLogs("emberlink"), self.assertRaises(Error) as caught:
                call().result(TIMEOUT)
            self.assertEqual(caught.exception.code, code)

    def another_clock(self):
        """As on macOS, where Python's monotonic clock is not Node's."""
        self.rover.close()
        self.client.close()
        real = time.monotonic
        with mock.patch("emberlink.time", mock.Mock(monotonic=lambda: real() + 3600)):
            operator, (rover, heard) = self.operator(), self.robot()
            rover.alert("late")
            self.assertLess(abs(self.event(operator, "alert", name="late").age_ms), 60_000)
            self.drive(operator, 2)
            self.assertLess(abs(heard.until(is_command)[-1].age_ms), 60_000)

    def close_reason(self):
        operator, (rover, _) = self.operator(), self.robot()
        self.assertIsNone(rover.status().result(TIMEOUT)["closeReason"])
        self.send.terminate()
        self.assertEqual(self.event(operator, "status", link="lost")["closeReason"], "shutdown")
