"""What one person's keypoints tell the rig about its cameras."""

from dataclasses import replace

import numpy as np

from actpose.body.joints import JOINT_OF_KEYPOINT, KEYPOINTS
from actpose.compiled import kernel
from actpose.pose.rays import FACE, Rays
from actpose.pose.rig.health import Rig
from actpose.pose.tracks.track import RECENT

_REPORT_SECONDS = 0.06
"""Long enough for three views to have had their turn."""
_ENDS = np.flatnonzero([name.endswith(("wrist", "ankle")) for name in KEYPOINTS])
_CLEAR_END = 0.65
_FARTHEST_END = 0.15
_LEAST_SPREAD = 0.1**2


class Agreement:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._unreported: dict[str, tuple[Rays, np.ndarray]] = {}
        self._drifts: dict[str, np.ndarray] = {}
        self._dragged: dict[str, np.ndarray] = {}
        """How far off the fit is, by all cameras but the named one."""
        self._reported_at = -np.inf

    def realigned(self, view: Rays) -> Rays:
        """A camera that disagrees on where people are is moved to where it agrees."""
        distrust = 1 - self._rig.health[view.camera.name].place.weight
        return (
            replace(view, origin=view.origin + distrust * self._drifts.get(view.camera.name, 0.0)) if distrust else view
        )

    def note(self, view: Rays, fitted: np.ndarray, offsets: np.ndarray, velocities: np.ndarray, waited: float) -> None:
        """`offsets` lead from the view's rays to the `fitted` keypoints. `velocities` are the joints'."""
        if view.is_clear:
            shifts, name = _shifts(offsets, view.confidence), view.camera.name
            farther = _too_far(fitted - view.origin, offsets - shifts[0], view.confidence)
            shifts[0] += view.origin - view.camera.centre
            own = shifts[0] - self._dragged.get(name, 0.0)
            drift = self._drifts.get(name, own)
            self._drifts[name] = drift + waited / RECENT * (own - drift)
            shifts[0] += farther
            self._unreported[name] = view, shifts
            self._rig.health[name].time(*_behind(view.directions, offsets, view.confidence, velocities))

    def report(self, pelvis: np.ndarray, stamp: float) -> None:
        if stamp - self._reported_at >= _REPORT_SECONDS:
            offsets = {view.camera: shifts for view, shifts in self._unreported.values()}
            self._dragged = self._rig.compare(pelvis, offsets)
            self._unreported, self._reported_at = {}, stamp


@kernel
def _shifts(offsets: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """(5, 3): the robust mean of the offsets, and what is left of those of the hands and feet."""
    shifts = np.zeros((1 + len(_ENDS), 3))
    shift = shifts[0]
    for width in (1.0, 0.1, 0.05):
        total, sums = 0.0, np.zeros(3)
        for keypoint in range(FACE, len(offsets)):
            if confidence[keypoint] > 0:
                apart = 0.0
                for axis in range(3):
                    apart += (offsets[keypoint, axis] - shift[axis]) ** 2
                weight = confidence[keypoint] ** 4 / (width**2 + apart)
                total += weight
                for axis in range(3):
                    sums[axis] += weight * offsets[keypoint, axis]
        for axis in range(3):
            shift[axis] = sums[axis] / total
    for row, end in enumerate(_ENDS):
        if confidence[end] > _CLEAR_END:
            for axis in range(3):
                shifts[1 + row, axis] = min(max(offsets[end, axis] - shift[axis], -_FARTHEST_END), _FARTHEST_END)
    return shifts


@kernel
def _too_far(points: np.ndarray, offsets: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """How far behind the person the fitted `points` must be, along the line of sight, to look as small as they do."""
    weights = confidence[FACE:] ** 4
    middle = weights @ points[FACE:] / weights.sum()
    growth, spread = 0.0, _LEAST_SPREAD * weights.sum()
    for keypoint, weight in enumerate(weights, FACE):
        if weight > 0:
            arm = points[keypoint] - middle
            growth += weight * (arm @ offsets[keypoint])
            spread += weight * (arm @ arm - (arm @ middle) ** 2 / (middle @ middle))
    return -growth / spread * middle


@kernel
def _behind(
    directions: np.ndarray, offsets: np.ndarray, confidence: np.ndarray, velocities: np.ndarray
) -> tuple[float, float]:
    """For `ViewHealth.time`. A view sees only the motion across its rays."""
    behind = squared_speed = 0.0
    for keypoint, joint in enumerate(JOINT_OF_KEYPOINT[FACE:], FACE):
        if confidence[keypoint] > 0:
            offset, velocity, weight = offsets[keypoint], velocities[joint], confidence[keypoint] ** 4
            behind += weight * (offset @ velocity) / max(np.sqrt(offset @ offset) / _FARTHEST_END, 1.0)
            squared_speed += weight * (velocity @ velocity - (velocity @ directions[keypoint]) ** 2)
    return behind, squared_speed
