import unittest

from emberlink_ros.latched_history import LatchedHistory


class LatchedHistoryTest(unittest.TestCase):
    def setUp(self):
        self.history = LatchedHistory()

    def test_a_restarted_publishers_message_is_taken_once_though_there_was_news(self):
        self.history.handle_news(b"first")
        for now, message in ((0, b"second"), (10, b"first")):
            self.history.handle_latched(message, now)
            self.assertEqual([self.history.take(now + 1), self.history.take(now + 2)], [message, None])

    def test_news_is_no_history_in_either_order(self):
        self.history.handle_latched(b"first", 0)
        self.assertIsNone(self.history.take(0.1))
        self.history.handle_news(b"first")
        self.assertIsNone(self.history.take(1))
        self.history.handle_news(b"second")
        self.history.handle_latched(b"second", 2)
        self.assertIsNone(self.history.take(3))

    def test_subscribing_anew_does_not_put_history_over_news(self):
        self.history.handle_latched(b"old", 0)
        self.history.handle_news(b"new")
        self.history.handle_latched(b"old", 5)
        self.assertIsNone(self.history.take(6))
