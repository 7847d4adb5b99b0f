"""ROS messages, TF, URDF and markers, for the nodes and for bags alike. Nothing here needs rclpy."""
