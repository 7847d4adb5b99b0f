"""Timing and geometry of the cameras."""

from actpose.settings.base import Group


class CameraSettings(Group, frozen=True):
    pass
