cmake_minimum_required(VERSION 3.16)
project(emberlink_ros NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

# The Python client is installed with the node, so that nobody needs pip. This folder may be a link in a workspace.
get_filename_component(real_folder "${CMAKE_CURRENT_SOURCE_DIR}" REALPATH)
get_filename_component(client "${real_folder}/../../python/emberlink" ABSOLUTE)
if(NOT EXISTS "${client}/__init__.py")
  message(FATAL_ERROR "Emberlink's Python client is not at ${client}. "
    "Put a symbolic link to emberlink_ros in your workspace, and not a copy.")
endif()
ament_python_install_package(emberlink PACKAGE_DIR "${client}")
ament_python_install_package(emberlink_ros)

install(PROGRAMS scripts/bridge examples/example_robot.py DESTINATION lib/emberlink_ros)
install(DIRECTORY launch config DESTINATION share/emberlink_ros)

ament_package()
