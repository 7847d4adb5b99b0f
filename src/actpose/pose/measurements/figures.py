"""The pixels that show somebody whom the network has lost, and their motion, as cost terms."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from actpose.body.joints import JOINTS, NECK, PELVIS
from actpose.body.kinematics import joint_positions, link_frames
from actpose.body.skeleton import KEYPOINT_LINKS
from actpose.cameras.camera import Camera
from actpose.cameras.window import Window
from actpose.pose.costs.figure import Figure, nearest_bone, projected
from actpose.pose.costs.keypoints import Keypoints
from actpose.pose.costs.repose import RAISED, SUNK, Repose
from actpose.pose.costs.term import Term
from actpose.pose.measurements.model import Detection
from actpose.pose.problem import Measurement, Presence, Verdict
from actpose.pose.rig.health import Rig
from actpose.pose.tracks.track import Track
from actpose.records import FIGURE, FLOW, Layer, Observations
from actpose.records.depth import DEPTH
from actpose.settings import Settings

_SIDE = 64
_MARGIN = 0.5
"""Metres of window around the body."""
_LIKELY = 1.0
"""The log odds from which a pixel counts as the person's, and below whose negative as the room's."""
_SAMPLES = 48
_WHOLE_AREA = 0.5
"""Square metres of a figure that has all the samples."""
_SHOWN_ERROR, _STRAYED_ERROR = 0.08, 0.06
"""Metres."""
_LEAST_PROOFS = 0.04, 0.3
"""Square metres on the body, times the log odds beyond `_LIKELY`, for somebody who has sunk and somebody upright.

Of the first, a face is enough. The second is seldom missed by the network, and may have walked through a door.
"""
_SLACK = 0.1
"""Metres by which such a pixel may miss the body."""
_REPOSE_SECONDS = 0.015
"""Being missed for so long weighs as much as one measurement of the heights."""
_FLOW_ERROR, _FLOW_ERROR_SHARE = 0.02, 0.5
"""Metres, and the share of the way that a pixel has moved."""


class FigureModel:
    def __init__(self, _settings: Settings, _rig: Rig) -> None:
        self._cameras: dict[str, Camera] = {}
        """As they were in their previous frames."""

    def measure(self, track: Track, observations: Observations, others: Sequence[Track]) -> Measurement | None:
        figures, terms = [], list[Term]()
        for view in observations.views:
            own = {layer.name: layer for layer in view.layers if layer.person == track.id}
            if FIGURE in own:
                figures.append(figure := _SeenFigure(view.camera, own[FIGURE], track.joints))
                terms.append(figure.term)
                # Depth follows a body that turns; flow would hold its keypoints on the skin.
                if FLOW in own and DEPTH not in own and (before := self._cameras.get(view.camera.name)):
                    terms.append(
                        _moved(track.earlier_links[KEYPOINT_LINKS], before, view.camera, own[FLOW], own[FIGURE])
                    )
        if not figures:
            return None
        # The network seldom misses somebody who bends or crouches, and often somebody who lies.
        terms.append(Repose.of(track.joints, min(track.stamp - track.fitted_at, 0.1) / _REPOSE_SECONDS))

        def review(body: np.ndarray) -> Verdict:
            joints = joint_positions(body)
            least = np.interp(joints[NECK, 2], (SUNK, RAISED), _LEAST_PROOFS)
            is_there = any(one.proof_of(body) >= least and not _has_left(joints, one.camera) for one in figures)
            return Verdict(Presence.SEEN if is_there else Presence.CONTRADICTED, np.zeros(len(JOINTS), bool))

        return Measurement(lambda _near: terms, review, [figure.camera.centre for figure in figures])

    def detect(self, observations: Observations, tracks: Sequence[Track]) -> list[Detection]:
        """A figure never starts a track."""
        self._cameras |= {view.camera.name: view.camera for view in observations.views}
        return []


class _SeenFigure:
    def __init__(self, camera: Camera, layer: Layer, joints: np.ndarray) -> None:
        middle = (joints.min(axis=0) + joints.max(axis=0)) / 2
        reach = np.linalg.norm(joints - middle, axis=1).max() + _MARGIN
        window = Window(camera, middle[None], reach, (_SIDE, _SIDE))
        odds = window.sample(layer.values, layer.image_from_layer)
        self.camera = camera
        self._scale = (_SIDE - 1) / (2 * reach)
        """Pixels a metre."""

        shown = np.argwhere(odds.T > _LIKELY)
        area = len(shown) / self._scale**2
        count = min(len(shown), math.ceil(_SAMPLES * min(area / _WHOLE_AREA, 1.0)))
        shown = shown[np.linspace(0, len(shown) - 1, count).astype(int)]
        self._proofs = (odds[shown[:, 1], shown[:, 0]] - _LIKELY) * area / max(count, 1)
        is_room = cv2.medianBlur((odds < -_LIKELY).view(np.uint8), 3)
        self.term = Figure(
            window.projection.astype(float),
            float(np.linalg.norm(np.cross(window.projection[1, :3], window.projection[2, :3]))),
            shown.astype(float),
            (_SHOWN_ERROR * self._scale) ** -2,
            cv2.distanceTransform(is_room, cv2.DIST_L2, 3).clip(0, _SIDE).astype(float),
            (_STRAYED_ERROR * self._scale) ** -2,
        )

    def proof_of(self, body: np.ndarray) -> float:
        joints = projected(self.term, link_frames(body)[0])
        gaps = np.array([nearest_bone(joints, self.term.focal, x, y)[2] for x, y in self.term.shown])
        return float(self._proofs @ (gaps < _SLACK * self._scale))


def _has_left(joints: np.ndarray, camera: Camera) -> bool:
    """Of somebody who lies, the feet are enough. Somebody upright is gone with their trunk."""
    trunk = np.linspace(joints[PELVIS], joints[NECK], 3)
    return joints[NECK, 2] > RAISED and not camera.lens.contains(camera.project(trunk)).any()


def _moved(earlier: np.ndarray, before: Camera, camera: Camera, flow: Layer, figure: Layer) -> Keypoints:
    """The keypoints go where the pixels on which they lay have gone. The room's pixels say nothing of them."""
    pixels = np.nan_to_num(before.project(earlier), nan=-1e4)
    steps = _at(flow, pixels)
    distance = np.linalg.norm(earlier.mean(axis=0) - camera.centre)
    errors = _FLOW_ERROR + _FLOW_ERROR_SHARE * np.linalg.norm(steps, axis=1) * distance / camera.lens.focal
    directions = camera.rays(pixels + steps)
    is_usable = before.lens.contains(pixels) & (_at(figure, pixels + steps) > -_LIKELY) & np.isfinite(directions[:, 0])
    origins = np.tile(camera.centre, (1, len(earlier), 1))
    return Keypoints(origins, directions[None], (is_usable / errors**2)[None], np.array([distance]))


def _at(layer: Layer, pixels: np.ndarray) -> np.ndarray:
    places = cv2.transform(pixels[None], cv2.invertAffineTransform(layer.image_from_layer)).astype(np.float32)
    return cv2.remap(layer.values, places, None, cv2.INTER_LINEAR)[0]  # type: ignore[call-overload]
