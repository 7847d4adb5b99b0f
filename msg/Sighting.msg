# One person in one image. The keypoints are COCO's 17: nose, then left and right of
# eye, ear, shoulder, elbow, wrist, hip, knee and ankle.

int32 NOBODY=-1

# The id of the Skeleton that this sighting matches. A detector leaves it at NOBODY.
int32 id -1
# Pixels as x0, y0, x1, y1, ...; NaN where there is none.
float32[34] keypoints
# From 0 to 1.
float32[17] confidence
# Metres farther from the camera than the hips, for each keypoint. Empty if the detector does not tell.
float32[] depths
