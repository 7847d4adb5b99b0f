# The header has the images' stamp.

std_msgs/Header header
Action[] actions
