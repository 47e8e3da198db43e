"""Starts the node for either end, and ends it in an order that lets its last zeros out."""

from __future__ import annotations

import logging
import os
import signal
from contextlib import ExitStack
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.signals import SignalHandlerOptions

from ..config import load_config
from ..log import QuietHandler
from ..stamp_clock import SimulatedTime
from ..yaml_value import ConfigError
from .loop import POLL_S, Loop
from .operator_end import OperatorEnd
from .robot_end import RobotEnd

USAGE_ERROR = 2


def main() -> int:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: signals.append(number))
    with ExitStack() as exits:
        # rclpy's own handler shuts its context down first, after which no zeros can be published.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        exits.callback(rclpy.shutdown)
        node = rclpy.create_node("emberlink")
        exits.callback(node.destroy_node)
        _forward_log(node.get_logger(), exits)
        loop = Loop(node)
        try:
            _start_end(loop, exits)
        except ConfigError as error:
            node.get_logger().fatal(str(error))
            return USAGE_ERROR
        loop.run(until=lambda: bool(signals))
    return 0


def _start_end(loop: Loop, exits: ExitStack) -> None:
    def parameter(name: str, description: str) -> str:
        # A robot may be named with a number.
        descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
        value = str(loop.node.declare_parameter(name, "", descriptor).value)
        if not value:
            raise ConfigError(f"the parameter `{name}` is missing: {description}")
        return value

    end = parameter("end", "robot or operator")
    if end not in ("robot", "operator"):
        raise ConfigError(f"the parameter `end` must be robot or operator, not {end!r}")
    config = load_config(parameter("config", "the YAML file that says what crosses"))
    socket = os.path.expanduser(parameter("socket", "the --socket of `emberlink send` or `emberlink recv`"))
    simulated = _follow_simulated_time(loop) if loop.node.get_parameter("use_sim_time").value else None
    if end == "robot":
        RobotEnd(loop, config, socket, simulated, exits)
    else:
        OperatorEnd(loop, config, socket, parameter("robot", "the --name of `emberlink send`"), simulated, exits)


def _follow_simulated_time(loop: Loop) -> SimulatedTime:
    simulated = SimulatedTime()
    loop.every(POLL_S, lambda: simulated.note(loop.ros_ns(), loop.arrivals.earliest()))
    return simulated


def _forward_log(ros_logger: Any, exits: ExitStack) -> None:
    def write(level: int, text: str) -> None:
        # rclpy allows only one severity at each line that logs.
        if level >= logging.ERROR:
            ros_logger.error(text)
        elif level >= logging.WARNING:
            ros_logger.warning(text)
        else:
            ros_logger.info(text)

    logger, handler = logging.getLogger("emberlink"), QuietHandler(write)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    exits.callback(logger.removeHandler, handler)
