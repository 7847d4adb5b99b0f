"""What a room's straight edges tell of a camera. Most run up, or along one of two walls at right angles."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from actpose.body.vectors import unit
from actpose.cameras.lens import Lens

_SIDE = 640
"""Pixels to which a larger picture is shrunk."""
_SHORTEST, _BORDER = 0.025, 0.012
"""Shares of the diagonal. What runs along the border is the edge of the picture itself."""
_FAINTEST = 1.0
"""Grey levels of noise. The corners of a white room are fainter than the detector's default allows."""
_MOST_SEGMENTS, _LEAST_SEGMENTS = 160, 8
_END_ERROR = 0.0006
"""Share of the diagonal by which a segment's end is off."""
_CROOKEDNESS = np.radians(0.4)
"""Of furniture, walls and an imperfect lens."""
_SEARCH_STEP = np.radians(2.0)
_SEARCH_REACH = np.radians([44, 24])
"""In pitch and roll, to either side of the expected."""
_CANDIDATES = 5
FOCAL_SPREAD, _DISTORTION_SPREAD = 0.15, 0.12
"""Around the usual lens: of the log of the focal length, and of k."""
_ALIKE = 4.0
"""So many segments are worth one, since they come in parallel bundles."""
_LEAST_PARALLELS, _PLENTY = 4, 30
"""Segments along each of two axes, and along all. A few will always fit by chance."""
_SEARCH_SPREAD = np.radians(15)


@dataclass(frozen=True, eq=False)
class Room:
    axes: np.ndarray
    """(3, 3) rows in the optical frame. Edges alone do not tell which of them is up."""
    doubt: float
    """Radians."""
    lens: Lens
    focal_doubt: float
    """Of the log of the focal length."""

    def axis_near(self, direction: np.ndarray) -> np.ndarray:
        cosines = self.axes @ direction
        nearest = np.abs(cosines).argmax()
        return self.axes[nearest] * np.sign(cosines[nearest])


def line_segments(luma: np.ndarray) -> np.ndarray:
    """(n, 2, 2): the ends of the longest straight edges, in pixels."""
    shrink = min(_SIDE / max(luma.shape), 1.0)
    small = cv2.resize(np.ascontiguousarray(luma), None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    brightened = cv2.convertScaleAbs(small, alpha=min(128 / (small.mean() + 1), 4) if small.mean() < 64 else 1)
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_NONE, quant=_FAINTEST).detect(brightened)[0]
    ends = np.zeros((0, 2, 2)) if found is None else (found.reshape(-1, 2, 2).astype(float) + 0.5) / shrink - 0.5
    diagonal = np.hypot(*luma.shape)
    lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    at_border = np.minimum(ends, np.array(luma.shape[::-1]) - ends).max(axis=1).min(axis=1) < _BORDER * diagonal
    lengths[at_border] = 0
    longest = np.argsort(-lengths)[:_MOST_SEGMENTS]
    return ends[longest[lengths[longest] > _SHORTEST * diagonal]]


def tilted(up: np.ndarray, pitch: np.ndarray, roll: np.ndarray) -> np.ndarray:
    """(..., 3): `up` in the optical frame, once the camera looks further down and has rolled about its axis."""
    level = np.hypot(up[0], up[1])
    pitch, roll = np.arctan2(-up[2], level) + pitch, np.arctan2(up[0], -up[1]) + roll
    return np.stack([np.sin(roll) * np.cos(pitch), -np.cos(roll) * np.cos(pitch), -np.sin(pitch)], axis=-1)


