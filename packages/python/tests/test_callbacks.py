"""A robot's client against a stand-in for `send`, whose lines come just when a test wants them."""

import json
import os
import signal
import socket
import sys
import threading
import time

import emberlink
from emberlink import Failsafe
from ends import PATIENCE, EndsTest, Heard


class CallbackTest(EndsTest):
    def setUp(self):
        super().setUp()
        self.server = socket.socket(socket.AF_UNIX)
        self.addCleanup(self.server.close)
        self.server.settimeout(PATIENCE)
        self.server.bind(str(self.folder / "robot.sock"))
        self.server.listen()

    def accept(self):
        self.link = self.server.accept()[0]
        self.addCleanup(self.link.close)
        self.link.settimeout(PATIENCE)
        self.lines = self.link.makefile()
        self.addCleanup(self.lines.close)
        self.read("ping")
        self.tell(type="pong", monotonicMs=time.monotonic() * 1000)

    def tell(self, **line):
        self.link.sendall(f"{json.dumps(line)}\n".encode())

    def read(self, kind):
        return next(line for line in map(json.loads, self.lines) if line["type"] == kind)

    def busy_robot(self, *lines):
        """Its first callback waits for `self.free`, with two messages and `lines` behind it."""
        self.free, entered = threading.Event(), threading.Event()
        rover, heard = self.robot(on_event=lambda event: (heard.put(event.type), entered.set(), self.free.wait()))
        self.addCleanup(self.free.set)
        self.accept()
        for _ in range(3):
            self.tell(type="message")
        self.assertTrue(entered.wait(PATIENCE))
        for line in lines:
            self.tell(**line)
        status = rover.status()
        self.tell(type="status", ref=self.read("status")["ref"])
        status.result(PATIENCE)
        return rover, heard

    def test_a_stop_passes_the_events_that_wait(self):
        _, heard = self.busy_robot({"type": "stop"})
        self.free.set()
        self.assertEqual(heard.until("stop"), ["message", Failsafe(None, "stop"), "message", "message", "stop"])

    def test_closing_gives_its_failsafe_next_and_last(self):
        rover, heard = self.busy_robot({"type": "command", "name": "drive"})
        with self.assertLogs("emberlink") as logs:
            rover.close(0)
        self.assertIn("the last failsafe", logs.output[0])
        self.free.set()
        rover.close(PATIENCE)
        self.assertEqual(list(heard.queue), ["message", Failsafe(None, "closed")])

    def test_a_done_callback_that_exits_costs_no_failsafe(self):
        rover, heard = self.robot()
        self.accept()
        rover.status().add_done_callback(sys.exit)
        with self.assertLogs("emberlink", "ERROR"):
            self.tell(type="status", ref=self.read("status")["ref"])
            self.tell(type="stop")
            heard.until(Failsafe(None, "stop"))

    def test_a_broken_socket_raises_no_sigpipe(self):
        signals = []
        self.addCleanup(signal.signal, signal.SIGPIPE, signal.signal(signal.SIGPIPE, lambda *_: signals.append(1)))
        _, heard = self.robot()
        self.accept()
        self.link.shutdown(socket.SHUT_RD)
        heard.until(Failsafe(None, "disconnected"))
        self.assertEqual(signals, [])

    def test_a_relative_path_outlasts_a_change_of_folder(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        heard = Heard()
        with emberlink.Robot("robot.sock", on_failsafe=heard.put, hang_timeout=PATIENCE):
            self.accept()
            os.chdir("/")
            self.link.shutdown(socket.SHUT_RDWR)
            self.accept()
            self.tell(type="stop")
            heard.until(Failsafe(None, "stop"))

    def test_a_callback_that_could_never_run_is_refused(self):
        async def halt(_):
            pass

        for callback in (halt, None):
            with self.assertRaisesRegex(TypeError, "on_failsafe must be a plain function"):
                self.robot(on_failsafe=callback)
