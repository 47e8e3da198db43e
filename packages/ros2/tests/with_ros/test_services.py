import signal
import threading
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from std_srvs.srv import SetBool

from ends import TIMEOUT, EndsTest, Inbox, eventually

DEADLINE_S = 1


class ServicesTest(EndsTest):
    def test_a_call_runs_in_time_or_never(self):
        self.start(f"services: {{/lamp: {{type: std_srvs/SetBool, deadline_ms: {DEADLINE_S * 1000}}}}}")
        client, served, free = self.operator.node.create_client(SetBool, "/lamp"), Inbox(), threading.Event()
        self.addCleanup(free.set)
        self.assertTrue(client.wait_for_service(TIMEOUT))

        def call(data):
            future = client.call_async(SetBool.Request(data=data))
            eventually(future.done)
            return future.result()

        def serve(request, response):
            served.put(request.data)
            free.wait()
            return SetBool.Response(success=True, message="lit")

        def assert_only_timely_calls_ran():
            eventually(lambda: call(True).message == "lit")
            self.assertEqual(set(served.drain()), {True})

        eventually(lambda: "nothing on the robot serves it" in call(True).message)
        free.set()
        self.robot.node.create_service(SetBool, "/lamp", serve)
        assert_only_timely_calls_ran()

        for process in (self.send, self.robot_node):
            process.send_signal(signal.SIGSTOP)
            self.assertFalse(call(False).success)
            time.sleep(DEADLINE_S / 2)
            process.send_signal(signal.SIGCONT)
            assert_only_timely_calls_ran()

        # The second call comes while the server is busy with the first.
        free.clear()
        eventually(lambda: not call(True).success and served.qsize())
        self.assertFalse(call(False).success)
        free.set()
        assert_only_timely_calls_ran()

    def test_diagnostics_go_both_ways(self):
        self.start("")
        states = [end.listen(DiagnosticArray, "/diagnostics") for end in (self.robot, self.operator)]
        for state in states:
            state.until(lambda array: array.status[0].message == "the link is up")
        publisher = self.robot.publisher(DiagnosticArray, "/diagnostics", 1)
        error = DiagnosticStatus(level=DiagnosticStatus.ERROR, name="motor", message="hot")
        timer = self.robot.node.create_timer(0.1, lambda: publisher.publish(DiagnosticArray(status=[error])))
        alert = self.event(lambda event: event.type == "alert")
        self.assertEqual((alert.name, alert.data), ("diagnostics: motor", {"message": "hot"}))
        timer.cancel()
        self.send.kill()
        for state, message in zip(states, ("no status from `emberlink send`", "the link is lost")):
            state.until(lambda array: array.status[0].message == message)
