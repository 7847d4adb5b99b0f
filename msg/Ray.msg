# Where somebody faces or points, in the frame of the PersonArray.

# False if there is no such ray now. The other fields are then zero.
bool valid
geometry_msgs/Point origin
# Of length 1.
geometry_msgs/Vector3 direction
