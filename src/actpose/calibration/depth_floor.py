"""The large planes of a depth image, of which one may be the floor."""

import numpy as np

from actpose.body.vectors import unit
from actpose.cameras.camera import Camera
from actpose.records import Depth

_COLUMNS = 64
"""Points are taken on a grid of about so many columns."""
_FARTHEST = 6.0
"""Metres. Beyond that, stereo depth bends."""
_TRIALS, _MOST_PLANES = 200, 5
_LEAST_SHARE = 0.04
"""Of the grid, on a plane."""
_NOISE, _NOISE_GROWTH = 0.01, 0.002
"""Metres off a plane, and more for each square metre of range."""


def floor_planes(depth: Depth, camera: Camera) -> np.ndarray:
    """(n, 4), by RANSAC: each plane's normal in the optical frame of `camera`, towards it, and its distance."""
    metres = depth.metres()
    step = max(metres.shape[1] // _COLUMNS, 1)
    rows, columns = np.mgrid[step // 2 : metres.shape[0] : step, step // 2 : metres.shape[1] : step].reshape(2, -1)
    pixels = (np.column_stack([columns, rows]) + 0.5) * np.divide(depth.camera.lens.size, metres.shape[::-1]) - 0.5
    rays = depth.camera.lens.rays(pixels)
    points = rays / rays[:, 2:] * metres[rows, columns, None]
    points = points[(points[:, 2] > 0) & (points[:, 2] < _FARTHEST)]
    tolerances = _NOISE + _NOISE_GROWTH * points[:, 2] ** 2
    points = (points @ depth.camera.rotation.T + depth.camera.centre - camera.centre) @ camera.rotation

    random = np.random.default_rng(0)
    planes: list[np.ndarray] = []
    while len(planes) < _MOST_PLANES and len(points) > _LEAST_SHARE * len(rows):
        first, second, third = points[random.integers(len(points), size=(3, _TRIALS))]
        normals = unit(np.cross(second - first, third - first) + 1e-12)
        near = np.abs(normals @ points.T - (normals * first).sum(axis=1, keepdims=True)) < tolerances
        inside = near[near.sum(axis=1).argmax()]
        if inside.sum() < _LEAST_SHARE * len(rows):
            break
        for _ in range(2):
            centre = points[inside].mean(axis=0)
            normal = np.linalg.svd(points[inside] - centre, full_matrices=False)[2][2]
            inside = np.abs((points - centre) @ normal) < tolerances
        planes.append(np.append(normal, -normal @ centre) * -np.sign(normal @ centre))
        points, tolerances = points[~inside], tolerances[~inside]
    return np.reshape(planes, (-1, 4))
