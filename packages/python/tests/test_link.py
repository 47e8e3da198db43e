"""Both clients against the real commands, while all is well."""

import time
from unittest import mock

import numpy

import emberlink
from emberlink import Error, Failsafe, Missed, Outcome
from ends import PATIENCE, EndsTest, first, is_command


class LinkTest(EndsTest):
    def test_everything_crosses(self):
        self.start_recv()
        rules = "commands: { drive: { budget_ms: 60000, deadman_ms: off, max_picture_age_ms: off } }"
        self.start_send(f"thermal_units: centikelvin\nalert_above: 50C\n{rules}")
        self.site, (self.rover, self.heard) = self.operator(), self.robot()
        self.assertTrue(self.rover.wait_connected(PATIENCE))
        self.event(self.site, "status", link="up")
        # One pair of processes serves them all, since starting it is most of the cost.
        checks = (self.frames, self.flood, self.values, self.requests, self.commands, self.refusals, self.another_clock)
        for check in checks:
            with self.subTest(check.__name__):
                check()

    def picture_of(self, frame, stream):
        return first(self.site.pictures("rover", stream, timeout=PATIENCE), lambda got: numpy.array_equal(got, frame))

    def frames(self):
        room = numpy.full((12, 16), 29_315, numpy.uint16)
        room[3, 5] = 40_000
        self.rover.offer_frame(room.astype(">u2"), made_at=time.monotonic() - 5)
        picture = self.picture_of(room, "camera")
        self.assertEqual((picture.size, picture.pixel_format), ((16, 12), "gray16le"))
        self.assertEqual(self.event(self.site, "alert", name="hot-spot").data["x"], 5)
        age_ms = picture.age_max_ms
        self.assertTrue(5000 <= age_ms < picture.age_max_ms < 60_000)
        shown = next(self.site.pictures(pixel_format="rgb24", timeout=PATIENCE))
        self.assertEqual(numpy.asarray(shown).shape, (12, 16, 3))

        ramp = numpy.arange(192, dtype=numpy.uint8).reshape(16, 12)
        self.rover.offer_frame(ramp.T, stream="rear")
        self.picture_of(ramp.T, "rear")
        slow = self.site.pictures(stream="rear", timeout=PATIENCE)
        next(slow)
        for level in range(200):
            self.rover.offer_frame(bytes([level]) * 192, (16, 12), stream="rear")
        self.picture_of(numpy.full((12, 16), 199), "rear")
        self.assertEqual(next(slow).data, bytes([199]) * 192)
        with self.assertRaises(TimeoutError):
            next(self.site.pictures(stream="absent", timeout=0.01))

    def flood(self):
        """Values come as fast as they are written, as they do when a busy thread slows the one that writes."""
        write = emberlink._Call.line

        def write_and_publish(call, offset_ms):
            self.rover.telemetry("tilt", 1)
            return write(call, offset_ms)

        with mock.patch("emberlink._Call.line", write_and_publish):
            self.rover.telemetry("tilt", 0)
            self.rover.offer_frame(bytes([200]) * 192, (16, 12), stream="rear")
            self.picture_of(numpy.full((12, 16), 200), "rear")

    def values(self):
        self.rover.telemetry("pose", numpy.array([1.5, 2], numpy.float32))
        self.assertEqual(self.event(self.site, "telemetry", name="pose").data, [1.5, 2])
        delivered = self.rover.alert("gas", {"ppm": 410, "où": "\n"})
        alert = self.event(self.site, "alert", id=delivered.result(PATIENCE))
        self.assertEqual((alert.robot, alert.name, alert.data), ("rover", "gas", {"ppm": 410, "où": "\n"}))
        with self.assertLogs("emberlink") as logs:
            self.rover.alert("obstacle", {"right": float("inf"), "id": 2**53 + 1, "log": "x" * 5000}).result(PATIENCE)
        data = self.event(self.site, "alert", name="obstacle").data
        self.assertRegex(data.pop("log"), r"^\[left out: 5002 bytes")
        self.assertEqual(data, {"right": None, "id": "9007199254740993"})
        self.assertIn("log", logs.output[0])
        self.assertEqual(self.rover.message("map", [1]).result(PATIENCE), Outcome("delivered"))
        self.assertEqual(self.event(self.site, "message", tag="map").data, [1])
        self.assertEqual(self.site.message("rover", "plan", [2]).result(PATIENCE), Outcome("delivered"))
        self.heard.until(lambda heard: heard.name == "plan" and heard.data == [2])
        self.assertEqual(self.rover.status().result(PATIENCE)["stop"], None)

    def requests(self):
        asked = self.rover.request("detect", "cat?", budget_ms=60_000)
        self.site.answer(self.event(self.site, "request", data="cat?"), ["cat"])
        self.assertEqual(asked.result(PATIENCE), ["cat"])
        self.assertIsInstance(self.rover.request("detect", budget_ms=20).exception(PATIENCE), Missed)

    def commands(self):
        self.drive(self.site, [1, float("nan")])
        self.assertEqual(self.heard.until(is_command)[-1].data, [1, None])
        stop = self.site.stop().result(PATIENCE)
        self.heard.until(Failsafe(None, "stop"))
        self.assertEqual(self.site.command("rover", "drive").result(PATIENCE), Outcome("refused", "stopped"))
        first(iter(lambda: self.site.release("rover", stop).result(PATIENCE), None), Outcome("delivered").__eq__)

        bgr = numpy.arange(144, dtype=numpy.uint8).reshape(6, 8, 3)
        self.rover.offer_frame(bgr[1:5, ::2], pixel_format="bgr24", stream="colour")
        self.picture_of(bgr[1:5, ::2, ::-1], "colour")
        self.rover.offer_frame(bgr.tobytes(), (7, 6), "bgr24", stride=24, stream="colour")
        self.picture_of(bgr[:, :7, ::-1], "colour")

        self.rover.set("commands.drive.max_picture_age_ms", 4000).result(PATIENCE)
        old = next(self.site.pictures(timeout=PATIENCE))
        self.rover.offer_frame(numpy.full((12, 16), 29_315, numpy.uint16))
        first(self.site.pictures(timeout=PATIENCE), lambda picture: picture.age_max_ms < 4000)
        outcome = self.site.command("rover", "drive", seen=old).result(PATIENCE)
        self.assertEqual(outcome, Outcome("refused", "old_picture"))
        self.rover.set("commands.drive.max_picture_age_ms", "off").result(PATIENCE)

    def refusals(self):
        for code, call in [
            ("too_large", lambda: self.rover.message("map", "x" * 300_000)),
            ("unknown_robot", lambda: self.site.command("rovre", "drive")),
            ("unknown_stream", lambda: self.site.set_stream("rover", "mast", paused=False)),
            ("unknown_stream", lambda: self.rover.set_stream("mast", weight=2)),
            ("not_allowed", lambda: self.site.set("rover", "stall_factor", 3)),
        ]:
            with self.assertLogs("emberlink"), self.assertRaises(Error) as caught:
                call().result(PATIENCE)
            self.assertEqual(caught.exception.code, code)

    def another_clock(self):
        """As on macOS, where Python's monotonic clock is not Node's."""
        self.rover.close()
        self.site.close()
        real = time.monotonic
        with mock.patch("emberlink.time", mock.Mock(monotonic=lambda: real() + 3600)):
            site, (rover, heard) = self.operator(), self.robot()
            rover.alert("late")
            self.assertLess(abs(self.event(site, "alert", name="late").age_ms), 60_000)
            self.drive(site, 2)
            self.assertLess(abs(heard.until(is_command)[-1].age_ms), 60_000)
