# Goes with the SkeletonArray that has the same header, from pose_estimator to the other nodes.

std_msgs/Header header
Track[] tracks
