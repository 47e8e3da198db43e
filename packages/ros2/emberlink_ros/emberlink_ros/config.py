"""The file that says what crosses the link. Both ends read the same one."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .controls import BUTTON, PAD, TYPES, Control
from .velocity import DRIVE, TopSpeeds
from .yaml_value import Value, read_yaml

VERSION = 1
# These are the link's own limits.
MAX_TOPICS, MAX_CAMERAS, MAX_CONTROLS, MAX_NAME_BYTES = 256, 8, 32, 64
MAX_SERVICES = 256
MAX_MS = 600_000
ROS_NAME = re.compile(r"(/[A-Za-z_]\w*)+", re.ASCII)
SERVICE_TYPE = re.compile(r"([a-z]\w*)/(?:srv/)?([A-Z]\w*)", re.ASCII)


@dataclass(frozen=True)
class Topic:
    name: str
    towards_robot: bool
    max_hz: float | None
    max_age_ms: float


@dataclass(frozen=True)
class Camera:
    stream: str
    topic: str
    # None leaves it to the image's encoding.
    depth: bool | None
    max_age_ms: float

    @property
    def operator_topic(self) -> str:
        """The operator gets a plain Image, which belongs on the base topic of image_transport."""
        return re.sub(r"(?<=.)/compressed(Depth)?$", "", self.topic)


@dataclass(frozen=True)
class Drive:
    topic: str
    stamped: bool
    frame_id: str
    top_speeds: TopSpeeds


@dataclass(frozen=True)
class Service:
    name: str
    type: str
    deadline_ms: float


@dataclass(frozen=True)
class Config:
    from_robot: list[Topic]
    to_robot: list[Topic]
    cameras: list[Camera]
    drive: Drive | None
    controls: list[Control]
    services: list[Service]
    alerts: bool


class _Names:
    """Gives each ROS name one use. A topic with two could come back to where it began, and circle for ever."""

    def __init__(self) -> None:
        self._uses: dict[str, str] = {}

    def read(self, value: Value) -> str:
        name = _read_ros_name(value)
        self.claim(name, value)
        return name

    def claim(self, name: str, value: Value) -> None:
        if name in self._uses:
            value.fail(f"has {name}, and so has {self._uses[name]}. List it once, since it can cross only one way")
        self._uses[name] = f"{value.key} on line {value.node.start_mark.line + 1}"


def load_config(file: str) -> Config:
    """Raises ConfigError for any mistake."""
    root = read_yaml(file)
    # A later version may have other keys, so its number is the first thing to report.
    for name, value in root.entries() if root.is_section else ():
        if name.text() == "version" and value and value.number(1, 1_000_000) != VERSION:
            value.fail(f"is {value.text()}, but this emberlink_ros reads only version {VERSION}")
    known = "version", "from_robot", "to_robot", "cameras", "drive", "controls", "services", "alerts"
    keys = root.section(known, ["version"])
    topics, services = _Names(), _Names()

    def entries(key: str, limit: int) -> list[tuple[Value, Value | None]]:
        listed = keys[key].entries() if key in keys else []
        return listed if len(listed) <= limit else keys[key].fail(f"has {len(listed)} entries; the limit is {limit}")

    streams: set[str] = set()
    commands: set[str] = set()
    return Config(
        drive=_read_drive(keys["drive"], topics) if "drive" in keys else None,
        cameras=[_read_camera(*entry, topics, streams) for entry in entries("cameras", MAX_CAMERAS)],
        controls=[_read_control(*entry, topics, commands) for entry in entries("controls", MAX_CONTROLS)],
        from_robot=[_read_topic(*entry, topics, False) for entry in entries("from_robot", MAX_TOPICS)],
        to_robot=[_read_topic(*entry, topics, True) for entry in entries("to_robot", MAX_TOPICS)],
        services=[_read_service(*entry, services) for entry in entries("services", MAX_SERVICES)],
        alerts=keys["alerts"].flag() if "alerts" in keys else True,
    )


def _read_ros_name(value: Value) -> str:
    name = "/" + value.text("a ROS name").removeprefix("/")
    if not ROS_NAME.fullmatch(name) or len(name) > 200:
        value.expect("a ROS name such as /scan, of letters, digits, underscores and slashes")
    return name


def _read_link_name(name: Value, used: set[str]) -> str:
    """Reads the name of a stream or a command."""
    text = name.text()
    if not text.isprintable() or not 0 < len(text.encode()) <= MAX_NAME_BYTES:
        name.expect(f"named with 1 to {MAX_NAME_BYTES} bytes")
    if text in used:
        name.fail(f"has {text} twice")
    used.add(text)
    return text


def _read_ms(keys: dict[str, Value], key: str, default: float) -> float:
    return keys[key].number(10, MAX_MS) if key in keys else default


def _read_topic(name: Value, options: Value | None, names: _Names, towards_robot: bool) -> Topic:
    keys = options.section(("max_hz", "max_age_ms")) if options else {}
    max_hz = keys["max_hz"].number(0.01, 1000) if "max_hz" in keys else None
    max_age_ms = _read_ms(keys, "max_age_ms", 2000 if towards_robot else 10_000)
    return Topic(names.read(name), towards_robot, max_hz, max_age_ms)


def _read_camera(name: Value, options: Value | None, names: _Names, streams: set[str]) -> Camera:
    if options is None:
        name.fail("needs a stream's name and a topic, as in `front: /camera/image_raw`")
    stream = _read_link_name(name, streams)
    keys = options.section(("topic", "depth", "max_age_ms"), ["topic"]) if options.is_section else {"topic": options}
    depth = keys["depth"].flag() if "depth" in keys else None
    camera = Camera(stream, names.read(keys["topic"]), depth, _read_ms(keys, "max_age_ms", 2000))
    if camera.operator_topic != camera.topic:
        names.claim(camera.operator_topic, keys["topic"])
    return camera


def _read_drive(options: Value, names: _Names) -> Drive:
    required = ("max_linear_mps", "max_angular_radps")
    keys = options.section(("topic", "stamped", "frame_id", *required, "max_lateral_mps"), required)
    if "topic" not in keys:
        names.claim("/cmd_vel", options)
    return Drive(
        topic=names.read(keys["topic"]) if "topic" in keys else "/cmd_vel",
        stamped="stamped" in keys and keys["stamped"].flag(),
        frame_id=keys["frame_id"].text() if "frame_id" in keys else "base_link",
        top_speeds=TopSpeeds(
            keys["max_linear_mps"].number(0, 100),
            keys["max_lateral_mps"].number(0, 100) if "max_lateral_mps" in keys else 0.0,
            keys["max_angular_radps"].number(0, 100),
        ),
    )


def _read_control(name: Value, options: Value | None, names: _Names, commands: set[str]) -> Control:
    command = _read_link_name(name, commands)
    if command == DRIVE:
        name.fail(f"has {DRIVE}, which has a section of its own")
    if options is None:
        name.fail("needs a command's name, a type and a topic, as in `light: {type: Bool, topic: /light}`")
    keys = options.section(("type", "topic", "state"), ["type", "topic"])
    spellings = {each: full for full in TYPES for each in (full, full.replace("/msg", ""), full.split("/")[2])}
    what = f"one of {', '.join(full.split('/')[2] for full in TYPES)}"
    type_name = spellings.get(keys["type"].text(what)) or keys["type"].expect(what)
    topic, state = names.read(keys["topic"]), _read_ros_name(keys["state"]) if "state" in keys else None
    if state and type_name in (BUTTON, PAD):
        keys["state"].fail("must be left out for a button or a pad")
    if state == topic:
        keys["state"].fail("must be another topic than `topic`, or the console would show only what was clicked")
    return Control(command, type_name, topic, state)


def _read_service(name: Value, options: Value | None, names: _Names) -> Service:
    if options is None:
        name.fail("needs a service and its type, as in `/reset: std_srvs/srv/Trigger`")
    keys = options.section(("type", "deadline_ms"), ["type"]) if options.is_section else {"type": options}
    what = "a service's type, such as std_srvs/srv/Trigger"
    parts = SERVICE_TYPE.fullmatch(keys["type"].text(what)) or keys["type"].expect(what)
    return Service(names.read(name), f"{parts[1]}/srv/{parts[2]}", _read_ms(keys, "deadline_ms", 3000))
