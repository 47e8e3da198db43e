"""The rclpy node. It uses only what Humble and Jazzy have in common."""
