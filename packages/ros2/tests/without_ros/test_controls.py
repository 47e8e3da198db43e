import math
import unittest
from unittest import mock

from emberlink import Command, Failsafe
from emberlink_ros.controls import PAD, TYPES, Control, ControlState, fields_of


class ControlsTest(unittest.TestCase):
    def start(self, type_name, has_subscriber=True):
        self.published, self.client = [], mock.Mock()
        return ControlState(Control("it", type_name, "/it", None), self.published.append, lambda: has_subscriber)

    def give(self, control, data, name="it"):
        control.handle_command(Command({"name": name, "data": data}), self.client)

    def test_each_kind_of_control_has_a_message(self):
        for name, data, fields in [
            ("Empty", None, {}),
            ("Bool", True, {"data": True}),
            ("Float64", 3, {"data": 3.0}),
            ("Int32", 3.0, {"data": 3}),
            ("String", "low", {"data": "low"}),
            ("String", 2, {"data": "2"}),
        ]:
            self.assertEqual(repr(fields_of(f"std_msgs/msg/{name}", data)), repr(fields))
        self.assertEqual(repr(fields_of(PAD, {"x": 7, "y": -0.5})), repr({"x": 1.0, "y": -0.5}))

    def test_any_data_gives_fields_of_the_right_type_or_a_refusal(self):
        kinds = {"Bool": bool, "Int32": int, "String": str}
        for type_name in TYPES:
            for data in [None, True, 0.5, 2**31, 10**400, 1e39, math.nan, "\0", "\ud800", [], {}, {"x": "1", "y": 0}]:
                self.give(self.start(type_name), data)
                self.assertTrue(self.published or self.client.refuse.called)
                for value in (value for fields in self.published for value in fields.values()):
                    self.assertIs(type(value), kinds.get(type_name.split("/")[2], float))

    def test_a_refusal_says_why(self):
        self.give(self.start("std_msgs/msg/Int32"), 0.5)
        self.client.refuse.assert_called_once_with(mock.ANY, "/it takes a whole number")
        self.give(self.start("std_msgs/msg/Bool", has_subscriber=False), True)
        self.client.refuse.assert_called_once_with(mock.ANY, "no node on the robot subscribes to /it")

    def test_a_pad_is_centred_by_a_failsafe_that_covers_it(self):
        pad = self.start(PAD)
        self.give(pad, {"x": 1, "y": 1}, name="It")
        for failsafe in (Failsafe("drive", "timeout"), Failsafe(None, "stop", ("it",))):
            pad.handle_failsafe(failsafe, self.client)
        self.assertEqual(self.published, [])
        for failsafe in (Failsafe("it", "timeout"), Failsafe(None, "stop")):
            pad.handle_failsafe(failsafe, self.client)
        self.assertEqual(self.published, [{"x": 0, "y": 0}] * 2)

    def test_a_slider_stays_as_it_is_and_its_state_is_repeated_for_a_new_send(self):
        slider = self.start("std_msgs/msg/Float32")
        slider.handle_state(0.10000000149, self.client)
        slider.handle_failsafe(Failsafe(None, "disconnected"), self.client)
        first, again = self.client.telemetry.call_args_list
        self.assertEqual((first.args, again, self.published), (("it", 0.1), first, []))
