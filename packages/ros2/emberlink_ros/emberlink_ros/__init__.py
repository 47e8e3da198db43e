"""Carries ROS 2 across an Emberlink link. Only the modules in `node` import ROS."""
