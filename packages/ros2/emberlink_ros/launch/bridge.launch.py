"""Runs the node for one end: ros2 launch emberlink_ros bridge.launch.py end:=robot config:=FILE socket:=PATH"""

from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from emberlink_ros.config import load_config


def start_node(context: Any) -> list[Any]:
    given = context.launch_configurations
    # A mistake ends the launch here. Found by the node, it would be reported at each respawn.
    load_config(given["config"])
    if given["end"] == "operator" and not given["robot"]:
        raise ValueError("the operator's end needs robot:=NAME, which is the --name of `emberlink send`")
    parameters = {name: ParameterValue(given[name], value_type=str) for name in ("end", "config", "socket", "robot")}
    node = Node(
        package="emberlink_ros",
        executable="bridge",
        name=f"emberlink_{given['end']}",
        parameters=[{**parameters, "use_sim_time": given["use_sim_time"].lower() == "true"}],
        output="screen",
        # A node that was killed published no zeros. The next one begins with them.
        respawn=True,
        respawn_delay=0.5,
    )
    return [node]


def generate_launch_description() -> Any:
    return LaunchDescription([
        DeclareLaunchArgument("end", choices=["robot", "operator"], description="Which end of the link this is."),
        DeclareLaunchArgument("config", description="The YAML file that says what crosses"),
        DeclareLaunchArgument("socket", description="The --socket of `emberlink send` or `emberlink recv`"),
        DeclareLaunchArgument("robot", default_value="", description="At the operator's end, the robot's --name"),
        DeclareLaunchArgument("use_sim_time", default_value="false", choices=["true", "false", "True", "False"]),
        OpaqueFunction(function=start_node),
    ])
