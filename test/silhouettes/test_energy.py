"""The bit-row kernels against a plain rendering, which sweeps a disc from one end of each part to the other."""

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import camera_at, ring

from actpose.body.kinematics import link_frames
from actpose.body.raster import draw_part, from_bit_rows
from actpose.body.skeleton import LINK_INDEX, POSTURE, SPREAD, USUAL
from actpose.body.surface import BALLS, LIMBS
from actpose.cameras.window import Window
from actpose.pose.costs.silhouette import ROWS, balls_of
from actpose.pose.costs.term import Bodies, total_costs
from actpose.pose.measurements.silhouettes import silhouette_term
from actpose.records import EDGE, SILHOUETTES, SOLID, Layer

seeds = st.integers(0, 2**32).map(np.random.default_rng)
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def swept(first, second, squeeze, steps):
    x, y, radius = np.linspace(first, second, steps).T[:, :, None, None]
    return ((np.arange(64) / squeeze - x) ** 2 + (np.arange(ROWS)[:, None] - y) ** 2 < radius**2).any(axis=0)


def plain_rendering(body, projection, squeeze, order):
    positions, rotations = link_frames(body)
    focal = np.linalg.norm(np.cross(projection[0, :3], projection[2, :3]))
    discs = {}
    for name, ball in BALLS.items():
        link = LINK_INDEX[ball.link]
        x, y, depth = projection @ [*positions[link] + rotations[link] @ ball.offset, 1]
        discs[name] = np.array([x, y, focal * ball.radius]) / depth
    silhouette, edges = np.zeros((2, ROWS, 64), bool)
    for limb in np.array(list(LIMBS))[order]:
        drawn = np.any([swept(discs[one], discs[other], squeeze, 100) for one, other in LIMBS[limb].values()], axis=0)
        edges = edges & ~drawn | drawn & (cv2.erode(drawn.view(np.uint8), CROSS) == 0)
        silhouette |= drawn
    return silhouette, edges


def some_body(random):
    body = USUAL.copy()
    body[:4] = 0, 0, 0.9, random.uniform(-3, 3)
    body[POSTURE] = random.normal(USUAL[POSTURE], SPREAD[POSTURE] / 2)
    return body


@given(seeds, st.floats(0.5, 2.5))
def test_a_part_is_the_hull_of_its_discs_also_across_the_border(random, squeeze):
    discs = random.uniform((-10, -10, 2), (70 / squeeze, ROWS + 10, 12), (2, 5, 3)).astype(np.float32)
    discs[1, 0, 1], discs[1, 1, 0], discs[1, 2, :2] = discs[0, 0, 1], discs[0, 1, 0], discs[0, 2, :2]
    rows = np.zeros((ROWS, 5), np.uint64)
    start, stop = draw_part(rows, *np.ascontiguousarray(discs.swapaxes(1, 2)), squeeze)
    assert rows[start:stop].astype(bool).sum() == rows.astype(bool).sum()
    for drawn, first, second in zip(from_bit_rows(rows.T), *discs):
        assert np.count_nonzero(drawn != swept(first, second, squeeze, 600)) <= 2


@settings(max_examples=5)
@given(seeds)
def test_the_energy_is_equations_11_to_13(random):
    bodies = np.array([some_body(random) for _ in range(2)])
    values = np.zeros((480, 640), np.uint8)
    values[170:330, 295:345] = SOLID
    values[::5] |= EDGE
    layer, balls = Layer(SILHOUETTES, values, np.eye(2, 3)), balls_of(Bodies.of(bodies))
    centres = balls[:, :3].swapaxes(1, 2).reshape(-1, 3)
    term = silhouette_term([(camera, layer) for camera in ring(2)], centres, 0.25, edge_weight=1.0)
    expected = np.zeros(len(bodies))
    for view, camera in enumerate(ring(2)):
        seen = Window(camera, centres, 0.25, (64, ROWS)).sample(values, np.eye(2, 3))
        solid, edge = seen & SOLID > 0, seen & EDGE > 0
        for index, body in enumerate(bodies):
            drawn, outlines = plain_rendering(body, *(term[field][view] for field in (0, 1, 3)))
            expected[index] += (np.mean(~solid[drawn]) / 2 + np.mean(~drawn[solid]) / 2 + np.mean(~edge[outlines])) / 2
    np.testing.assert_allclose(total_costs([term], bodies) / term.weights.sum(), expected, atol=4e-3)


@given(seeds)
def test_a_window_shows_what_the_distorting_lens_shows(random):
    camera = camera_at("cam", (3.5, 0, random.uniform(0.5, 3)), target=(0, random.uniform(-1, 1), 0.9))
    points = link_frames(some_body(random))[0]
    window = Window(camera, points, 0.2, (64, ROWS))
    x, y, depth = window.projection @ np.vstack([points.T, np.ones(len(points))])
    places = np.column_stack([window.squeeze * x / depth, y / depth]).astype(np.float32)
    assert ((places > 0) & (places < (63, ROWS - 1))).all()
    np.testing.assert_allclose(
        cv2.remap(window.pixels, places[None], None, cv2.INTER_LINEAR)[0], camera.project(points), atol=1.0
    )
