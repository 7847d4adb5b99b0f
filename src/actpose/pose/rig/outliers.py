"""Which cameras are turned or late against the others, and by how much: a score test on recent residuals."""

import math
from collections.abc import Sequence

import numpy as np

from actpose.body.joints import FACE_KEYPOINTS
from actpose.pose.rays import Rays

_MEMORY = 1.0
"""Seconds."""
_PRIOR = np.array([0.1, 0.1, 0.1, 0.15]) ** -2 * 0.02**2
"""Radians and seconds by which a camera may well be off, as precisions against a keypoint that errs by 2 cm."""
_KNOCK = 0.08
"""Metres. A view that is so far from the others, as they are corrected, makes void what was known."""
_FIT_WEIGHT = 0.03
"""Of the fitted body, beside a sure keypoint. Little else decides between two cameras that face each other."""
_SLOW = 0.2
"""Metres a second."""
_OUTLIER = 0.06
"""Metres by which a keypoint may stray from the rest of its view."""
_USUAL_BIAS = np.array([0.04, 0.04, 0.04, 0.011])
"""Metres of each keypoint's error that a turn and a lag may explain in a sound camera.

A detector errs by the side from which it sees somebody, which looks like a turn, but hardly by how they move.
"""
_LEAST_KEYPOINTS = 15.0
"""Added to a camera's count, so that one or two odd sightings prove nothing."""


class OutlierTest:
    """Keeps the normal equations of a turn (3) and a lag (1) for each camera, with the keypoints eliminated."""

    def __init__(self) -> None:
        self.corrections: dict[str, np.ndarray] = {}
        """For the outliers."""
        self._names: list[str] = []
        self._sums = np.zeros((1, 1))
        """Of the outer products of rows that hold a residual and then its derivatives."""
        self._counts = np.zeros(0)
        self._stamp = -math.inf

    def add(self, views: Sequence[Rays], fitted: np.ndarray, velocities: np.ndarray, stamp: float) -> np.ndarray:
        """Take recent, corrected `views` of keypoints (17, 3). Returns how far each is from the others, in metres.

        Little depends on the fit itself, which an outlier may have dragged along.
        """
        places = [self._place_of(view.camera.name) for view in views]
        ages = np.array([stamp - view.stamp for view in views])[:, None, None]
        fitted, velocities = fitted[FACE_KEYPOINTS:], velocities[FACE_KEYPOINTS:]
        sights = fitted - ages * velocities - np.array([view.camera.centre for view in views])[:, None]
        directions = np.nan_to_num([view.directions[FACE_KEYPOINTS:] for view in views])
        across = np.eye(3) - directions[..., None] * directions[..., None, :]
        residuals = across @ sights[..., None]
        weights = np.array([view.confidence[FACE_KEYPOINTS:] ** 4 for view in views])[..., None, None]
        usual = (weights * residuals).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
        weights = weights / (1 + ((residuals - usual) ** 2).sum(axis=2, keepdims=True) / _OUTLIER**2)

        turns = np.cross(np.eye(3), sights[:, :, None]).swapaxes(2, 3)
        slopes = np.concatenate([turns, across @ velocities[..., None]], axis=3)
        rows = np.zeros((*sights.shape, len(self._sums)))
        rows[..., :1] = residuals
        for row, slope, place in zip(rows, slopes, places):
            row[..., 1 + 4 * place : 5 + 4 * place] = slope
        # The fit lags too, so it has no say along a keypoint's motion.
        motions = velocities[..., None]
        along = motions * motions.swapaxes(1, 2) / ((motions**2).sum(axis=1, keepdims=True) + _SLOW**2)
        anchors = _FIT_WEIGHT**0.5 * (np.eye(3) - along)
        hessians = (weights * across).sum(axis=0) + anchors @ anchors + 1e-6 * np.eye(3)
        shifts = np.linalg.solve(hessians, (weights * rows).sum(axis=0))
        rows = np.sqrt(weights) * (rows - across @ shifts)
        errors = np.sqrt((rows[..., 0] ** 2).sum(axis=(1, 2)) / weights.sum(axis=(1, 2, 3)))

        rows = np.concatenate([*rows, anchors @ shifts]).reshape(-1, len(self._sums))
        applied = [self.corrections.get(name, np.zeros(4)) for name in self._names]
        rows[:, 0] += rows[:, 1:] @ np.concatenate(applied)
        kept, self._stamp = math.exp(min(self._stamp - stamp, 0) / _MEMORY), stamp
        kept /= 1 + (errors.max() / _KNOCK) ** 8
        self._sums = kept * self._sums + rows.T @ rows
        self._counts = kept * self._counts + np.bincount(places, weights.sum(axis=(1, 2, 3)), len(self._names))
        self._test()
        return errors

    def _place_of(self, name: str) -> int:
        if name not in self._names:
            self._names.append(name)
            self._sums, self._counts = np.pad(self._sums, (0, 4)), np.append(self._counts, 0.0)
        return self._names.index(name)

    def _test(self) -> None:
        """Set the camera free that explains most, for as long as that is significant: a third of them at most."""
        count = len(self._names)
        columns = 1 + np.arange(4 * count).reshape(count, 4)
        left, outliers = self._sums + np.diag([0, *np.tile(_PRIOR, count)]), []
        system = left
        for _ in range(count // 3):
            blocks, gradients = left[columns[:, :, None], columns[:, None]] + 1e-9 * np.eye(4), left[columns, 0]
            gains = np.linalg.solve(np.linalg.cholesky(blocks), gradients[..., None])[..., 0] ** 2
            worst = int(gains.sum(axis=1).argmax())
            if gains[worst] @ _USUAL_BIAS**-2 < self._counts[worst] + _LEAST_KEYPOINTS:
                break
            outliers.append(worst)
            own = columns[worst]
            left = left - left[:, own] @ np.linalg.solve(blocks[worst], left[own])
        free = columns[outliers].ravel()
        values = np.linalg.solve(system[np.ix_(free, free)], system[free, 0]).reshape(-1, 4)
        self.corrections = {self._names[place]: own for place, own in zip(outliers, values)}
