"""Camera poses and clock offsets that make the rays meet."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import cv2
import numpy as np

from actpose.calibration.views import NOISE, Fit, Matches, View, overall
from actpose.formats.space import rigid

WIDEST_OFFSET = 2.0
_OFFSET_STEP = 0.067
_SPREADS = np.array([0.15, 0.15, 0.15, 0.5, 0.5, 0.5, 0.5])
"""Radians, metres and seconds by which a camera may well be off. They settle what the person leaves open."""
_INDEPENDENT_KEYPOINTS = 200
"""What all keypoints together are worth, since a detector errs the same way frame after frame."""
_MOST_STEPS = 12


def with_best_offset(views: Sequence[View], matches: Matches, index: int) -> list[View]:
    """Tries every offset for one view, since refining finds only one that is near."""
    some = Matches(matches.times[::3], matches.readings[:, ::3], matches.cost)
    weights = np.ones((*some.readings.shape, 1))
    counted = np.isfinite(Fit.of(views, some, weights).errors()[index]).sum()

    def shifted(seconds: float) -> list[View]:
        return [replace(view, offset=view.offset + seconds * (place == index)) for place, view in enumerate(views)]

    def error(seconds: float) -> float:
        errors = Fit.of(shifted(seconds), some, weights).errors()[index]
        # The small term prefers no offset where the person stands still.
        return overall(errors) * (1 + 0.1 * abs(seconds)) if np.isfinite(errors).sum() > 0.5 * counted else np.inf

    steps = round(WIDEST_OFFSET / _OFFSET_STEP)
    return shifted(min(sorted(np.arange(-steps, steps + 1) * _OFFSET_STEP, key=abs), key=error))


def refined(
    views: Sequence[View], matches: Matches, moved: Collection[int], timed: Collection[int], metre: float
) -> list[View]:
    """Gauss-Newton on the poses of the `moved` views and the offsets of the `timed` ones. `metre` is in their unit."""
    free = np.zeros((len(views), len(_SPREADS)), bool)
    free[list(moved), :6] = free[list(timed), 6] = True

    def changed(values: np.ndarray) -> list[View]:
        changes = np.zeros(free.shape)
        changes[free] = values
        return [_changed(view, change, metre) for view, change in zip(views, changes * _SPREADS)]

    def residuals(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        scale = np.sqrt(weights * _INDEPENDENT_KEYPOINTS / max(weights.sum(), 1)) / NOISE
        return (Fit.of(changed(values), matches, weights).misses * scale[..., None]).ravel()

    values, nudge = np.zeros(free.sum()), 1e-3
    for _ in range(_MOST_STEPS if len(values) else 0):
        weights = Fit.of(changed(values), matches).weights()
        here = residuals(values, weights)
        slopes = np.nan_to_num(
            [(residuals(values + nudge * unit, weights) - here) / nudge for unit in np.eye(len(values))]
        )
        step = np.linalg.solve(slopes @ slopes.T + np.eye(len(values)), slopes @ np.nan_to_num(here) + values)
        values -= step
        if np.abs(step).max() < 2e-3:
            break
    return changed(values)


def _changed(view: View, change: np.ndarray, metre: float) -> View:
    camera = view.camera
    pose = rigid(cv2.Rodrigues(change[:3])[0] @ camera.rotation, camera.centre + metre * change[3:6])
    return replace(view, camera=replace(camera, world_from_camera=pose), offset=view.offset + change[6])