def find_room(ends: np.ndarray, lens: Lens, has_lens: bool, expected_up: np.ndarray) -> Room | None:
    """The axes that most segments run along, with up near the expected. None if too few do."""
    from scipy.optimize import least_squares

    ends = ends[np.isfinite(lens.rays(ends.reshape(-1, 2))).reshape(-1, 6).all(axis=1)] if len(ends) else ends
    if len(ends) < _LEAST_SEGMENTS:
        return None
    lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    spreads = np.hypot(_CROOKEDNESS, 2 * _END_ERROR * np.hypot(*lens.size) / lengths)
    given = lens.rays(ends.reshape(-1, 2)).reshape(-1, 2, 3)

    def rays_of(values: np.ndarray) -> np.ndarray:
        if has_lens:
            return given
        slopes = distorted = given[..., :2] / given[..., 2:] / np.exp(values[3])
        for _ in range(5):
            bend = values[4] * (slopes**2).sum(axis=-1, keepdims=True)
            slopes = distorted / (1 + bend + bend**2)
        return unit(np.dstack([slopes, np.ones(slopes.shape[:2])]))

    def errors(values: np.ndarray) -> np.ndarray:
        return _angles(rays_of(values), _axes(tilted(expected_up, values[0], values[1]), values[2])) / spreads

    def residuals(values: np.ndarray, blur: float) -> np.ndarray:
        # Geman and McClure's loss: a segment that fits no axis has no say at all.
        nearest = np.take_along_axis(each := errors(values), np.abs(each).argmin(axis=0)[None], axis=0)[0] / blur
        priors = values / (_SEARCH_SPREAD, _SEARCH_SPREAD, np.inf, FOCAL_SPREAD, _DISTORTION_SPREAD)
        return np.concatenate([nearest / np.sqrt((1 + nearest**2 / 4) * _ALIKE), priors])

    def fit(start: np.ndarray, blur: float) -> Any:
        return least_squares(residuals, start, method="lm", args=(blur,), ftol=1e-3, max_nfev=60)

    rough = min((fit(start, 2.5) for start in _starts(given, spreads, expected_up)), key=lambda one: one.cost)
    best = fit(rough.x, 1.0)
    counts = np.sort((np.abs(errors(best.x)) < 2).sum(axis=1))
    if counts[1] < _LEAST_PARALLELS:
        return None
    doubts = np.sqrt(np.diag(np.linalg.pinv(best.jac.T @ best.jac))) * max(_PLENTY / counts.sum(), 1)
    axes = _axes(tilted(expected_up, *best.x[:2]), best.x[2])
    found = lens if has_lens else Lens.radial(lens.size, lens.focal * np.exp(best.x[3]), best.x[4])
    return Room(axes, float(np.hypot(*doubts[:2])), found, float(doubts[3]))


def lens_from(rooms: list[Room]) -> tuple[Lens, float]:
    """The mean of their lenses, and the doubt of the log of its focal length. Frames of one room err alike."""
    weights = [room.focal_doubt**-2 for room in rooms]
    focal, k = np.average([(room.lens.focal, room.lens.distortion[0]) for room in rooms], axis=0, weights=weights)
    return Lens.radial(rooms[0].lens.size, focal, k), max(weights) ** -0.5


def _axes(up: np.ndarray, yaw: np.ndarray) -> np.ndarray:
    """(..., 3, 3): up, and the directions of the two walls."""
    right = unit(np.array([-up[1], up[0], 0.0]))
    ahead = np.array([-up[2] * right[1], up[2] * right[0], up[0] * right[1] - up[1] * right[0]])
    cosine, sine = np.cos(yaw)[..., None], np.sin(yaw)[..., None]
    return np.stack([up + 0 * sine, cosine * right + sine * ahead, cosine * ahead - sine * right], axis=-2)


def _angles(rays: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """(..., segments): by how much each segment (2, 3) misses the vanishing point of each direction (..., 3)."""
    normals, middles = unit(np.cross(rays[:, 0], rays[:, 1])), unit(rays[:, 0] + rays[:, 1])
    return directions @ normals.T / np.sqrt(np.maximum(1 - (directions @ middles.T) ** 2, 0.01))


def _starts(rays: np.ndarray, spreads: np.ndarray, expected_up: np.ndarray) -> list[np.ndarray]:
    """The likeliest two, of the peaks in the votes for up, each with the yaw that most other segments fit."""

    def votes(angles: np.ndarray) -> np.ndarray:
        return (1 / (1 + angles**2 / (4 * spreads**2 + _SEARCH_STEP**2))).sum(axis=-1)

    pitches, rolls = np.meshgrid(*(np.arange(-reach, reach + 1e-6, _SEARCH_STEP) for reach in _SEARCH_REACH))
    priors = (pitches**2 + rolls**2) / _SEARCH_SPREAD**2
    scores = (votes(_angles(rays, tilted(expected_up, pitches, rolls))) - priors).astype(np.float32)
    peaks = np.flatnonzero(scores >= cv2.dilate(scores, np.ones((3, 3))))
    yaws, starts = np.arange(0, np.pi / 2, _SEARCH_STEP), []
    for peak in [*peaks[np.argsort(-scores.flat[peaks])[:_CANDIDATES]], priors.argmin()]:
        axes = _axes(tilted(expected_up, pitches.flat[peak], rolls.flat[peak]), yaws)
        totals = votes(np.abs(_angles(rays, axes)).min(axis=1)) - priors.flat[peak]
        starts.append((totals.max(), [pitches.flat[peak], rolls.flat[peak], yaws[totals.argmax()], 0, 0]))
    return [np.array(start) for _, start in sorted(starts, reverse=True)[:2]]
