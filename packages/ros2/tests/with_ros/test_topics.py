import array
import random
import time

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist
from nav_msgs.msg import OccupancyGrid
from rclpy.duration import Duration
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import Image, LaserScan
from std_msgs.msg import Header, UInt8MultiArray
from tf2_msgs.msg import TFMessage

import emberlink
from ends import LATCHED, TIMEOUT, EndsTest, eventually


def tf(parent, child, sec=1):
    header = Header(frame_id=parent, stamp=Time(sec=sec))
    return TFMessage(transforms=[TransformStamped(header=header, child_frame_id=child)])


class TopicsTest(EndsTest):
    def test_from_the_robot(self):
        self.start("from_robot: [/scan, /map, /tf, /tf_static]")
        grid = OccupancyGrid(data=array.array("b", range(100)) * 3000)
        self.robot.publisher(OccupancyGrid, "/map", LATCHED).publish(grid)
        mounts = [tf("base", "laser"), tf("base", "a_camera")]
        for mount in mounts:
            self.robot.publisher(TFMessage, "/tf_static", LATCHED).publish(mount)

        scan, lidar = LaserScan(ranges=[1.5] * 700), self.robot.publisher(LaserScan, "/scan", qos_profile_sensor_data)
        scans = self.operator.listen(LaserScan, "/scan", qos_profile_sensor_data)
        self.assertEqual(scans.until(meanwhile=lambda: lidar.publish(scan)), scan)
        offered, = self.operator.node.get_publishers_info_by_topic("/scan")
        self.assertEqual(offered.qos_profile.reliability, ReliabilityPolicy.BEST_EFFORT)
        described = self.event(lambda event: event.type == "advertised" and event["topic"] == "/scan")
        self.assertIn("\nMSG: builtin_interfaces/Time\nint32 sec\n", described["schema"])

        for _ in range(2):
            self.assertEqual(self.operator.listen(OccupancyGrid, "/map", LATCHED).until(), grid)
        statics = self.operator.listen(TFMessage, "/tf_static", LATCHED)
        self.assertCountEqual(
            statics.until(lambda message: len(message.transforms) == 2).transforms,
            [mount.transforms[0] for mount in mounts],
        )

        # The rare pair is published once, and at once followed by the frequent one.
        moving, transforms = self.robot.publisher(TFMessage, "/tf", 100), self.operator.listen(TFMessage, "/tf")
        stamps = iter(range(10**6))
        transforms.until(meanwhile=lambda: moving.publish(tf("odom", "base", next(stamps))))
        for message in (tf("map", "odom"), tf("odom", "base", next(stamps))):
            moving.publish(message)
        transforms.until(lambda message: tf("map", "odom").transforms[0] in message.transforms)
        moving.publish(last := tf("odom", "base", next(stamps)))
        transforms.until(last.__eq__)

    def test_what_is_latched_crosses_beside_a_volatile_publisher(self):
        self.start("from_robot: [/map, /tf_static]")
        self.robot_node.terminate()
        self.robot_node.wait(TIMEOUT)
        latched = {"/map": OccupancyGrid(data=[1, 2, 3]), "/tf_static": tf("base", "laser")}
        for topic, message in latched.items():
            self.robot.publisher(type(message), topic, qos_profile_sensor_data)
            self.robot.publisher(type(message), topic, LATCHED).publish(message)
        self.start_node("robot")
        for topic, message in latched.items():
            self.assertEqual(self.operator.listen(type(message), topic, LATCHED).until(), message)

    def test_a_topic_crosses_only_for_a_subscriber_and_outlives_restarts(self):
        self.start("from_robot: [/noise]")
        noise = self.robot.publisher(UInt8MultiArray, "/noise", 1)
        self.robot.node.create_timer(0.1, lambda: noise.publish(UInt8MultiArray(data=random.randbytes(5000))))
        self.event(lambda event: event.type == "advertised")

        def is_idle():
            with emberlink.Robot(self.folder / "robot.sock", hang_timeout=TIMEOUT) as robot:
                before = robot.status().result(TIMEOUT)["paths"][0]["sentBytes"]
                time.sleep(1)
                return robot.status().result(TIMEOUT)["paths"][0]["sentBytes"] - before < 5000

        eventually(is_idle)
        values = self.operator.listen(UInt8MultiArray, "/noise")
        values.until()
        for process, start in ((self.send, self.start_send), (self.recv, lambda: self.start_recv(self.address))):
            process.kill()
            process.wait()
            time.sleep(0.5)
            values.drain()
            start()
            for _ in range(3):
                values.until()
        self.operator.node.destroy_subscription(next(iter(self.operator.node.subscriptions)))
        eventually(is_idle)

    def test_to_the_robot(self):
        self.start("to_robot: [/goal, /keepout, /arm_vel]")
        self.operator.publisher(Twist, "/arm_vel", 1)
        self.operator_node.printed("/arm_vel is a geometry_msgs/msg/Twist, which may not cross")

        # These were latched before the node came. Only a subscriber that asks for history may have them.
        self.operator_node.terminate()
        self.operator_node.wait(TIMEOUT)
        old, new = (PoseStamped(header=Header(frame_id=name)) for name in ("old", "new"))
        goal = self.operator.publisher(PoseStamped, "/goal", LATCHED)
        goal.publish(old)
        self.operator.publisher(PoseStamped, "/keepout", LATCHED).publish(old)
        goals = self.robot.listen(PoseStamped, "/goal")
        self.start_node("operator")
        self.robot_node.printed("/goal: a message was not published")
        self.assertEqual(self.robot.listen(PoseStamped, "/keepout", LATCHED).until(), old)
        self.assertEqual(goals.until(meanwhile=lambda: goal.publish(new)), new)

    def test_cameras(self):
        self.start("cameras: {front: /front, depth: /depth}")
        clock, sent = self.robot.node.get_clock(), {}
        cameras = {name: self.robot.publisher(Image, name, qos_profile_sensor_data) for name in ("/front", "/depth")}

        def shoot(topic, encoding, row, age_s=0.25):
            header = Header(stamp=(clock.now() - Duration(seconds=age_s)).to_msg(), frame_id="optical")
            sent[header.stamp.nanosec] = header
            # The last row changes, as a live camera's would.
            data = array.array("B", row * 15 + bytes([len(sent) % 200]) * len(row))
            image = Image(header=header, width=16, height=16, step=len(row), encoding=encoding, data=data)
            cameras[topic].publish(image)

        images = self.operator.listen(Image, "/front")
        image = images.until(meanwhile=lambda: shoot("/front", "bgr8", bytes([10, 20, 200]) * 16 + b"padding"))
        self.assertEqual((image.encoding, image.step, list(image.data[:3])), ("rgb8", 48, [200, 20, 10]))
        self.assertEqual(image.header, sent[image.header.stamp.nanosec])
        self.assertGreaterEqual(next(self.client.pictures("rover", "front", timeout=TIMEOUT)).age_max_ms, 250)

        # A subscriber that comes after the camera has stopped gets nothing.
        metres = array.array("f", [1.5, float("nan")] * 8).tobytes()
        eventually(lambda: shoot("/depth", "32FC1", metres) or self.streams() == 2)
        time.sleep(2)
        depths = self.operator.listen(Image, "/depth")
        time.sleep(1)
        self.assertEqual(depths.drain(), [])
        depth = depths.until(meanwhile=lambda: shoot("/depth", "32FC1", metres))
        near, missing = array.array("H", depth.data[:4].tobytes())
        self.assertEqual((depth.encoding, round(near, -2), missing), ("16UC1", 1500, 0))

    def streams(self):
        return sum(bool(stream["picture"]) for stream in self.event(lambda event: event.type == "status")["streams"])
