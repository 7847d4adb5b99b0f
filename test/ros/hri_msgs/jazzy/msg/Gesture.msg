std_msgs/Header header
uint8 gesture
uint8 handedness
