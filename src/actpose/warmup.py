"""Compiling or loading every kernel and network ahead of time, so that the first live frame does not wait."""

import numpy as np

from actpose.actions.stages import Actions2D, Actions3D
from actpose.body.joints import KEYPOINTS
from actpose.body.kinematics import joint_positions, link_frames
from actpose.body.skeleton import KEYPOINT_LINKS, USUAL
from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.pose.estimator import PoseEstimator
from actpose.records import Model, Observations, Sighting, View
from actpose.settings import Settings

_BODY = USUAL + 0.9 * (np.arange(len(USUAL)) == 2)
_CAMERA = Camera(
    "rehearsal", Lens.usual((640, 480)), np.array([[0, 0, -1, 4], [1, 0, 0, 0], [0, -1, 0, 1], [0, 0, 0, 1.0]])
)


def warm_up(model: Model, settings: Settings) -> None:
    """Stages 2 to 4: they track a made-up person, whom nobody hears of."""
    actions_2d, estimator, actions_3d = (
        Actions2D(model, settings),
        PoseEstimator(model, settings),
        Actions3D(model, settings),
    )
    for frame in range(12):
        observations = Observations(frame / 10, (View(_CAMERA, (_sighting(0 if frame > 1 else None),)),))
        actions_3d.step(estimator.step(observations, [actions_2d.step(observations)]))


def warm_up_cue(settings: Settings) -> None:
    """Stage 1. It also fetches the networks, if that is still to do."""
    from actpose.cues.keypoints import KeypointCue

    joints = joint_positions(_BODY)
    KeypointCue(settings).rehearse(_CAMERA, {0: joints, 1: joints - (1, 0, 0)}, _sighting(None))


def _sighting(person: int | None) -> Sighting:
    keypoints = _CAMERA.project(link_frames(_BODY)[0][KEYPOINT_LINKS])
    return Sighting(keypoints, np.full(len(KEYPOINTS), 0.8), np.zeros(len(KEYPOINTS)), person)
