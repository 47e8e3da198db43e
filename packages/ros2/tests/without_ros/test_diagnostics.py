import logging
import unittest
from types import SimpleNamespace

from emberlink_ros.diagnostic_alerts import DiagnosticAlerts
from emberlink_ros.link_state import ERROR, LINK_STATUS_NAME, OK, WARN, describe_link
from emberlink_ros.log import QuietHandler

STALE = 3


def status(level, name="motor"):
    values = [SimpleNamespace(key="amps", value="9")]
    return SimpleNamespace(level=bytes([level]), name=name, hardware_id="m1", message="hot", values=values)


class AlertsTest(unittest.TestCase):
    def test_an_error_raises_one_alert_each_time_that_it_begins(self):
        alerts = DiagnosticAlerts()
        story = [(WARN, 0), (ERROR, 1), (ERROR, 20), (STALE, 21), (ERROR, 22), (OK, 23), (ERROR, 24)]
        flapping = [(OK, 25), (ERROR, 26), (ERROR, 35)]
        self.assertEqual([now for level, now in story + flapping if alerts.handle(status(level), now)], [1, 24, 35])

    def test_an_alert_fits_the_link(self):
        data = {"message": "hot", "hardwareId": "m1", "values": {"amps": "9"}}
        self.assertEqual(DiagnosticAlerts().handle(status(ERROR), 0), ("diagnostics: motor", data))
        self.assertEqual(DiagnosticAlerts().handle(status(ERROR, "é" * 99), 0).name, "diagnostics: " + "é" * 25)

    def test_the_links_own_state_is_no_alert(self):
        self.assertIsNone(DiagnosticAlerts().handle(status(ERROR, LINK_STATUS_NAME), 0))


class LinkStateTest(unittest.TestCase):
    def test_levels_and_values(self):
        up = {"link": "up", "roundTripMs": 70, "loss": None, "lowBandwidth": False, "stop": None}
        values = {"link": "up", "roundTripMs": "70", "lowBandwidth": "false"}
        self.assertEqual(describe_link(up, "send"), (OK, "the link is up", values))
        others = [{**up, "stop": "1"}, {**up, "lowBandwidth": True}, {**up, "link": "lost"}, None]
        self.assertEqual([describe_link(other, "send").level for other in others], [WARN, WARN, ERROR, ERROR])


class LogTest(unittest.TestCase):
    def test_repeats_are_held_back_and_text_stays_text(self):
        written, clock = [], SimpleNamespace(now=0)
        logger = logging.Logger("test")
        logger.addHandler(QuietHandler(lambda level, text: written.append(text), lambda: clock.now))
        for clock.now, name in [(0, "/a"), (1, "/a"), (2, "\x1b[2J\n"), (11, "/a")]:
            logger.warning("%s at %d", name, clock.now)
        self.assertEqual(written, ["/a at 0", "\ufffd[2J\ufffd at 2", "/a at 11"])
