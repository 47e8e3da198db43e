# What crosses the link for example_robot.py. Give the same file to both ends.
version: 1

from_robot:
  - /scan
  - /map
  - /tf: { max_hz: 10 }
  - /tf_static

to_robot:
  - /goal_pose

cameras:
  front: /camera/image_raw

drive:
  topic: /cmd_vel
  max_linear_mps: 0.5
  max_angular_radps: 1.0

services:
  /reset_pose: std_srvs/srv/Trigger
