# What is kept of a set of images. The header has the images' stamp and the world frame.

std_msgs/Header header
# Tells the publishers apart where there are several, so that their views can be joined by stamp.
string source
View[] views
