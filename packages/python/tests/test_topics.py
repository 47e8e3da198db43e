"""Topics between the Python clients, through the real commands."""

import time

import numpy

from ends import TIMEOUT, EndsTest, first


class TopicsTest(EndsTest):
    def test_topics_cross_both_ways_and_outlive_restarts(self):
        (rover, heard), operator = self.robot(), self.operator()
        grid = numpy.arange(300_000, dtype=numpy.uint8)
        rover.publish("map", grid, "cdr", schema_name="Grid", schema="int8[] data", made_at=time.monotonic() - 5)
        operator.publish("rover", "goal", b"", "protobuf", metadata={"frame": "map"})
        maps, goals = operator.subscribe(None, "map"), rover.subscribe("goal")
        recv, send = self.start_recv(), self.start_send()

        value = maps.get(TIMEOUT)
        self.assertEqual((value.robot, value.topic, value.encoding, value.schema_name), ("rover", "map", "cdr", "Grid"))
        self.assertEqual(value.data, grid.tobytes())
        self.assertGreater(value.age_max_ms, 5000)
        self.assertEqual(self.event(operator, "advertised", topic="map")["schema"], "int8[] data")
        self.assertEqual(goals.get(TIMEOUT).data, b"")
        advertised = heard.until(lambda event: event.name == "goal")[-1]
        self.assertEqual(advertised["metadata"], {"frame": "map"})
        with operator.subscribe(None, "map", max_hz=1) as late:
            self.assertEqual(late.get(0).data, value.data)
        self.assertEqual(list(late), [])

        for process in (recv, send):
            process.kill()
            process.wait()
        self.start_recv(), self.start_send()
        self.assertEqual(maps.get(TIMEOUT).data, value.data)
        self.assertEqual(goals.get(TIMEOUT).data, b"")
        for number in range(100):
            rover.publish("map", bytes([number]))
        self.assertEqual(first(maps, lambda got: got.data == bytes([99])).schema_name, "Grid")

    def test_each_new_subscription_gets_the_last_value(self):
        (rover, _), operator = self.robot(), self.operator()
        rover.publish("map", b"grid", "cdr")
        self.start_recv(), self.start_send()
        for _ in range(10):
            with operator.subscribe("rover", "map") as maps:
                self.assertEqual(maps.get(TIMEOUT).data, b"grid")

    def test_mistakes_are_raised_at_once(self):
        rover, _ = self.robot()
        with self.assertRaisesRegex(ValueError, "needs an encoding"):
            rover.publish("map", b"1")
        with self.assertRaisesRegex(ValueError, "8 MiB"):
            rover.publish("map", bytes(9 << 20), "cdr")
        with self.assertRaisesRegex(TypeError, "bytes-like"):
            rover.publish("map", "text", "json")
        with self.assertRaisesRegex(ValueError, "max_hz"):
            rover.subscribe("goal", max_hz=0)
        for number in range(256):
            rover.advertise(f"t{number}", "cdr")
        with self.assertRaisesRegex(ValueError, "256 topics"):
            rover.publish("map", b"1", "cdr")
        with self.assertRaises(TimeoutError):
            rover.subscribe("goal").get(0)
