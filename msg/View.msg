# One camera at one instant, and what was found in its image.

string camera
uint32 width
uint32 height
# The camera matrix, row by row, and OpenCV's distortion terms: 4 for a fisheye, else 4, 5, 8, 12 or 14.
float64[9] k
float64[] d
bool fisheye
# 4x4, row by row, from the optical frame to the frame of the Observations.
float64[16] world_from_camera
Sighting[] sightings
# The ids of people who were looked for in this image and not found.
int32[] missed
# Small maps of foreground, colour or depth, where a cue makes them.
Layer[] layers
# Pixels. Negative where the camera watches no door.
float32 door_width -1.0
