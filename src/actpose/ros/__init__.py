"""The four stages as ROS 2 nodes, and a player. They only convert, call and publish."""
