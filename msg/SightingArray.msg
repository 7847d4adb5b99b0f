# What a 2D detector found in one image. The header is the image's.

std_msgs/Header header
Sighting[] sightings
