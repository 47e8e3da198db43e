from geometry_msgs.msg import Vector3
from std_msgs.msg import Bool

from ends import LATCHED, EndsTest

CONFIG = "controls: {light: {type: Bool, topic: /light, state: /lit}, head: {type: Vector3, topic: /head}}"


class ControlsTest(EndsTest):
    def test_commands_are_published_and_a_latched_state_is_reported(self):
        self.start(CONFIG)
        light, head = self.robot.listen(Bool, "/light"), self.robot.listen(Vector3, "/head")
        light.until(Bool(data=True).__eq__, lambda: self.client.command("rover", "light", True))
        self.robot.publisher(Bool, "/lit", LATCHED).publish(Bool(data=True))
        self.assertIs(self.event(lambda event: (event.type, event.name) == ("telemetry", "light")).data, True)

        head.until(Vector3(x=1.0, y=-0.5).__eq__, lambda: self.client.command("rover", "head", {"x": 1, "y": -0.5}))
        self.client.stop("rover")
        head.until(Vector3().__eq__)
