"""How far a body's outline is from the steps at which a person ends in a depth image.

Each step is found by walking sideways from a limb, over readings that join up with it. Where furniture touches the
person there is no step nearby, and so no cost.
"""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.patches import PATCH_BALLS, PATCH_COUNT, PATCH_SIDEWAYS, balls_before, patch_on, to_camera
from actpose.body.skeleton import PARAMETER_COUNT
from actpose.body.surface import BALL_COUNT, PART_BALLS, SURFACE, place_balls
from actpose.compiled import kernel
from actpose.pose.costs.depth import DepthSurface, ball_jacobians, reading_at
from actpose.pose.costs.limb_trust import part_trust
from actpose.pose.costs.student import TAIL_WEIGHT, reweighted, tail
from actpose.pose.costs.term import Bodies, Linearisation, add_residual

_STRIDE, _STRIDES = 0.01, 26
"""Metres of each stride of a walk, and how many it has at most."""
_STEP = 0.2
"""Metres behind the limb, from which a reading is of the background."""
_JOINED = 0.12
"""Metres from the limb's surface within which a walk must start, and may come nearer."""
_FARTHEST = 0.15
"""Metres from the model's outline, beyond which a step is of something else."""
_HALO = 0.001
"""Radians by which a depth camera draws near things wider than they are."""
_ERROR = 0.015
"""Metres by which clothes differ from the model's outline."""
_DEPTH_SHARE = 0.5
"""How much depth counts in choosing a step's part. Readings at a step are blended."""


class DepthOutline(NamedTuple):
    surface: DepthSurface
    steps: np.ndarray
    """(n, 4): the slopes x/z and y/z of each step, and the unit direction in the picture in which the person ends."""
    parts: np.ndarray
    """(n,) whose outline each is. Both are found once for a whole swarm, and anew for each of Gauss-Newton's steps."""

    @classmethod
    def of(cls, surface: DepthSurface, near: np.ndarray) -> "DepthOutline":
        balls = balls_before(surface.camera_from_world, near)
        return cls(surface, *_find_steps(surface.metres, surface.matrix, balls))

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        balls = np.empty((BALL_COUNT, 4))
        for body in range(len(costs)):
            place_balls(bodies.parameters[body], bodies.links[body], bodies.rotations[body], SURFACE, balls)
            to_camera(self.surface.camera_from_world, balls)
            for index in range(len(self.parts)):
                beyond = _beyond(balls, self.parts[index], self.steps[index])[0]
                costs[body] += self.surface.weight * TAIL_WEIGHT * math.log(tail(beyond**2, _ERROR**-2))

    @kernel
    def add_derivatives(self, at: Linearisation) -> None:
        balls, jacobians = ball_jacobians(at.parameters, self.surface.camera_from_world)
        trust = part_trust(self.surface.rays, at.links)
        slopes = np.empty(PARAMETER_COUNT)
        steps, parts = _find_steps(self.surface.metres, self.surface.matrix, balls)
        for index in range(len(parts)):
            step, part = steps[index], parts[index]
            beyond, along, _ = _beyond(balls, part, step)
            first, second = PART_BALLS[part, 0], PART_BALLS[part, 1]
            slopes[:] = 0.0
            for axis, factor in enumerate((-step[2], -step[3], step[0] * step[2] + step[1] * step[3], -1.0)):
                for column in range(PARAMETER_COUNT):
                    moved = (1 - along) * jacobians[first, axis, column] + along * jacobians[second, axis, column]
                    slopes[column] += factor * moved
            precision = reweighted(beyond**2, _ERROR**-2, at.robust_scale)
            add_residual(at, slopes, beyond, self.surface.weight * trust[part] * precision)


@kernel
def _beyond(balls: np.ndarray, part: int, step: np.ndarray) -> tuple[float, float, float]:
    """Metres by which a step lies outside a part's outline; where along the part; and how far to one side of that."""
    first, second = PART_BALLS[part, 0], PART_BALLS[part, 1]
    x, y = step[0] * balls[first, 2] - balls[first, 0], step[1] * balls[first, 2] - balls[first, 1]
    dx, dy = step[0] * balls[second, 2] - balls[second, 0] - x, step[1] * balls[second, 2] - balls[second, 1] - y
    along = min(max(-(x * dx + y * dy) / (dx * dx + dy * dy + 1e-9), 0.0), 1.0)
    x, y = x + along * dx, y + along * dy
    radius = (1 - along) * balls[first, 3] + along * balls[second, 3]
    return x * step[2] + y * step[3] - radius, along, x * step[3] - y * step[2]


@kernel
def _find_steps(metres: np.ndarray, matrix: np.ndarray, balls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    steps, parts, count = np.empty((PATCH_COUNT, 4)), np.empty(PATCH_COUNT, np.int64), 0
    for patch in range(PATCH_COUNT):
        if PATCH_SIDEWAYS[patch] != 0:
            continue
        point, _ = patch_on(balls, patch)
        first, second = balls[PATCH_BALLS[patch, 0]], balls[PATCH_BALLS[patch, 1]]
        dx, dy = second[0] / second[2] - first[0] / first[2], second[1] / second[2] - first[1] / first[2]
        for side in (-1.0, 1.0):
            step = steps[count]
            step[0], step[1] = point[0] / point[2], point[1] / point[2]
            step[2], step[3] = -side * dy / math.hypot(dx, dy), side * dx / math.hypot(dx, dy)
            depth = _walk(metres, matrix, step, point[2])
            if depth > 0:
                parts[count] = _nearest_part(balls, step, depth)
                count += parts[count] >= 0
    return steps[:count], parts[:count]


@kernel
def _walk(metres: np.ndarray, matrix: np.ndarray, step: np.ndarray, depth: float) -> float:
    """Move `step` on to where the person ends. Returns the depth just before, or 0 if no end shows."""
    across, down, stride = step[0], step[1], _STRIDE / depth
    level = reading_at(metres, matrix, across, down)
    if not abs(level - depth) < _JOINED:
        return 0.0
    last = 0
    for count in range(1, _STRIDES):
        reading = reading_at(metres, matrix, across + count * stride * step[2], down + count * stride * step[3])
        if reading > level + _STEP:
            # A hole beside a person is their shadow, as the second lens sees it.
            way = (last + 0.5) * stride - _HALO
            step[0], step[1] = across + way * step[2], down + way * step[3]
            return level
        if 0 < reading < level - _JOINED:
            return 0.0
        if reading > 0:
            last = count
    return 0.0


@kernel
def _nearest_part(balls: np.ndarray, step: np.ndarray, depth: float) -> int:
    """The part that reaches farthest towards a step, of those that are near it; -1 if none is."""
    nearest, least = -1, _FARTHEST
    for part in range(len(PART_BALLS)):
        beyond, along, aside = _beyond(balls, part, step)
        first, second = PART_BALLS[part, 0], PART_BALLS[part, 1]
        radius = (1 - along) * balls[first, 3] + along * balls[second, 3]
        behind = (1 - along) * balls[first, 2] + along * balls[second, 2] - radius - depth
        distance = math.sqrt(beyond**2 + aside**2 + (_DEPTH_SHARE * behind) ** 2)
        if distance < least:
            nearest, least = part, distance
    return nearest
