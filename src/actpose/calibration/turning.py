"""The rotation of a camera that is held in the hand or pans, from how the background moves."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from actpose.cameras.camera import Camera
from actpose.formats.depth import with_camera
from actpose.formats.recording import Recording
from actpose.formats.space import rigid
from actpose.records import Frame

_SIDE = 320
"""Pixels to which the picture is shrunk, about."""
_CELLS, _CORNERS_A_CELL = 5, 4
"""Corners are spread over a grid, so that a person with a busy shirt cannot outvote the room."""
_LEAST_CORNERS = 12
_MISS = 1.0
"""Pixels of the shrunk picture by which a corner of the background may be off."""
_STILL_SHARE = 0.4
"""If so many corners keep their place, the camera does."""
_LEAST_SHARE, _RENEW_SHARE = 0.3, 0.6
"""Of a key frame's corners: those that must agree on a turn, and those below which a new key frame is taken."""
_LEAST_SPREAD = 0.2
"""The standard deviation of the corners that agree, along the picture's longer side, as a share of it."""
_STILL_INTERVAL = 0.15
"""Seconds between the frames that are examined while the camera keeps still."""
_LEAST_TURN = np.radians(0.35)
"""Until it has turned by this much, a camera counts as fixed. Changing light and codecs feign less."""
_TRIALS = 24


class Turning:
    """Follows corners from a key frame, so that errors add up only when that is renewed."""

    def __init__(self) -> None:
        self._rotation = np.eye(3)
        self._camera: Camera | None = None
        self._key: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
        """Its picture, its corners, and its rotation."""
        self._latest: np.ndarray = np.zeros((0, 2), np.float32)
        self._due = -np.inf

    def turned(self, frame: Frame) -> Frame:
        """The frame with its camera's rotation since the first one. Its own pose must be the identity."""
        if frame.picture and frame.stamp >= self._due:
            luma = frame.picture.luma()
            step = max(round(max(luma.shape) / _SIDE), 1)
            coarse = np.ascontiguousarray(luma[:: max(step // 2, 1), :: max(step // 2, 1)])
            small = cv2.resize(coarse, (luma.shape[1] // step, luma.shape[0] // step), interpolation=cv2.INTER_AREA)
            has_moved = self._follow(frame.camera, small)
            self._due = frame.stamp + (0 if has_moved else _STILL_INTERVAL)
            if has_moved and (self._camera or Rotation.from_matrix(self._rotation).magnitude() > _LEAST_TURN):
                self._camera = replace(frame.camera, world_from_camera=rigid(self._rotation, np.zeros(3)))
        return with_camera(frame, self._camera) if self._camera else frame

    def _follow(self, camera: Camera, small: np.ndarray) -> bool:
        if self._key is None or len(self._key[1]) < _LEAST_CORNERS:
            self._renew(small)
            return False
        key, corners, key_rotation = self._key
        found, is_found, _ = cv2.calcOpticalFlowPyrLK(
            key, small, corners, self._latest.copy(), winSize=(13, 13), flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        kept = (is_found[:, 0] > 0) & (np.linalg.norm(found - self._latest, axis=1) < _MISS / 3)
        if kept.mean() > _STILL_SHARE:
            return False
        zoom = camera.lens.size[0] / small.shape[1]
        before, now = (np.nan_to_num(camera.lens.rays((own + 0.5) * zoom - 0.5)) for own in (corners, found))
        turn, agrees = _turn(before, now * is_found, _MISS * zoom / camera.lens.focal)
        # Somebody who fills the picture moves in one piece too, but seldom from edge to edge.
        is_room = agrees.mean() > _LEAST_SHARE and corners[agrees].std(axis=0).max() > _LEAST_SPREAD * max(small.shape)
        if is_room:
            self._rotation = key_rotation @ turn
            expected = (camera.lens.project(before @ turn) + 0.5) / zoom - 0.5
            self._latest = np.where(agrees[:, None], found, np.nan_to_num(expected)).astype(np.float32)
        if not is_room or agrees.mean() < _RENEW_SHARE:
            self._renew(small)
        return bool(is_room)

    def _renew(self, small: np.ndarray) -> None:
        found = cv2.goodFeaturesToTrack(small, 0, qualityLevel=0.003, minDistance=8)
        corners = np.zeros((0, 2), np.float32) if found is None else found[:, 0]
        cells = (corners * _CELLS // small.shape[::-1]) @ (1, _CELLS)
        chosen = [row for cell in np.unique(cells) for row in np.flatnonzero(cells == cell)[:_CORNERS_A_CELL]]
        self._latest = corners[chosen]
        self._key = small, self._latest, self._rotation if self._camera else np.eye(3)


def turned(recording: Recording, camera: Camera) -> Recording:
    """The recording of this one camera, each frame with its rotation since the first."""

    def frames() -> Iterator[Frame]:
        turning = Turning()
        return (turning.turned(with_camera(frame, camera)) for frame in recording.frames())

    return replace(recording, frames=frames)


def _turn(before: np.ndarray, now: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The rotation that takes most of the rays `now` to those `before`, and which those are. By RANSAC."""
    pairs = np.random.default_rng(0).integers(len(now), size=(_TRIALS, 2))
    left, _, right = np.linalg.svd(before[pairs].swapaxes(1, 2) @ now[pairs])
    left[..., 2] *= np.linalg.det(left @ right)[:, None]
    near = np.linalg.norm(now @ (left @ right).swapaxes(1, 2) - before, axis=-1) < 2 * tolerance
    agrees = near[near.sum(axis=1).argmax()] & now.any(axis=1)
    if agrees.sum() < _LEAST_CORNERS // 2:
        return np.eye(3), np.zeros(len(now), bool)
    return Rotation.align_vectors(before[agrees], now[agrees])[0].as_matrix(), agrees
