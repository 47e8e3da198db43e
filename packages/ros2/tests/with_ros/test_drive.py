import math
import signal
import time

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from std_msgs.msg import Bool, Header

import emberlink
from ends import LATCHED, TIMEOUT, EndsTest, Inbox, eventually

CONFIG = "drive: {max_linear_mps: 0.5, max_angular_radps: 2, stamped: %s}"


def twist(x, turn=0.0):
    return Twist(linear=Vector3(x=x), angular=Vector3(z=turn))


class DriveTest(EndsTest):
    def drive(self):
        """Drives as the console does, until the robot moves."""
        self.wheels.drain()
        data = {"forward": 1, "turn": 0.5}
        self.wheels.until(twist(0.5, -1.0).__eq__, lambda: self.client.command("rover", "drive", data))

    def assert_halts(self, reason):
        self.robot_node.printed(f"halted: ({reason})")
        eventually(lambda: self.wheels.queue and self.wheels.queue[-1] == Twist())

    def test_zeros_follow_each_way_of_losing_control(self):
        self.start(CONFIG % "false")
        self.wheels = self.robot.listen(Twist, "/cmd_vel")
        stopped = self.robot.listen(Bool, "/emberlink/stop", LATCHED)
        self.drive()
        self.assert_halts("timeout")

        self.drive()
        stop = self.client.stop("rover").result(TIMEOUT)
        stopped.until(lambda message: message.data)
        # twist_mux asks for no history, and may start during a stop.
        self.assertTrue(self.robot.listen(Bool, "/emberlink/stop").until().data)
        self.wheels.drain()
        self.assertEqual([self.wheels.until() for _ in range(10)], [Twist()] * 10)
        stopped.until(lambda message: not message.data, lambda: self.client.release("rover", stop))

        self.drive()
        self.send.send_signal(signal.SIGSTOP)
        self.wheels.until(Twist().__eq__)
        self.send.send_signal(signal.SIGCONT)

        self.drive()
        self.send.kill()
        self.assert_halts("disconnected")
        self.start_send()

        for number in (signal.SIGTERM, signal.SIGINT):
            self.drive()
            self.robot_node.send_signal(number)
            self.assert_halts("closed")
            self.assertEqual(self.robot_node.wait(TIMEOUT), 0)
            self.robot_node = self.start_node("robot")

    def test_the_operators_cmd_vel(self):
        self.start(CONFIG % "true")
        wheels = self.robot.listen(TwistStamped, "/cmd_vel")
        # A velocity that was latched before the node came must move nothing.
        self.operator_node.terminate()
        self.operator_node.wait(TIMEOUT)
        publisher = self.operator.publisher(TwistStamped, "/cmd_vel", LATCHED)
        publisher.publish(TwistStamped(twist=twist(0.125)))
        self.operator_node = self.start_node("operator")
        eventually(publisher.get_subscription_count)

        # Zeros reach the robot whatever their stamp, so that they need not wait for its deadman.
        commands, old_zeros = Inbox(), TwistStamped(header=Header(stamp=Time(sec=1)))
        with emberlink.Robot(self.folder / "robot.sock", on_command=commands.put, on_failsafe=lambda _: None):
            command = commands.until(meanwhile=lambda: publisher.publish(old_zeros))
        self.assertEqual(command.data, {"linearX": 0, "linearY": 0, "angularZ": 0})

        def drive(sent, expected):
            def press():
                publisher.publish(TwistStamped())
                time.sleep(0.05)
                publisher.publish(TwistStamped(twist=sent))

            def arrived(message):
                self.assertNotEqual(message.twist, twist(0.125))
                return message.twist == expected

            return wheels.until(arrived, press)

        self.assertEqual(drive(twist(2.0, 1.0), twist(0.5, 0.25)).header.frame_id, "base_link")
        self.operator_node.printed("not a finite", lambda: publisher.publish(TwistStamped(twist=twist(math.nan))))

        # A velocity that waited while the node was frozen must move nothing.
        self.operator_node.send_signal(signal.SIGSTOP)
        time.sleep(0.1)
        publisher.publish(TwistStamped(twist=twist(0.125)))
        time.sleep(1.5)
        self.operator_node.send_signal(signal.SIGCONT)
        time.sleep(0.3)
        drive(twist(0.25), twist(0.25))

        # A publisher that goes on through a halt does not start the robot again.
        def hold():
            publisher.publish(TwistStamped(twist=twist(0.25)))

        stop = self.client.stop("rover").result(TIMEOUT)
        self.operator_node.printed("the operator's stop holds", hold)
        self.operator_node.printed("it has halted since", lambda: (hold(), self.client.release("rover", stop)))

    def test_two_ends_in_one_graph_refuse_to_drive(self):
        self.start(CONFIG % "false")
        self.start_node("operator", domain="robot").printed("give each end its own ROS_DOMAIN_ID")
