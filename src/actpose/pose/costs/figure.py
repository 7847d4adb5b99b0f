"""How far a body is from covering the pixels that show its person, and from keeping off those that do not.

Unlike the silhouette's overlap, these are distances. They draw in a limb from afar, and have derivatives.
"""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.joints import BONE_RADII, BONES
from actpose.body.skeleton import JOINT_LINKS, PARAMETER_COUNT
from actpose.compiled import kernel
from actpose.pose.costs.student import TAIL_WEIGHT, reweighted, tail
from actpose.pose.costs.term import Bodies, Linearisation, add_residual

_BONES = np.array(BONES)
_PROBES = (0.5, 1.0)
"""The places along each bone that must keep off the room."""
_NEAREST = 0.2
"""Metres. It keeps a joint behind the camera from dividing by zero."""
_BONE, _ALONG, _ERROR, _X, _Y, _PRECISION = range(6)
"""The columns of a misfit: where on the body it is, its size in pixels, and how that changes as the place moves."""


class Figure(NamedTuple):
    projection: np.ndarray
    """(3, 4) from the world to the column, row and depth of a window with square pixels."""
    focal: float
    shown: np.ndarray
    """(n, 2) a sample of the pixels that show the person."""
    shown_precision: float
    strayed: np.ndarray
    """(rows, columns) how many pixels deep each lies in what is certainly room."""
    strayed_precision: float

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        for body in range(len(costs)):
            for misfit in misfits(self, projected(self, bodies.links[body])):
                costs[body] += TAIL_WEIGHT * math.log(tail(misfit[_ERROR] ** 2, misfit[_PRECISION]))

    @kernel
    def add_derivatives(self, at: Linearisation) -> None:
        joints, slopes = projected(self, at.links), np.empty(PARAMETER_COUNT)
        robust_scale = at.robust_scale * self.focal / joints[0, 2]
        for misfit in misfits(self, joints):
            slopes[:] = 0.0
            for end, share in enumerate((1 - misfit[_ALONG], misfit[_ALONG])):
                joint = _BONES[int(misfit[_BONE]), end]
                x, y, depth = joints[joint]
                for axis in range(3):
                    across, down, away = self.projection[:, axis]
                    slope = share * (misfit[_X] * (across - x * away) + misfit[_Y] * (down - y * away)) / depth
                    for index in range(PARAMETER_COUNT):
                        slopes[index] += slope * at.jacobians[JOINT_LINKS[joint], axis, index]
            add_residual(at, slopes, misfit[_ERROR], reweighted(misfit[_ERROR] ** 2, misfit[_PRECISION], robust_scale))


@kernel
def projected(term: Figure, links: np.ndarray) -> np.ndarray:
    """(15, 3) the column, row and depth of each joint."""
    joints = np.empty((len(JOINT_LINKS), 3))
    for joint, link in enumerate(JOINT_LINKS):
        for row in range(3):
            joints[joint, row] = term.projection[row, 3]
            for axis in range(3):
                joints[joint, row] += term.projection[row, axis] * links[link, axis]
        joints[joint, 2] = max(joints[joint, 2], _NEAREST)
        joints[joint, 0] /= joints[joint, 2]
        joints[joint, 1] /= joints[joint, 2]
    return joints


@kernel
def misfits(term: Figure, joints: np.ndarray) -> np.ndarray:
    """A row for each shown pixel that the body misses, and for each of its probes that has strayed."""
    rows, count = np.empty((len(term.shown) + len(_BONES) * len(_PROBES), 6)), 0
    for pixel in term.shown:
        bone, along, gap, x, y = nearest_bone(joints, term.focal, pixel[0], pixel[1])
        if gap > 0:
            rows[count] = float(bone), along, gap, x, y, term.shown_precision
            count += 1
    for bone in range(len(_BONES)):
        start, end = joints[_BONES[bone, 0]], joints[_BONES[bone, 1]]
        for along in _PROBES:
            x, y = start[0] + along * (end[0] - start[0]), start[1] + along * (end[1] - start[1])
            depth, across, down = _interpolated(term.strayed, x, y)
            if depth > 0:
                rows[count] = float(bone), along, depth, across, down, term.strayed_precision
                count += 1
    return rows[:count]


@kernel
def nearest_bone(joints: np.ndarray, focal: float, x: float, y: float) -> tuple[int, float, float, float, float]:
    """The bone, the share of its length, the pixels from its surface, and the direction away from the pixel."""
    best = 0, 0.0, np.inf, 0.0, 0.0
    for bone in range(len(_BONES)):
        start, end = _BONES[bone, 0], _BONES[bone, 1]
        dx, dy = joints[end, 0] - joints[start, 0], joints[end, 1] - joints[start, 1]
        away_x, away_y = joints[start, 0] - x, joints[start, 1] - y
        along = min(max(-(away_x * dx + away_y * dy) / (dx * dx + dy * dy + 1e-9), 0.0), 1.0)
        away_x, away_y = away_x + along * dx, away_y + along * dy
        distance = math.sqrt(away_x * away_x + away_y * away_y) + 1e-9
        gap = distance - BONE_RADII[bone] * focal / (joints[start, 2] + along * (joints[end, 2] - joints[start, 2]))
        if gap < best[2]:
            best = bone, along, gap, away_x / distance, away_y / distance
    return best


@kernel
def _interpolated(values: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """The value between the pixels, and its slopes across and down. Zero beyond them."""
    if not (0 <= x < values.shape[1] - 1 and 0 <= y < values.shape[0] - 1):
        return 0.0, 0.0, 0.0
    column, row = int(x), int(y)
    upper_slope = values[row, column + 1] - values[row, column]
    lower_slope = values[row + 1, column + 1] - values[row + 1, column]
    upper = values[row, column] + (x - column) * upper_slope
    lower = values[row + 1, column] + (x - column) * lower_slope
    return upper + (y - row) * (lower - upper), upper_slope + (y - row) * (lower_slope - upper_slope), lower - upper
