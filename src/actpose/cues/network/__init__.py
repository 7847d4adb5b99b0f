"""The keypoint network, and where it looks."""
