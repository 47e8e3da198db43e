import unittest

from emberlink_ros.calls import Call, parse_call
from emberlink_ros.qos import Qos, from_metadata, to_metadata, to_offer, to_request
from emberlink_ros.schemas import message_definition
from fuzzing import damaged

FILES = {
    ("a", "Path"): '# A path\nstd_msgs/Header header # when\n\nPoint[<=9] points\nstring S="x # y"\nb/msg/Point far',
    ("std_msgs", "Header"): "string frame_id\r\n",
    ("a", "Point"): "float64[3] xyz\nstd_msgs/Header header",
    ("b", "Point"): "",
}


class SchemasTest(unittest.TestCase):
    def test_each_type_that_is_used_comes_once(self):
        self.assertEqual(message_definition("a/msg/Path", lambda *key: FILES[key]).split("=" * 80 + "\n"), [
            'std_msgs/Header header\nPoint[<=9] points\nstring S="x # y"\nb/msg/Point far\n',
            "MSG: std_msgs/Header\nstring frame_id\n",
            "MSG: a/Point\nfloat64[3] xyz\nstd_msgs/Header header\n",
            "MSG: b/Point\n",
        ])

    def test_any_text_ends_and_names_only_plain_files(self):
        for text in damaged(FILES["a", "Path"].encode(), 1000):
            def read(package, name):
                self.assertRegex(package + name, r"^\w+$")
                return text.decode(errors="replace")

            self.assertTrue(message_definition("a/msg/Path", read).endswith("\n"))


class QosTest(unittest.TestCase):
    def test_mixed_publishers_all_match(self):
        publishers = [Qos(reliable=True, latched=False), Qos(reliable=False, latched=True)]
        self.assertEqual((to_request(publishers), to_offer(publishers)), (Qos(False, False), Qos(True, True)))
        self.assertEqual([from_metadata(to_metadata(qos)) for qos in publishers], publishers)
        self.assertEqual(from_metadata({}), Qos(reliable=True, latched=False))


class CallsTest(unittest.TestCase):
    def test_a_call_survives_json_and_nothing_else_passes_for_one(self):
        call = Call("1", "/reset", "std_srvs/srv/Empty", b"\0\1\xff")
        self.assertEqual(parse_call(call.to_json()), call)
        wrong = [{"id": 1}, {"id": "x" * 65}, {"cdr": "?"}, {"cdr": "é"}, {"cdr": "A"}, {"error": None}]
        for data in [None, [], {}, *({**call.to_json(), **change} for change in wrong)]:
            with self.subTest(data), self.assertRaises(ValueError):
                parse_call(data)
