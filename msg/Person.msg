# All that a robot's behaviour needs to know of one person.

uint8 SEEN=0
# No camera has shown them lately, so they are only where their motion would have led.
uint8 PREDICTED=1

# The id of their Skeleton. No other person gets it, even after a restart.
int32 id
# Ids that this person had until they were recognised. Whoever holds one of these should take `id` instead.
int32[] former_ids
# The <body> in their TF frames and /humans/bodies/<body>/ topics.
string body
uint8 state

# Of the pelvis. The covariance is 3x3, row by row, in square metres; all zero if it is not known.
geometry_msgs/Point position
float64[9] covariance
geometry_msgs/Vector3 velocity

# What the body does, such as "stand", "walk", "sit" or "fall"; or "unknown". Confidences run from 0 to 1.
string posture
float32 posture_confidence
builtin_interfaces/Time posture_start

# What the arms do, such as "wave" or "point"; or "none".
string gesture
# "left", "right" or "both"; empty without a gesture.
string gesture_side
float32 gesture_confidence
builtin_interfaces/Time gesture_start

Ray face
# Valid only while they point.
Ray point
