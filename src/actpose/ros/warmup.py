"""Compiling or loading every kernel and network ahead of time, so that the first live frame does not wait."""

from dataclasses import replace

import cv2
import numpy as np

from actpose.actions.cuboids import SiteForests
from actpose.actions.stages import Actions2D, Actions3D, uses_appearance
from actpose.body.joints import BONES, HEAD, KEYPOINTS
from actpose.body.kinematics import joint_positions, link_frames
from actpose.body.skeleton import KEYPOINT_LINKS, standing_at
from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.cues.presets import make_cue
from actpose.formats.pictures import LazyPicture
from actpose.pose.estimator import PoseEstimator
from actpose.records import Frame, FrameSet, Model, Observations, People, Sighting, Site, Skeleton, View
from actpose.settings import Settings

_BODY = standing_at(np.zeros(2))
_CAMERA = Camera(
    "rehearsal", Lens.usual((640, 480)), np.array([[0, 0, -1, 4], [1, 0, 0, 0], [0, -1, 0, 1], [0, 0, 0, 1.0]])
)


def warm_up(model: Model, settings: Settings) -> None:
    """Stages 2 to 4: they track a made-up person, whom nobody hears of."""
    if appearance := uses_appearance(model, settings):
        model = _lent_to_rehearsal(model)
    actions_2d, estimator, actions_3d = (
        Actions2D(model, settings),
        PoseEstimator(model, settings),
        Actions3D(model, settings),
    )
    cue = None if settings.cues.kind == "keypoints" else make_cue(settings, Site(), appearance)
    people = People(0.0)
    for frame in range(12):
        observations = Observations(frame / 10, (View(_CAMERA, (_sighting(0 if frame > 1 else None),)),))
        if cue:
            observations = cue.observe(_drawn(frame), people)
        people = estimator.step(observations, [actions_2d.step(observations)])
        actions_3d.step(people)


def warm_up_cue(settings: Settings) -> None:
    """Stage 1. It also fetches the networks, if that is still to do."""
    joints = joint_positions(_BODY)
    if settings.cues.kind != "keypoints":
        cue, somebody = make_cue(settings, Site()), Skeleton(0, joints, 0 * joints, *np.ones((3, len(joints))))
        for frame in range(3):
            cue.observe(_drawn(frame), People(frame / 10, (somebody,) if frame > 1 else ()))
        return
    from actpose.cues.keypoints import KeypointCue

    KeypointCue(settings).rehearse(_CAMERA, {0: joints, 1: joints - (1, 0, 0)}, _sighting(None))


def _lent_to_rehearsal(model: Model) -> Model:
    """With an appearance forest for the made-up camera, which stage 2 would otherwise refuse."""
    site = SiteForests.from_arrays(model.appearance)
    forests, places = {_CAMERA.name: next(iter(site.forests.values()))}, {_CAMERA.name: _CAMERA.world_from_camera}
    return replace(model, appearance=SiteForests(site.classes, forests, places).to_arrays())


def _drawn(frame: int) -> FrameSet:
    """For the papers' presets: an empty room, and from the second frame a stout stick figure in it."""
    rgb = np.full((480, 640, 3), (150, 170, 190), np.uint8)
    if frame:
        pixels = _CAMERA.project(joint_positions(_BODY)).round().astype(np.int32)
        cv2.polylines(rgb, list(pixels[np.array(BONES)]), False, (30, 110, 40), 22)
        cv2.circle(rgb, (pixels[HEAD] - (0, 8)).tolist(), 15, (200, 140, 110), cv2.FILLED)
    return FrameSet(frame / 10, (Frame(_CAMERA, frame / 10, LazyPicture(lambda: rgb)),))


def _sighting(person: int | None) -> Sighting:
    keypoints = _CAMERA.project(link_frames(_BODY)[0][KEYPOINT_LINKS])
    return Sighting(keypoints, np.full(len(KEYPOINTS), 0.8), np.zeros(len(KEYPOINTS)), person)
