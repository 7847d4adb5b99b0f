cmake_minimum_required(VERSION 3.20)
project(actpose_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

foreach(node camera_sync action_2d pose_estimator action_3d all_nodes rviz)
  install(PROGRAMS scripts/node RENAME ${node} DESTINATION lib/${PROJECT_NAME})
endforeach()
foreach(example go_to_waver follow_person)
  install(PROGRAMS examples/${example}.py RENAME ${example} DESTINATION lib/${PROJECT_NAME})
endforeach()
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
install(FILES requirements.txt DESTINATION share/${PROJECT_NAME})

option(INSTALL_PYTHON "Install the Python package actpose and its command, which pip can do instead" ON)
if(INSTALL_PYTHON)
  # ament_python_install_package would copy the two links in data/ as links, which then lead nowhere.
  ament_get_python_install_dir(python_dir)
  install(DIRECTORY src/actpose DESTINATION ${python_dir}
    PATTERN __pycache__ EXCLUDE PATTERN msg EXCLUDE PATTERN fastdds.xml EXCLUDE)
  install(DIRECTORY msg DESTINATION ${python_dir}/actpose/data)
  install(FILES config/fastdds.xml DESTINATION ${python_dir}/actpose/data)
  install(PROGRAMS scripts/node RENAME actpose DESTINATION bin)

  # `actpose --version` reads this.
  set(metadata "${CMAKE_CURRENT_BINARY_DIR}/actpose.egg-info")
  file(WRITE "${metadata}" "Metadata-Version: 2.1\nName: actpose\nVersion: ${${PROJECT_NAME}_VERSION}\n")
  install(FILES "${metadata}" DESTINATION ${python_dir})
endif()

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # The tests start the installed nodes, with DDS on loopback.
  set(environment ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)
  if("$ENV{ROS_DISTRO}" STREQUAL humble)
    list(APPEND environment ROS_LOCALHOST_ONLY=1)
  endif()
  ament_add_pytest_test(nodes test/ros
    TIMEOUT 1800
    ENV ${environment} FASTRTPS_DEFAULT_PROFILES_FILE=${CMAKE_CURRENT_SOURCE_DIR}/config/fastdds.xml
    APPEND_ENV PATH=${CMAKE_INSTALL_PREFIX}/lib/${PROJECT_NAME} PATH=${CMAKE_INSTALL_PREFIX}/bin
      AMENT_PREFIX_PATH=${CMAKE_INSTALL_PREFIX} PYTHONPATH=${CMAKE_INSTALL_PREFIX}/${python_dir}
    APPEND_LIBRARY_DIRS ${CMAKE_INSTALL_PREFIX}/lib)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
