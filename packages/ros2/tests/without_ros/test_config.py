import tempfile
import unittest
from pathlib import Path

from emberlink_ros.config import Camera, Drive, Service, Topic, load_config
from emberlink_ros.controls import Control
from emberlink_ros.velocity import TopSpeeds
from emberlink_ros.yaml_value import ConfigError
from fuzzing import damaged

EXAMPLE = Path(__file__).resolve().parents[2] / "emberlink_ros/config/example.yaml"
DRIVE = "drive: {max_linear_mps: 1, max_angular_radps: 1}\n"


class ConfigTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.file = Path(scratch.name, "ros.yaml")

    def load(self, content):
        self.file.write_bytes(content if isinstance(content, bytes) else f"version: 1\n{content}".encode())
        return load_config(str(self.file))

    def test_the_example(self):
        config = load_config(str(EXAMPLE))
        self.assertEqual([topic.name for topic in config.from_robot], ["/scan", "/map", "/tf", "/tf_static"])
        self.assertEqual(config.from_robot[2], Topic("/tf", False, 10, 10_000))
        self.assertEqual(config.to_robot, [Topic("/goal_pose", True, None, 2000)])
        self.assertEqual(config.cameras, [Camera("front", "/camera/image_raw", None, 2000)])
        self.assertEqual(config.drive, Drive("/cmd_vel", False, "base_link", TopSpeeds(0.5, 0, 1)))
        self.assertEqual(config.services, [Service("/reset_pose", "std_srvs/srv/Trigger", 3000)])
        self.assertTrue(config.alerts)

    def test_other_spellings_mean_the_same(self):
        listed = self.load("from_robot: [/scan, {/tf: {max_hz: 5}}]\nservices: {/a: std_srvs/srv/Empty}\nalerts: false")
        keyed = 'from_robot:\n  scan:\n  /tf:\n    max_hz: "5"\nservices:\n- a: std_srvs/Empty\nalerts: Off\ndrive:'
        self.assertEqual(self.load(keyed), listed)
        self.assertEqual(self.load(f"version: 1\n{keyed}".replace("\n", "\r\n").encode("utf-16")), listed)

    def test_a_compressed_camera_comes_out_on_its_base_topic(self):
        camera, = self.load("cameras: {d: {topic: /d/image/compressedDepth, depth: no}}").cameras
        self.assertEqual((camera.operator_topic, camera.depth), ("/d/image", False))

    def test_a_control_takes_its_type_in_any_spelling(self):
        for name in ("Bool", "std_msgs/Bool", "std_msgs/msg/Bool"):
            config = self.load(f"controls: {{light: {{type: {name}, topic: lamp, state: /lit}}}}\nfrom_robot: [/lit]")
            self.assertEqual(config.controls, [Control("light", "std_msgs/msg/Bool", "/lamp", "/lit")])

    def test_mistakes_name_their_line_and_cause(self):
        for content, message in [
            (b"", "is empty"),
            (b"from_robot: [/a]", "line 1: the file needs the key version"),
            (b"version: 2\nnew: 1", "line 1: version is 2, but .* only version 1"),
            (b"version: 1 # caf\xe9", "save it as UTF-8"),
            (b"[" * 5000, "nests too deeply"),
            (b"#" * 70_000, "past the limit"),
            ("from_robots: [/a]", "line 2: .* unknown key 'from_robots'; did you mean from_robot"),
            ("from_robot: [/a]\nfrom_robot: [/b]", "line 3: the file has from_robot twice"),
            ("from_robot:\n\t- /a", "line 3: this is not valid YAML"),
            ("alerts:\xa0true\nto_robot: []", "no-break spaces"),
            ("controls: [light]", "needs a command's name, a type and a topic"),
            ("controls: {drive: {type: Vector3, topic: /a}}", "has a section of its own"),
            ("controls: {a: {type: Twist, topic: /a}}", "controls.a.type must be one of Empty, Bool"),
            ("controls: {a: {type: Bool, topic: /a, state: /a}}", "only what was clicked"),
            ("controls: {a: {type: Empty, topic: /a, state: /b}}", "left out for a button"),
            ("from_robot: /a /b", "must be a list or a section"),
            ("from_robot: [/camera/*]", "must be a ROS name"),
            ("from_robot: {/a: 5}", "from_robot./a must be a section with the keys max_hz"),
            ("from_robot: {/a: {max_hz: .nan}}", "max_hz must be a number from 0.01 to 1000, not '.nan'"),
            (f"from_robot: {[f'/t{n}' for n in range(257)]}", "the limit is 256"),
            ("drive: {max_linear_mps: 1}", "drive needs the key max_angular_radps"),
            ("drive:\n  max_linear_mps: 0,5\n  max_angular_radps: 1", "line 3: drive.max_linear_mps must be a number"),
            ("drive: {max_linear_mps: -1, max_angular_radps: 1}", "must be a number from 0 to 100"),
            ("cameras: [/image]", "needs a stream's name and a topic"),
            ("cameras: [a: /x, a: /y]", "has a twice"),
            ("services: [/reset]", "needs a service and its type"),
            ("services: {/reset: Trigger}", "must be a service's type"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(ConfigError, message):
                self.load(content)

    def test_a_topic_that_could_circle_is_refused(self):
        for content in [
            "from_robot: [/tf]\nto_robot: [tf]",
            f"{DRIVE}from_robot: [/cmd_vel]",
            f"{DRIVE}to_robot: [/cmd_vel]",
            "cameras: {a: /image/compressed}\nto_robot: [/image]",
        ]:
            with self.subTest(content), self.assertRaisesRegex(ConfigError, "line 3: .* on line 2. List it once"):
                self.load(content)

    def test_damage_gives_only_config_errors(self):
        refused = 0
        for content in damaged(EXAMPLE.read_bytes(), 1000):
            try:
                self.load(content)
            except ConfigError:
                refused += 1
        self.assertTrue(0 < refused < 1000)
