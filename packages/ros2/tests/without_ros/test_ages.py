import time
import unittest

from emberlink import Picture
from emberlink_ros.arrival_clock import ArrivalClock
from emberlink_ros.config import Topic
from emberlink_ros.freshness import is_fresh, may_publish_old
from emberlink_ros.picture_stamps import PictureStamps
from emberlink_ros.stamp_clock import SimulatedTime, StampClock

S = 1_000_000_000


class ArrivalClockTest(unittest.TestCase):
    def test_what_waited_through_a_pause_is_dated_from_its_start(self):
        times = [10, 10.05, 15, 15.01, 20, 20.2]
        clock = ArrivalClock(iter(times).__next__)
        self.assertEqual([clock.earliest() for _ in times[1:]], [10.05] * 5)

    def test_a_pause_ends_only_when_the_executor_has_served_every_subscription(self):
        now = 10
        clock = ArrivalClock(lambda: now)
        seen = []
        for now in (15, 15.01, 15.02, 15.03, 15.2, 15.4, 15.6):
            clock.note_round()
            seen.append(clock.earliest())
        self.assertEqual(seen, [10] * 6 + [15.6])
        self.assertFalse(clock.awaits_round)


class StampClockTest(unittest.TestCase):
    def age(self, clock, stamp_s, ros_s, now=9000):
        return round(now - clock.made_at(int(stamp_s * S), int(ros_s * S), now, now), 3)

    def test_an_image_is_as_old_as_its_stamp(self):
        self.assertEqual(self.age(StampClock("/a"), 99.75, 100), 0.25)

    def test_without_a_stamp_it_is_as_old_as_its_arrival(self):
        self.assertEqual(StampClock("/a").made_at(0, 100 * S, 50, 48), 48)

    def test_a_clock_that_is_ahead_hides_no_delay(self):
        clock = StampClock("/a")
        with self.assertLogs("emberlink") as logs:
            self.assertEqual(self.age(clock, 110, 100), 0)
            self.assertEqual(self.age(clock, 111, 104, now=9004), 3)
        self.assertIn("10.0 s ahead of", logs.output[0])
        # Its clock has since been set right.
        self.assertEqual(self.age(clock, 200, 200, now=9100), 0)

    def test_simulated_stamps_without_use_sim_time_are_very_old(self):
        with self.assertLogs("emberlink") as logs:
            self.assertEqual(self.age(StampClock("/a"), 12, 1_800_000_000), 3600)
        self.assertIn("use_sim_time", logs.output[0])

    def test_slow_or_paused_simulated_time_ages_in_real_time(self):
        simulated = SimulatedTime()
        clock = StampClock("/a", simulated)
        for step in range(11):
            simulated.note(5 * S + step * S // 10, 8990 + step)
        self.assertEqual(self.age(clock, 5.5, 6), 5)
        self.assertEqual(self.age(clock, 6, 6, now=9020), 20)
        self.assertEqual(self.age(clock, 6.01, 6, now=9020), 0)
        # The simulation has started again.
        self.assertEqual(self.age(clock, 0.5, 1, now=9030), 0.5)


class PictureStampsTest(unittest.TestCase):
    def picture(self, stamp, age_ms, lead_ms=0):
        fields = {"stamp": stamp and {"sec": stamp[0], "nanosec": stamp[1]}, "stampLeadMs": lead_ms}
        return Picture({**fields, "pictureAgeMaxMs": age_ms, "monotonicMs": time.monotonic() * 1000}, b"")

    def test_a_picture_has_the_stamp_of_its_oldest_part_and_comes_once(self):
        stamps = PictureStamps(60_000)
        pictures = [((7, 123), 50), ((7, 123), 60), ((8, 123), 1050, 1000), ((9, 0), 1050, 1000), ((9, 0), 70)]
        published = [stamps.next_stamp_ns(self.picture(*each), 0) for each in pictures]
        self.assertEqual(published, [7 * S + 123, None, None, 8 * S, 9 * S])

    def test_an_old_picture_is_not_published(self):
        self.assertIsNone(PictureStamps(2000).next_stamp_ns(self.picture((7, 0), 2001), 0))

    def test_a_picture_whose_stamp_was_lost_is_skipped(self):
        stamps = PictureStamps(60_000)
        published = [stamps.next_stamp_ns(self.picture(stamp, 50), 100 * S) for stamp in ((7, 0), None, (9, 0))]
        self.assertEqual(published, [7 * S, None, 9 * S])

    def test_a_picture_without_a_stamp_is_dated_by_its_age(self):
        self.assertLessEqual(PictureStamps(60_000).next_stamp_ns(self.picture(None, 500), 100 * S), 99.5 * S)


class FreshnessTest(unittest.TestCase):
    def test_a_value_must_be_young_and_not_from_long_before_its_subscriber(self):
        topic = Topic("/a", False, None, 10_000)
        cases = [(1500, 0), (5000, 0), (5000, 4000), (11_000, 60_000)]
        self.assertEqual([is_fresh(topic, *case) for case in cases], [True, False, True, False])

    def test_an_old_value_reaches_the_robot_only_if_all_asked_for_history(self):
        home, out = Topic("/a", False, None, 1), Topic("/a", True, None, 1)
        cases = [(home, True, False), (home, False, True), (out, True, False), (out, True, True)]
        self.assertEqual([may_publish_old(*case) for case in cases], [True, False, False, True])
