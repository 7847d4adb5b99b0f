"""Recognising actions, and learning them."""

from actpose.settings.base import Group


class ActionSettings(Group, frozen=True):
    pass


class TrainingSettings(Group, frozen=True):
    pass
