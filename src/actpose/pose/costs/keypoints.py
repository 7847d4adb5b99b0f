"""How far a body's keypoints are from the rays on which they were seen."""

import math
from typing import NamedTuple

import numpy as np

from actpose.body.skeleton import KEYPOINT_LINKS
from actpose.compiled import kernel
from actpose.pose.costs.student import TAIL_WEIGHT, reweighted, tail
from actpose.pose.costs.term import Bodies, Linearisation, add_at_link

_NEAREST = 0.05
"""Metres along a ray. It keeps a point behind the camera from dividing by zero."""


class Keypoints(NamedTuple):
    """An error is an angle times the person's distance, so that a body gains nothing by coming nearer."""

    origins: np.ndarray
    """(views, 17, 3)"""
    directions: np.ndarray
    precisions: np.ndarray
    """(views, 17); zero for a keypoint that is left out."""
    distances: np.ndarray
    """(views,) metres to the person."""

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        origins, directions, precisions, distances = self
        for body in range(len(costs)):
            links = bodies.links[body]
            for view, distance in enumerate(distances):
                product = 1.0
                for keypoint in range(len(KEYPOINT_LINKS)):
                    precision = precisions[view, keypoint]
                    if precision != 0:
                        x, y, z, along = _off_ray(links, origins, directions, view, keypoint)
                        product *= tail((x * x + y * y + z * z) * (distance / along) ** 2, precision)
                costs[body] += TAIL_WEIGHT * math.log(product)

    @kernel
    def add_derivatives(self, at: Linearisation) -> None:
        """The views are summed in each keypoint's three dimensions first, so that more cost next to nothing."""
        origins, directions, precisions, distances = self
        gradient, hessian, sight = np.empty(3), np.empty((3, 3)), np.empty(3)
        for keypoint, link in enumerate(KEYPOINT_LINKS):
            gradient[:], hessian[:] = 0.0, 0.0
            for view, distance in enumerate(distances):
                if not precisions[view, keypoint]:
                    continue
                x, y, z, along = _off_ray(at.links, origins, directions, view, keypoint)
                squared, zoom = x * x + y * y + z * z, (distance / along) ** 2
                weight = zoom * reweighted(squared * zoom, precisions[view, keypoint], at.robust_scale)
                for axis, offset in enumerate((x, y, z)):
                    direction = directions[view, keypoint, axis]
                    gradient[axis] += weight * (offset - direction * squared / along)
                    sight[axis] = offset + along * direction
                for i in range(3):
                    for j in range(3):
                        hessian[i, j] += weight * ((i == j) - sight[i] * sight[j] / (squared + along**2))
            add_at_link(at, link, gradient, hessian)


@kernel
def _off_ray(
    links: np.ndarray, origins: np.ndarray, directions: np.ndarray, view: int, keypoint: int
) -> tuple[float, float, float, float]:
    """The keypoint's offset from its ray, and its distance along it."""
    link = KEYPOINT_LINKS[keypoint]
    x = links[link, 0] - origins[view, keypoint, 0]
    y = links[link, 1] - origins[view, keypoint, 1]
    z = links[link, 2] - origins[view, keypoint, 2]
    dx, dy, dz = directions[view, keypoint, 0], directions[view, keypoint, 1], directions[view, keypoint, 2]
    along = max(x * dx + y * dy + z * dz, _NEAREST)
    return x - along * dx, y - along * dy, z - along * dz, along
