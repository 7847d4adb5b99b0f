"""How files are read."""

from actpose.settings.base import Group


class RecordingSettings(Group, frozen=True):
    pass
