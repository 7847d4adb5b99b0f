"""The method of stage 3 that goes with each kind of cue."""

from actpose.pose.manifolds import Manifolds
from actpose.pose.method import Method
from actpose.pose.rig.health import Rig
from actpose.settings import Settings


def make_method(manifolds: Manifolds | None, settings: Settings, rig: Rig) -> Method:
    """Each is imported only when chosen, since its kernels take time to load."""
    if settings.cues.kind == "silhouettes":
        from actpose.pose.silhouettes.method import SilhouetteMethod

        return SilhouetteMethod(manifolds, settings)
    if settings.cues.kind == "components":
        from actpose.pose.components.method import ComponentMethod

        return ComponentMethod(manifolds, settings)
    from actpose.pose.keypoints.method import KeypointMethod

    return KeypointMethod(rig)
