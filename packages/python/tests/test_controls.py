"""A command that passes a stop, its refusal, and the audit log."""

from datetime import datetime, timezone

from emberlink import Audit, Failsafe
from ends import TIMEOUT, EndsTest, FakeSendTest, first, is_command


class ControlsTest(EndsTest):
    def test_a_light_works_during_a_stop_and_can_refuse(self):
        self.start_recv()
        self.start_send("commands: { light: { budget_ms: 60000, during_stop: true, control: switch } }")
        operator, (rover, heard) = self.operator(), self.robot()
        self.event(operator, "status", link="up")
        stop = operator.stop("rover").result(TIMEOUT)
        failsafe = heard.until(Failsafe(None, "stop"))[-1]
        self.assertEqual([failsafe.covers(name) for name in ("light", "Light", "drive")], [False, True, True])

        audit = self.event(operator, "audit")
        self.assertIsInstance(audit, Audit)
        self.assertEqual((audit.action, audit.user, audit["id"]), ("stop", None, stop))
        self.assertLessEqual(audit.time, datetime.now(timezone.utc))

        outcomes = iter(lambda: operator.command("rover", "light", True).result(TIMEOUT).outcome, None)
        first(outcomes, "delivered".__eq__)
        command = heard.until(is_command)[-1]
        rover.refuse(command, "too hot")
        self.event(operator, "refusal", name="light", id=command["id"], reason="too hot")


class ExemptionTest(FakeSendTest):
    def test_a_stop_trips_no_exempt_command_and_a_lost_socket_does(self):
        _, heard = self.robot()
        self.accept()
        for name in ("light", "winch"):
            self.write(type="command", name=name)
            heard.until(is_command)
        self.write(**{"type": "stop", "except": ["light"]})
        self.assertEqual(heard.until(Failsafe(None, "stop")), [Failsafe("winch", "stop"), Failsafe(None, "stop")])
        self.lines.close()
        self.link.close()
        self.assertIn(Failsafe("light", "disconnected"), heard.until(Failsafe(None, "disconnected")))
