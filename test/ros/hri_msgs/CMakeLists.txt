cmake_minimum_required(VERSION 3.20)
project(hri_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

# RELEASE is humble or jazzy, which differ in Gesture.
file(GLOB messages RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" msg/*.msg)
list(APPEND messages "${CMAKE_CURRENT_SOURCE_DIR}/${RELEASE}:msg/Gesture.msg")
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES std_msgs)
ament_package()
