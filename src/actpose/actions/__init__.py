"""Stages 2 and 4: actions from 2D keypoints and from 3D poses."""
