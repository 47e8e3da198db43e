import math
import random
import time
import unittest

from emberlink import Command, Failsafe
from emberlink_ros.drive_state import DriveState
from emberlink_ros.held_control import HeldControl
from emberlink_ros.velocity import ZERO, TopSpeeds, Velocity, from_command, is_motion_type, to_command

TOP = TopSpeeds(0.5, 0.0, 2.0)
FORWARD = Velocity(0.5, 0, 0)


class VelocityTest(unittest.TestCase):
    def test_the_consoles_right_turn_is_negative(self):
        self.assertEqual(from_command({"forward": 0.5, "turn": 0.25}, TOP), (0.25, 0, -0.5))
        self.assertEqual(from_command({"forward": -7, "turn": -7}, TOP), (-0.5, 0, 2))
        self.assertEqual(repr(from_command({"forward": 0, "turn": 0}, TOP)), repr(ZERO))

    def test_a_velocity_past_the_top_speed_keeps_its_curve(self):
        self.assertEqual(from_command(to_command(Velocity(0.2, 0, -1)), TOP), (0.2, 0, -1))
        self.assertEqual(from_command(to_command(Velocity(2, 9, 1)), TOP), (0.5, 0, 0.25))
        self.assertEqual(from_command(to_command(Velocity(0.2, 0.2, 0)), TopSpeeds(1, 0.1, 1)), (0.1, 0.1, 0))

    def test_no_data_passes_the_top_speeds(self):
        chance, accepted = random.Random(1), 0
        values = [0, 1, -1, 0.3, 5e-324, -1e299, 1e308, 10**400, math.inf, math.nan, None, True, "1", [], {}]
        for _ in range(5000):
            keys = chance.choice([("forward", "turn"), ("linearX", "linearY", "angularZ"), ("forward",)])
            try:
                velocity = from_command({key: chance.choice(values) for key in keys}, TOP)
            except ValueError:
                continue
            accepted += 1
            self.assertTrue(all(isinstance(speed, float) and abs(speed) <= most for speed, most in zip(velocity, TOP)))
        self.assertGreater(accepted, 100)

    def test_motion_types(self):
        for name in ("geometry_msgs/msg/TwistStamped", "ackermann_msgs/msg/AckermannDrive", "sensor_msgs/msg/Joy"):
            self.assertTrue(is_motion_type(name), name)
        for name in ("geometry_msgs/msg/PoseStamped", "sensor_msgs/msg/JoyFeedback"):
            self.assertFalse(is_motion_type(name), name)


class DriveStateTest(unittest.TestCase):
    def setUp(self):
        self.now, self.published = 0.0, []
        self.state = DriveState(TOP, self.published.append, lambda: self.now)

    def run_for(self, seconds, has_subscriber=True):
        """Returns what was published since the last call."""
        for _ in range(round(seconds * 16)):
            self.state.poll(has_subscriber)
            self.now += 1 / 16
        published, self.published[:] = self.published[:], []
        return published

    def command(self, data=None, **fields):
        self.state.handle_command(Command({"name": "drive", "data": data or {"forward": 1, "turn": 0}, **fields}))

    def test_it_begins_with_zeros_until_a_subscriber_has_had_them(self):
        self.run_for(5, has_subscriber=False)
        self.assertEqual(self.run_for(5), [ZERO] * 4)

    def test_a_velocity_is_not_repeated(self):
        self.command()
        self.assertEqual(self.run_for(5), [FORWARD])

    def test_a_failsafe_gives_zeros_at_once_and_for_a_while(self):
        for name in ("drive", None):
            self.command()
            with self.assertLogs("emberlink"):
                self.state.handle_failsafe(Failsafe(name, "timeout"))
            self.assertEqual(self.published, [FORWARD, ZERO])
            self.assertEqual(self.run_for(5), [FORWARD] + [ZERO] * 4)

    def test_other_commands_are_not_its_business(self):
        self.command()
        self.command(name="lamp")
        self.state.handle_failsafe(Failsafe("lamp", "link_lost"))
        self.assertEqual(self.run_for(1), [FORWARD])

    def test_a_bad_or_expired_command_halts(self):
        self.command()
        with self.assertLogs("emberlink"):
            self.command({"forward": None, "turn": 0})
        self.command(expiresAtMs=time.monotonic() * 1000 - 1)
        self.assertEqual(self.published, [FORWARD, ZERO, ZERO])

    def test_zeros_go_on_while_the_stop_holds(self):
        self.state.set_stopped(True)
        self.assertEqual(self.run_for(5), [ZERO] * 40)
        self.state.set_stopped(False)
        self.assertEqual(self.run_for(5), [])


class HeldControlTest(unittest.TestCase):
    def test_zeros_or_a_pause_begin_a_new_press(self):
        control = HeldControl(-10)
        story = [(FORWARD, 0), (FORWARD, 1), (FORWARD, 2), (FORWARD, 4), (FORWARD, 5), (ZERO, 5), (FORWARD, 5.5)]
        held = [control.held_ms(velocity, at, at) for velocity, at in story]
        self.assertEqual(held, [0, 1000, 2000, 0, 1000, None, 0])

    def test_a_frozen_node_does_not_end_a_press(self):
        control = HeldControl(-10)
        self.assertEqual([control.held_ms(FORWARD, *times) for times in ((0, 0), (0, 9), (9, 9))], [0, 0, 9000])

    def test_a_press_from_before_the_start_is_known(self):
        control, inherited = HeldControl(0), []
        for at in (1, 2, 3, 5):
            control.held_ms(FORWARD, at, at)
            inherited.append(control.inherited)
        self.assertEqual(inherited, [True, True, True, False])
