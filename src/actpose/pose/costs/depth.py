"""How far a body's surface is from what a depth camera measured.

Each of some patches on the side that faces the camera is compared with the reading in its direction. A reading that
is much nearer hides the patch, and says nothing. One that is farther shows that the limb is not there, so the patch
is drawn to the nearest measured point. Readings beside the body are never asked, so furniture does not pull it.
"""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.kinematics import link_frames, place_links
from actpose.body.patches import (
    PATCH_ALONG,
    PATCH_BALLS,
    PATCH_COUNT,
    PATCH_PARTS,
    PATCH_SIDEWAYS,
    balls_before,
    is_covered,
    patch_on,
    to_camera,
)
from actpose.body.skeleton import PARAMETER_COUNT
from actpose.body.surface import BALL_COUNT, SURFACE, place_balls
from actpose.body.vectors import Vector
from actpose.compiled import kernel
from actpose.pose.costs.limb_trust import NO_RAYS, SureRays, part_trust
from actpose.pose.costs.student import TAIL_WEIGHT, reweighted, tail
from actpose.pose.costs.term import Bodies, Linearisation, add_residual

_ON_SURFACE = 2.5
"""Standard deviations within which a reading is of the patch itself."""
_SEARCH, _SEARCH_STEPS = 0.15, 5
"""Metres to each side within which a limb that is not there is looked for, and in how many steps."""
_FARTHEST = 0.3
"""Metres from a patch, beyond which a measured point is of something else."""
_STEP = 1e-5
"""Of a parameter, for the balls' derivatives."""


class DepthSurface(NamedTuple):
    metres: np.ndarray
    camera_from_world: np.ndarray
    matrix: np.ndarray
    """These three as in `DepthWindow`."""
    errors: np.ndarray
    """(patches,) the standard deviation of each reading about the model, in metres."""
    reaches: np.ndarray
    """(patches,) metres by which a reading may be nearer, and still be of the patch."""
    weight: float
    rays: SureRays = NO_RAYS

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        """For whole swarms, so only along the middle of each limb, and without a search."""
        balls = np.empty((BALL_COUNT, 4))
        for body in range(len(costs)):
            place_balls(bodies.parameters[body], bodies.links[body], bodies.rotations[body], SURFACE, balls)
            to_camera(self.camera_from_world, balls)
            for patch in range(PATCH_COUNT):
                if PATCH_SIDEWAYS[patch] == 0:
                    point, _ = patch_on(balls, patch)
                    reading = reading_at(self.metres, self.matrix, point[0] / point[2], point[1] / point[2])
                    # No reading costs as much as a hidden patch, or limbs would flee from the picture.
                    gap = reading - point[2] if reading > 0 and point[2] > 0 else -np.inf
                    gap = min(max(gap, -_ON_SURFACE * self.errors[patch]), _FARTHEST)
                    costs[body] += self.weight * TAIL_WEIGHT * math.log(tail(gap**2, self.errors[patch] ** -2))

    @kernel
    def add_derivatives(self, at: Linearisation) -> None:
        """As in ICP, the measured points are held still."""
        balls, jacobians = ball_jacobians(at.parameters, self.camera_from_world)
        trust = part_trust(self.rays, at.links)
        slopes = np.empty(PARAMETER_COUNT)
        for patch in range(PATCH_COUNT):
            point, normal = patch_on(balls, patch)
            gap = _gap(self.metres, self.matrix, balls, patch, point)
            if not gap > -self.reaches[patch]:
                continue
            stretch = gap / point[2]
            away = -stretch * point[0], -stretch * point[1], -gap
            direction = normal
            if gap > _ON_SURFACE * self.errors[patch]:
                away = _from_nearest(self.metres, self.matrix, point)
                length = math.sqrt(_dot(away, away))
                if not 0 < length < _FARTHEST:
                    continue
                direction = away[0] / length, away[1] / length, away[2] / length

            first, second, along = PATCH_BALLS[patch, 0], PATCH_BALLS[patch, 1], PATCH_ALONG[patch]
            slopes[:] = 0.0
            for axis, factor in enumerate((direction[0], direction[1], direction[2], _dot(direction, normal))):
                for index in range(PARAMETER_COUNT):
                    moved = (1 - along) * jacobians[first, axis, index] + along * jacobians[second, axis, index]
                    slopes[index] += factor * moved
            precision = reweighted(_dot(away, away), self.errors[patch] ** -2, at.robust_scale)
            add_residual(at, slopes, _dot(direction, away), self.weight * trust[PATCH_PARTS[patch]] * precision)

    @kernel
    def gaps(self, body: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(patches,) by how much each reading is farther than its patch, or NaN if there is none; and the depths."""
        balls = balls_before(self.camera_from_world, body)
        gaps, depths = np.empty(PATCH_COUNT), np.empty(PATCH_COUNT)
        for patch in range(PATCH_COUNT):
            point, _ = patch_on(balls, patch)
            gaps[patch], depths[patch] = _gap(self.metres, self.matrix, balls, patch, point), point[2]
        return gaps, depths


@kernel
def _dot(first: Vector, second: Vector) -> float:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@kernel
def reading_at(metres: np.ndarray, matrix: np.ndarray, across: float, down: float) -> float:
    """In the direction with these slopes; 0 if there is none."""
    column, row = matrix[0, 0] * across + matrix[0, 2] + 0.5, matrix[1, 1] * down + matrix[1, 2] + 0.5
    if 0 <= column < metres.shape[1] and 0 <= row < metres.shape[0]:
        return metres[int(row), int(column)]
    return 0.0


@kernel
def _gap(metres: np.ndarray, matrix: np.ndarray, balls: np.ndarray, patch: int, point: Vector) -> float:
    reading = reading_at(metres, matrix, point[0] / point[2], point[1] / point[2])
    if reading > 0 and point[2] > 0 and not is_covered(balls, patch, point):
        return reading - point[2]
    return np.nan


@kernel
def _from_nearest(metres: np.ndarray, matrix: np.ndarray, point: Vector) -> Vector:
    """From the nearest measured point to this one."""
    best, least = (0.0, 0.0, 0.0), np.inf
    step = _SEARCH / _SEARCH_STEPS
    for row in range(-_SEARCH_STEPS, _SEARCH_STEPS + 1):
        for column in range(-_SEARCH_STEPS, _SEARCH_STEPS + 1):
            across, down = (point[0] + column * step) / point[2], (point[1] + row * step) / point[2]
            reading = reading_at(metres, matrix, across, down)
            away = point[0] - across * reading, point[1] - down * reading, point[2] - reading
            if reading > 0 and _dot(away, away) < least:
                best, least = away, _dot(away, away)
    return best


@kernel
def ball_jacobians(body: np.ndarray, camera_from_world: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The balls (balls, 4) in the camera's frame, and their derivatives (balls, 4, parameters)."""
    balls, moved = np.empty((BALL_COUNT, 4)), np.empty((BALL_COUNT, 4))
    jacobians = np.zeros((BALL_COUNT, 4, PARAMETER_COUNT))
    links, rotations = link_frames(body)
    place_balls(body, links, rotations, SURFACE, balls)
    to_camera(camera_from_world, balls)
    probe = body.copy()
    for index in range(PARAMETER_COUNT):
        probe[index] += _STEP
        place_links(probe, links, rotations)
        place_balls(probe, links, rotations, SURFACE, moved)
        to_camera(camera_from_world, moved)
        probe[index] = body[index]
        for ball in range(BALL_COUNT):
            for axis in range(4):
                jacobians[ball, axis, index] = (moved[ball, axis] - balls[ball, axis]) / _STEP
    return balls, jacobians
