# Everybody who is tracked. The header has the images' stamp and the world frame.

std_msgs/Header header
Person[] people
