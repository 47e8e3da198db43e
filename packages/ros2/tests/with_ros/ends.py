"""The real commands and both nodes, with a ROS domain for each end. The test is one more node in each domain."""

import os
import queue
import re
import signal
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

import rclpy
from ament_index_python import get_package_prefix
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile

import emberlink

MAIN = Path(__file__).resolve().parents[4] / "dist/cli/src/main.js"
BRIDGE = Path(get_package_prefix("emberlink_ros"), "lib/emberlink_ros/bridge")
DOMAINS = {"robot": 71, "operator": 72}
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Only a test that is failing waits this long.
TIMEOUT = 40


def eventually(attempt):
    """Returns the first true result."""
    deadline = time.monotonic() + TIMEOUT
    while not (result := attempt()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


class Inbox(queue.Queue):
    def until(self, wanted=lambda item: True, meanwhile=lambda: None):
        """Returns the next item that is wanted, and calls `meanwhile` about 20 times a second until then."""
        def attempt():
            while not self.empty():
                if wanted(item := self.get()):
                    return [item]
            meanwhile()
        return eventually(attempt)[0]

    def drain(self):
        return [self.get() for _ in range(self.qsize())]


class Process(subprocess.Popen):
    def __init__(self, command, **options):
        super().__init__(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
        self.lines = Inbox()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.stdout:
            for line in self.stdout:
                print(line, end="")
                self.lines.put(line)

    def printed(self, pattern, meanwhile=lambda: None):
        return re.search(pattern, self.lines.until(lambda line: re.search(pattern, line), meanwhile))


class Domain:
    """The test's own node at one end."""

    def __init__(self, end):
        self._context = rclpy.Context()
        rclpy.init(context=self._context, domain_id=DOMAINS[end])
        self.node = rclpy.create_node(f"test_{end}", context=self._context)
        self._executor, self._closed = SingleThreadedExecutor(context=self._context), False
        self._executor.add_node(self.node)
        self._thread = threading.Thread(target=self._spin)
        self._thread.start()
        self.publisher = self.node.create_publisher

    def listen(self, message_type, topic, qos=100):
        inbox = Inbox()
        self.node.create_subscription(message_type, topic, inbox.put, qos)
        return inbox

    def _spin(self):
        while not self._closed:
            self._executor.spin_once(0.05)

    def close(self):
        self._closed = True
        self._thread.join()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)


class EndsTest(unittest.TestCase):
    def start(self, config):
        scratch = tempfile.TemporaryDirectory(prefix="emberlink-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        (self.folder / "key").write_text(f"emberlink-key-1:{'07' * 32}\n")
        (self.folder / "ros.yaml").write_text(f"version: 1\n{config}")
        self.robot, self.operator = Domain("robot"), Domain("operator")
        self.addCleanup(self.robot.close)
        self.addCleanup(self.operator.close)
        self.robot_node, self.operator_node = self.start_node("robot"), self.start_node("operator")
        self.recv = self.start_recv("127.0.0.1:0")
        self.address = self.recv.printed(r"listening on (\S+)")[1]
        self.send = self.start_send()
        self.client = emberlink.Operator(self.folder / "operator.sock", hang_timeout=TIMEOUT)
        self.addCleanup(self.client.close)
        self.event(lambda event: event.type == "status" and event["link"] == "up")

    def event(self, wanted):
        deadline = time.monotonic() + TIMEOUT
        for event in self.client.events(timeout=TIMEOUT):
            if wanted(event):
                return event
            self.assertLess(time.monotonic(), deadline)

    def run_process(self, command, **env):
        env = {**os.environ, "XDG_STATE_HOME": str(self.folder), "ROS_LOG_DIR": str(self.folder), **env}
        process = Process(command, cwd=self.folder, env=env)
        self.addCleanup(process.wait)
        self.addCleanup(end_process, process)
        return process

    def run_emberlink(self, *args):
        return self.run_process([os.environ.get("NODE", "node"), MAIN, *args, "--key", "key"])

    def start_recv(self, address):
        return self.run_emberlink("recv", "--listen", address, "--socket", "operator.sock")

    def start_send(self):
        return self.run_emberlink("send", self.address, "--name", "rover", "--socket", "robot.sock", "--codec", "raw")

    def start_node(self, end, domain=None):
        parameters = f"end:={end}", "config:=ros.yaml", f"socket:={end}.sock", "robot:=rover"
        command = [BRIDGE, "--ros-args", *(word for parameter in parameters for word in ("-p", parameter))]
        return self.run_process(command, ROS_DOMAIN_ID=str(DOMAINS[domain or end]))


def end_process(process):
    """A node that is killed stays in the next test's graph until its lease ends."""
    process.send_signal(signal.SIGCONT)
    process.terminate()
    try:
        process.wait(TIMEOUT)
    finally:
        process.kill()
