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
from actpose.cues.figures import Figures
from actpose.cues.frame_context import FrameContext
from actpose.cues.presets import Combined, make_cue
from actpose.cues.projected import project_tracks
from actpose.formats.pictures import LazyPicture
from actpose.pose.costs.term import total_costs
from actpose.pose.estimator import PoseEstimator
from actpose.pose.presets import PRESETS, Preset
from actpose.pose.problem import Problem, Solution, Solver
from actpose.pose.tracks.outfit import Outfit, differences
from actpose.records import Depth, Frame, FrameSet, Model, Observations, People, Sighting, Site, Skeleton
from actpose.settings import Settings

_BODY = standing_at(np.zeros(2))
_CAMERA = Camera(
    "rehearsal", Lens.usual((640, 480)), np.array([[0, 0, -1, 4], [1, 0, 0, 0], [0, -1, 0, 1], [0, 0, 0, 1.0]])
)
_RATE = 10
"""Frames a second of the rehearsal."""
_SEEN, _LOST, _BACK = range(12), range(12, 16), range(60, 72)
"""Its frames: the network sees somebody, then loses them. They return after their track has ended."""
_WALL = 6.0
"""Metres from the camera."""


def warm_up(model: Model, settings: Settings) -> None:
    """Stages 2 to 4: they track a made-up person, whom nobody hears of. It loads no network."""
    if appearance := uses_appearance(model, settings):
        model = _lent_to_rehearsal(model)
    actions_2d = Actions2D(model, settings)
    estimator = PoseEstimator(model, settings, preset=_thorough(PRESETS[settings.cues.kind]))
    actions_3d = Actions3D(model, settings)
    cue, people = _rehearsal_cue(settings, appearance), People(0.0)
    for frame in (*_SEEN, *_LOST, *_BACK) if settings.cues.kind == "keypoints" else _SEEN:
        observations = cue.observe(_drawn(frame), people)
        people = estimator.step(observations, [actions_2d.step(observations)])
        actions_3d.step(people)
    differences(Outfit().looks, Outfit().looks, 0.0)  # It takes longer than a rehearsal to fill an outfit's memory.


def warm_up_cue(settings: Settings) -> None:
    """Stage 1. It also fetches the networks, if that is still to do."""
    joints = joint_positions(_BODY)
    cue, somebody = _rehearsal_cue(settings), Skeleton(0, joints, 0 * joints, *np.ones((3, len(joints))))
    for frame in (*_SEEN, *_LOST) if settings.cues.kind == "keypoints" else range(3):
        cue.observe(_drawn(frame), People(frame / _RATE, (somebody,) if frame > 1 else ()))
    if settings.cues.kind == "keypoints":
        from actpose.cues.keypoints import KeypointCue

        KeypointCue(settings).rehearse(_CAMERA, {0: joints, 1: joints - (1, 0, 0)}, _sighting())


class _ScriptedKeypoints:
    """In place of the network, which would not take a stick figure for a person."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._figures = Figures()

    def observe(self, frames: FrameSet, people: People) -> Observations:
        (frame,) = frames.frames
        joints = {skeleton.person: skeleton.positions for skeleton in people.skeletons}
        sightings = [] if round(frames.stamp * _RATE) in (0, *_LOST) else [_sighting()]
        context = FrameContext(frame.camera, frame.picture, project_tracks(frame.camera, joints), sightings)
        view = context.view(None)
        sighted = {sighting.person for sighting in view.sightings if sighting.person is not None}
        layers = self._figures.layers(context, view, frames.stamp, joints.keys() - sighted)
        return Observations(frames.stamp, (replace(view, layers=tuple(layers)),))


class _ThoroughSolver:
    """It also sums every term's costs, as a solver does only after a surprise."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver

    def solve(self, problem: Problem, previous: Solution | None) -> Solution:
        body = problem.prediction.mean
        total_costs(problem.terms(body), body[None])
        return self._solver.solve(problem, previous)


def _thorough(preset: Preset) -> Preset:
    return replace(preset, solver=lambda settings, seed: _ThoroughSolver(preset.solver(settings, seed)))


def _rehearsal_cue(settings: Settings, appearance: bool = False) -> Combined:
    cue = make_cue(settings, Site(), appearance)
    if settings.cues.kind == "keypoints":
        cue.main = _ScriptedKeypoints()
    return cue


def _lent_to_rehearsal(model: Model) -> Model:
    """With an appearance forest for the made-up camera, which stage 2 would otherwise refuse."""
    site = SiteForests.from_arrays(model.appearance)
    forests, places = {_CAMERA.name: next(iter(site.forests.values()))}, {_CAMERA.name: _CAMERA.world_from_camera}
    return replace(model, appearance=SiteForests(site.classes, forests, places).to_arrays())


def _drawn(frame: int) -> FrameSet:
    """An empty room, and from the second frame a stout stick figure in it. Every other frame has depth."""
    stamp = frame / _RATE
    rgb = np.full((480, 640, 3), (150, 170, 190), np.uint8)
    if frame:
        pixels = _CAMERA.project(joint_positions(_BODY)).round().astype(np.int32)
        cv2.polylines(rgb, list(pixels[np.array(BONES)]), False, (30, 110, 40), 22)
        cv2.circle(rgb, (pixels[HEAD] - (0, 8)).tolist(), 15, (200, 140, 110), cv2.FILLED)
    if frame >= _SEEN[-3]:  # A parcel, which is foreground and nobody's.
        rgb[400:450, 40:90] = (90, 60, 30)

    def metres() -> np.ndarray:
        is_figure = rgb[..., 0] != rgb[0, 0, 0]
        return np.where(is_figure, _CAMERA.centre[0], _WALL).astype(np.float32)

    depth = Depth(_CAMERA, stamp, metres) if frame % 2 else None
    return FrameSet(stamp, (Frame(_CAMERA, stamp, LazyPicture(lambda: rgb), depth=depth),))


def _sighting() -> Sighting:
    keypoints = _CAMERA.project(link_frames(_BODY)[0][KEYPOINT_LINKS])
    return Sighting(keypoints, np.full(len(KEYPOINTS), 0.8), np.zeros(len(KEYPOINTS)))
