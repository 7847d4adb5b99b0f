# How wide a door looks to a camera that watches one. The header has the image's stamp.

std_msgs/Header header
string camera
float32 width_px
