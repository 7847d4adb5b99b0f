"""Topics, frames and quality of service of the nodes."""

from actpose.settings.base import Group


class RosSettings(Group, frozen=True):
    pass
