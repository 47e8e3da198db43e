#!/usr/bin/env python3
"""A pretend robot in a room, with a camera, a lidar, tf and a map. It is plain ROS 2, with no Emberlink in it."""

import array
import math
import time
from contextlib import suppress
from typing import Any

import numpy
import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import TransformStamped, Twist
from nav_msgs.msg import OccupancyGrid
from rclpy.executors import ExternalShutdownException
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import Image, LaserScan
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

PERIOD_S = 0.1
WIDTH, HEIGHT, FOCAL_PIXELS = 320, 240, 240
CELL_M, CELLS = 0.05, 240
START = (3.0, 6.0, 0.0)
# Every real robot needs a timeout of its own, since no program can halt it after a crash.
MOTOR_TIMEOUT_S = 3.0
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

WALLS = numpy.ones((CELLS, CELLS), bool)
WALLS[4:-4, 4:-4] = False
for row, column in ((80, 120), (150, 140), (40, 50), (190, 60), (105, 200)):
    WALLS[row:row + 16, column:column + 16] = True


class ExampleRobot:
    def __init__(self, node: Any) -> None:
        self.node = node
        self.x, self.y, self.heading = START
        self.velocity, self.commanded_at, self.bumped = (0.0, 0.0), 0.0, False
        self.camera = node.create_publisher(Image, "/camera/image_raw", 1)
        self.lidar = node.create_publisher(LaserScan, "/scan", qos_profile_sensor_data)
        self.tf = node.create_publisher(TFMessage, "/tf", 100)
        self.diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 1)
        node.create_subscription(Twist, "/cmd_vel", self.command, 1)
        node.create_service(Trigger, "/reset_pose", self.reset)
        node.create_timer(PERIOD_S, self.step)

        grid = OccupancyGrid(header=self.header("map"), data=array.array("b", (WALLS * numpy.int8(100)).tobytes()))
        grid.info.resolution, grid.info.width, grid.info.height = CELL_M, CELLS, CELLS
        node.create_publisher(OccupancyGrid, "/map", LATCHED).publish(grid)
        mounts = [self.transform("base_link", sensor, 0.0, 0.0, 0.0) for sensor in ("laser", "camera")]
        node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=mounts))

    def command(self, twist: Any) -> None:
        self.commanded_at = time.monotonic()
        self.set_velocity((twist.linear.x, twist.angular.z), "by /cmd_vel")

    def set_velocity(self, velocity: tuple[float, float], cause: str) -> None:
        if velocity != self.velocity:
            moving = "moving at {:.2f} m/s, turning at {:.2f} rad/s".format(*velocity)
            self.node.get_logger().info(moving if any(velocity) else f"halted {cause}")
        self.velocity = velocity

    def reset(self, _: Any, response: Any) -> Any:
        self.x, self.y, self.heading = START
        response.success, response.message = True, "back at the start"
        return response

    def step(self) -> None:
        if time.monotonic() > self.commanded_at + MOTOR_TIMEOUT_S:
            self.set_velocity((0.0, 0.0), "by its own timeout")
        speed, turn = self.velocity
        self.heading += turn * PERIOD_S
        self.bumped = speed != 0 and self.ranges(numpy.array([0 if speed > 0 else math.pi]))[0] < 0.4
        if not self.bumped:
            self.x += speed * PERIOD_S * math.cos(self.heading)
            self.y += speed * PERIOD_S * math.sin(self.heading)
        self.tf.publish(TFMessage(transforms=[self.transform("map", "base_link", self.x, self.y, self.heading)]))
        self.camera.publish(self.image())
        self.lidar.publish(self.scan())
        level = DiagnosticStatus.ERROR if self.bumped else DiagnosticStatus.OK
        bumper = DiagnosticStatus(level=level, name="bumper", message="at a wall" if self.bumped else "clear")
        self.diagnostics.publish(DiagnosticArray(header=self.header(""), status=[bumper]))

    def ranges(self, angles: Any) -> Any:
        """Returns the distance to the nearest wall at each angle from straight ahead."""
        steps = numpy.arange(0, 1.5 * CELLS * CELL_M, CELL_M / 2)
        columns = (self.x + numpy.outer(numpy.cos(self.heading + angles), steps)) / CELL_M
        rows = (self.y + numpy.outer(numpy.sin(self.heading + angles), steps)) / CELL_M
        hits = WALLS[rows.astype(int).clip(0, CELLS - 1), columns.astype(int).clip(0, CELLS - 1)]
        return steps[hits.argmax(axis=1)].clip(CELL_M)

    def scan(self) -> Any:
        angles = numpy.linspace(-math.pi, math.pi, 180, endpoint=False)
        scan = LaserScan(header=self.header("laser"), range_min=CELL_M, range_max=20.0, scan_time=PERIOD_S)
        scan.angle_min, scan.angle_max, scan.angle_increment = -math.pi, float(angles[-1]), math.tau / len(angles)
        scan.ranges = array.array("f", self.ranges(angles))
        return scan

    def image(self) -> Any:
        header = self.header("camera")
        angles = numpy.arctan((WIDTH / 2 - numpy.arange(WIDTH)) / FOCAL_PIXELS)
        ranges, rows = self.ranges(angles), numpy.arange(HEIGHT)[:, None] - HEIGHT / 2
        along = self.x + self.y + ranges * (numpy.cos(self.heading + angles) + numpy.sin(self.heading + angles))
        paint = numpy.where(along[:, None] % 2 < 1, (220, 130, 60), (230, 220, 190)) / (1 + ranges[:, None] / 10)
        is_wall = abs(rows) < 0.6 * FOCAL_PIXELS / (ranges * numpy.cos(angles))
        background = numpy.where(rows > 0, (70, 75, 80), (170, 200, 230))
        pixels = numpy.where(is_wall[..., None], paint, background[:, None]).astype(numpy.uint8)
        # A real sensor has noise. Frames that are all the same would count as a frozen camera.
        pixels[0, :8] = numpy.random.randint(165, 175, (8, 3)) + (0, 30, 60)
        data = array.array("B", pixels.tobytes())
        return Image(header=header, width=WIDTH, height=HEIGHT, step=3 * WIDTH, encoding="rgb8", data=data)

    def header(self, frame: str) -> Any:
        return Header(stamp=self.node.get_clock().now().to_msg(), frame_id=frame)

    def transform(self, parent: str, child: str, x: float, y: float, heading: float) -> Any:
        stamped = TransformStamped(header=self.header(parent), child_frame_id=child)
        stamped.transform.translation.x, stamped.transform.translation.y = x, y
        stamped.transform.rotation.z, stamped.transform.rotation.w = math.sin(heading / 2), math.cos(heading / 2)
        return stamped


rclpy.init()
with suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(ExampleRobot(rclpy.create_node("example_robot")).node)
