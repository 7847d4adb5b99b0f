"""Eq. 11-13: how far the projection of a body is from the silhouettes and edges."""

from typing import NamedTuple

import numpy as np

from actpose.body.kinematics import place_links
from actpose.body.raster import count_bits, draw_part, outline, project_balls
from actpose.body.skeleton import LINK_COUNT
from actpose.body.surface import BALL_COUNT, LIMB_STARTS, PART_BALLS, place_balls
from actpose.compiled import kernel

ROWS = 64
WANTED, FORBIDDEN, EDGELESS = range(3)
"""The masks of a view: pixels that the body should cover, should not cover, and should have no outline on."""


class Evidence(NamedTuple):
    """What the views of one frame show around one person. The first axis runs over the views."""

    projections: np.ndarray
    squeezes: np.ndarray
    """Both as in `cameras.window.Window`."""
    masks: np.ndarray
    """(views, 3, ROWS) bit rows."""
    limb_orders: np.ndarray
    """(views, limbs) from the farthest to the nearest."""
    weights: np.ndarray


@kernel
def balls_of(bodies: np.ndarray, surfaces: np.ndarray) -> np.ndarray:
    """(balls, 4, n) for bodies (n, parameters), with one surface for each or one for all."""
    positions, rotations = np.empty((LINK_COUNT, 3)), np.empty((LINK_COUNT, 3, 3))
    own, balls = np.empty((BALL_COUNT, 4)), np.empty((BALL_COUNT, 4, len(bodies)), np.float32)
    for body in range(len(bodies)):
        place_links(bodies[body], positions, rotations)
        place_balls(positions, rotations, surfaces[body % len(surfaces)], own)
        for ball in range(BALL_COUNT):
            for axis in range(4):
                balls[ball, axis, body] = own[ball, axis]
    return balls


def mismatches(balls: np.ndarray, evidence: Evidence) -> np.ndarray:
    """(3, views, n): the two fractions of eq. 13, which are what is missed and what sticks out, and that of eq. 12."""
    return _mismatches(balls, *evidence[:4])


def image_energies(balls: np.ndarray, evidence: Evidence, edge_weight: float) -> np.ndarray:
    """Eq. 11, as a weighted mean of the views."""
    missed, excess, edges = evidence.weights @ mismatches(balls, evidence)
    return (missed + excess) / 2 + edge_weight * edges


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
def _mismatches(
    balls: np.ndarray, projections: np.ndarray, squeezes: np.ndarray, masks: np.ndarray, limb_orders: np.ndarray
) -> np.ndarray:
    count = balls.shape[2]
    maps, fractions = np.empty((3, ROWS, count), np.uint64), np.empty((3, len(masks), count))
    for view in range(len(masks)):
        render(balls, projections[view], squeezes[view], limb_orders[view], maps)
        covered, area = _overlaps(maps[0], masks[view, WANTED])
        excess = _overlaps(maps[0], masks[view, FORBIDDEN])[0]
        unmatched, length = _overlaps(maps[1], masks[view, EDGELESS])
        wanted = 0.0
        for row in masks[view, WANTED]:
            wanted += count_bits(row)
        for body in range(count):
            fractions[0, view, body] = 1 - covered[body] / max(wanted, 1)
            fractions[1, view, body] = excess[body] / area[body] if area[body] else 1.0
            fractions[2, view, body] = unmatched[body] / length[body] if length[body] else 1.0
    return fractions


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
