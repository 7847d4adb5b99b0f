"""Cutting a window around one person out of each view."""

from collections.abc import Sequence

import numpy as np

from actpose.body.raster import COLUMNS, to_bit_rows
from actpose.body.surface import LIMB_STARTS, LIMBS, PART_BALLS
from actpose.cameras.camera import Camera
from actpose.cameras.window import Window
from actpose.pose.silhouettes.energy import FORBIDDEN, ROWS, WANTED, Evidence, render
from actpose.records import EDGE, SILHOUETTES, SOLID, UNSURE, Layer, Observations

Shot = tuple[Camera, Layer]

_FULL_VIEW = 0.08 * ROWS * COLUMNS
"""Pixels of silhouette from which a view has its whole weight."""


def shots_of(observations: Observations) -> list[Shot]:
    return [(view.camera, layer) for view in observations.views for layer in view.layers if layer.name == SILHOUETTES]


def gather(shots: Sequence[Shot], centres: np.ndarray, margin: float, others: Sequence[np.ndarray] = ()) -> Evidence:
    """Around the `centres` of a body's balls. What the balls of `others` cover says nothing of this person."""
    windows = [Window(camera, centres, margin, (COLUMNS, ROWS)) for camera, _ in shots]
    projections = np.array([window.projection for window in windows])
    squeezes = np.array([window.squeeze for window in windows])
    values = np.array([one.sample(layer.values, layer.image_from_layer) for one, (_, layer) in zip(windows, shots)])
    solid, unsure, edges = (to_bit_rows(values & bit) for bit in (SOLID, UNSURE, EDGE))
    pictured = to_bit_rows(np.array([window.in_picture() for window in windows]))
    masks = np.stack([solid, pictured & ~(solid | unsure), pictured & ~edges], axis=1)
    if others:
        masks[:, WANTED] &= ~np.array([_covered(np.concatenate(others, axis=2), window) for window in windows])

    depths = projections[:, 2, :3] @ centres[PART_BALLS].mean(axis=1).T
    limb_depths = np.add.reduceat(depths, LIMB_STARTS[:-1], axis=1) / np.diff(LIMB_STARTS)
    weights = np.minimum(np.unpackbits(masks[:, WANTED].view(np.uint8), axis=1).sum(axis=1) / _FULL_VIEW, 1.0)
    return Evidence(projections, squeezes, masks, np.argsort(-limb_depths), weights / max(weights.sum(), 1.0))


def verdicts(evidence: Evidence, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(views, points) bool: which points lie in this person's silhouette, and which on the bare background."""
    x, y, depth = (evidence.projections[:, :, :3] @ points.T + evidence.projections[:, :, 3:]).swapaxes(0, 1)
    columns = np.rint(x / depth * evidence.squeezes[:, None]).clip(0, COLUMNS - 1).astype(np.uint64)
    rows = np.rint(y / depth).clip(0, ROWS - 1).astype(int)
    bits = np.take_along_axis(evidence.masks, rows[:, None], axis=2) >> columns[:, None] & np.uint64(1)
    return bits[:, WANTED] > 0, bits[:, FORBIDDEN] > 0


def _covered(balls: np.ndarray, window: Window) -> np.ndarray:
    maps = np.empty((3, ROWS, balls.shape[2]), np.uint64)
    render(balls, window.projection, window.squeeze, np.arange(len(LIMBS)), maps)
    return np.bitwise_or.reduce(maps[0], axis=1)
