"""Poses from keypoints: the default preset."""
