"""The method of stage 3 that goes with each kind of cue."""

from actpose.pose.health import Rig
from actpose.pose.method import Method
from actpose.records import Model
from actpose.settings import Settings


def make_method(model: Model, settings: Settings, rig: Rig) -> Method:
    """Each is imported only when chosen, since its kernels take time to load."""
    if settings.cues.kind == "silhouettes":
        from actpose.pose.silhouettes.method import SilhouetteMethod

        return SilhouetteMethod(model, settings)
    if settings.cues.kind == "components":
        from actpose.pose.components.method import ComponentMethod

        return ComponentMethod(model, settings)
    from actpose.pose.keypoints.method import KeypointMethod

    return KeypointMethod(rig)
