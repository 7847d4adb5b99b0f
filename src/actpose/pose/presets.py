"""The method of stage 3 that goes with each kind of cue."""

from actpose.formats.model import Model
from actpose.pose.health import Rig
from actpose.pose.method import Method
from actpose.settings import Settings


def make_method(model: Model, settings: Settings, rig: Rig) -> Method:
    """Each is imported only when chosen, since its kernels take time to load."""
    from actpose.pose.keypoints.method import KeypointMethod

    return KeypointMethod(rig)
