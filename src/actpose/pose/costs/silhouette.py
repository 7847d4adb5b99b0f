"""Eq. 11-13 of Yao et al.: how far the projection of a body is from the silhouettes and edges."""

from typing import NamedTuple

import numpy as np

from actpose.body.raster import count_bits, draw_part, outline, project_balls
from actpose.body.surface import BALL_COUNT, LIMB_STARTS, PART_BALLS, SURFACE, place_balls
from actpose.compiled import kernel
from actpose.pose.costs.term import Bodies

ROWS = 64
WANTED, FORBIDDEN, EDGELESS = range(3)
"""The masks of a view: pixels that the body should cover, should not cover, and should have no outline on."""


class Silhouette(NamedTuple):
    """Eq. 11, over a window around the person in each view. The first axis runs over the views."""

    projections: np.ndarray
    squeezes: np.ndarray
    """Both as in `cameras.window.Window`."""
    masks: np.ndarray
    """(views, 3, ROWS) bit rows."""
    limb_orders: np.ndarray
    """(views, limbs) from the farthest to the nearest."""
    weights: np.ndarray
    """(views,) the cost of a silhouette that is wholly wrong."""
    edge_weight: float

    @kernel
    def add_costs(self, bodies: Bodies, costs: np.ndarray) -> None:
        balls = balls_of(bodies)
        maps = np.empty((3, ROWS, len(costs)), np.uint64)
        for view, masks in enumerate(self.masks):
            render(balls, self.projections[view], self.squeezes[view], self.limb_orders[view], maps)
            covered, area = _overlaps(maps[0], masks[WANTED])
            excess = _overlaps(maps[0], masks[FORBIDDEN])[0]
            unmatched, length = _overlaps(maps[1], masks[EDGELESS])
            wanted = 0.0
            for row in masks[WANTED]:
                wanted += count_bits(row)

            for body in range(len(costs)):
                missed = 1 - covered[body] / max(wanted, 1)
                sticking_out = excess[body] / area[body] if area[body] else 1.0
                off_edges = unmatched[body] / length[body] if length[body] else 1.0
                costs[body] += self.weights[view] * ((missed + sticking_out) / 2 + self.edge_weight * off_edges)


@kernel
def balls_of(bodies: Bodies) -> np.ndarray:
    """(balls, 4, n) centres and radii."""
    count = len(bodies.parameters)
    own, balls = np.empty((BALL_COUNT, 4)), np.empty((BALL_COUNT, 4, count), np.float32)
    for body in range(count):
        place_balls(bodies.parameters[body], bodies.links[body], bodies.rotations[body], SURFACE, own)
        for ball in range(BALL_COUNT):
            for axis in range(4):
                balls[ball, axis, body] = own[ball, axis]
    return balls


@kernel
def render(balls: np.ndarray, projection: np.ndarray, squeeze: float, limb_order: np.ndarray, maps: np.ndarray) -> None:
    """Fill `maps` (3, ROWS, n) with the silhouettes and the visible outlines of the limbs. The third is scratch."""
    discs = np.empty((BALL_COUNT, 3, balls.shape[2]), np.float32)
    project_balls(balls, projection, discs)
    silhouette, edges, drawn = maps[0], maps[1], maps[2]
    maps[:] = 0
    for limb in limb_order:
        top, bottom = ROWS, 0
        for part in range(LIMB_STARTS[limb], LIMB_STARTS[limb + 1]):
            start, stop = draw_part(drawn, discs[PART_BALLS[part, 0]], discs[PART_BALLS[part, 1]], squeeze)
            top, bottom = min(top, start), max(bottom, stop)
        for row in range(top, bottom):
            above, own, below = drawn[max(row - 1, 0)], drawn[row], drawn[min(row + 1, ROWS - 1)]
            silhouette_row, edge_row = silhouette[row], edges[row]
            for body in range(len(own)):
                silhouette_row[body] |= own[body]
                edge_row[body] = edge_row[body] & ~own[body] | outline(above[body], own[body], below[body])
        drawn[top:bottom] = 0


@kernel
def _overlaps(rows: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each body, how many of its pixels lie in the mask, and how many it has."""
    inside, total = np.zeros(rows.shape[1], np.uint64), np.zeros(rows.shape[1], np.uint64)
    for row in range(ROWS):
        bits = mask[row]
        for body in range(rows.shape[1]):
            inside[body] += count_bits(rows[row, body] & bits)
            total[body] += count_bits(rows[row, body])
    return inside, total
