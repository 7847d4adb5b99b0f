# One joint, in the frame of the SkeletonArray. Every value is finite.

string name
geometry_msgs/Point position
# Of the segment that starts here. The identity for somebody who stands upright, faces +x and lets the arms hang.
geometry_msgs/Quaternion orientation
geometry_msgs/Vector3 velocity
# From 0 to 1.
float32 confidence
# False for a joint that is inferred, because no camera has seen it lately.
bool seen
