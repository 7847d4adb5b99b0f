from dataclasses import replace

import numpy as np
import pytest
from dolls import FullRoom, depth_image, plane_depth
from scenes import STANDING, WALKING, camera_at, limb_error, motion

from actpose.body.joints import JOINTS
from actpose.body.kinematics import joint_positions
from actpose.body.patches import PATCH_COUNT
from actpose.body.skeleton import PARAMETER_COUNT, standing_at
from actpose.cameras.lens import Lens
from actpose.cues.depth import window_around
from actpose.pose.costs.depth import DepthSurface
from actpose.pose.costs.depth_outline import DepthOutline
from actpose.pose.costs.term import total_costs
from actpose.pose.solvers.gauss_newton import linearise
from actpose.records import Depth, Frame

CAMERA = camera_at("head", (3.0, 0.3, 1.2))
SENSOR = replace(camera_at("head", (3.0, 0.35, 1.2)), lens=Lens.radial((320, 240), 240.0))
"""The depth camera has a place, a lens and a size of its own."""
FLOOR = plane_depth(SENSOR, np.array([0, 0, 1.0]), 0.0)


def wall_at(x):
    return np.minimum(FLOOR, plane_depth(SENSOR, np.array([1.0, 0, 0]), x))


ROOM = wall_at(-3.0)


def lying(height):
    """On their side, along y."""
    x, y, z = motion(slice(0, 1))[0].T
    pose = np.column_stack([y, z - 0.9, x])
    pose[:, 2] += height + 0.1 - pose[:, 2].min()
    return pose


def follow(poses, spoil=lambda image: image, room=ROOM):
    tracker = FullRoom()
    frames = [tracker.film([CAMERA], [pose], depth=(SENSOR, spoil(depth_image(SENSOR, room, pose)))) for pose in poses]
    return np.array([limb_error(skeleton, pose) for [skeleton], pose in zip(frames[3:], poses[3:])])


@pytest.mark.parametrize("scale", [0.6, 1.0, 1.12])
def test_one_camera_with_depth_finds_the_place_and_size_of_a_child_and_of_a_tall_person(scale):
    assert follow(motion(WALKING, scale=scale)[::3]).mean() < 0.045


def test_holes_and_noise_do_not_pull_the_body():
    random = np.random.default_rng(0)

    def spoil(image):
        noisy = image + random.normal(0, 0.004, image.shape) * image**2
        return np.where(random.random(image.shape) < 0.3, 0, noisy).astype(np.float32)

    assert follow(motion(WALKING)[::3], spoil).mean() < 0.045


def test_a_counter_that_hides_the_legs_and_a_wall_that_touches_the_back_do_not_pull_the_body():
    counter = plane_depth(SENSOR, np.array([1.0, 0, 0]), 0.6)
    counter[:125] = np.inf
    assert follow(motion(STANDING)[::3], room=np.minimum(wall_at(-0.25), counter)).mean() < 0.055


def test_an_arm_that_shoots_up_is_not_left_behind_on_the_body():
    poses = motion(slice(0, 1)).repeat(18, axis=0)
    shoulder, elbow, wrist = (JOINTS.index(f"left_{joint}") for joint in ("shoulder", "elbow", "wrist"))
    poses[8:, [elbow, wrist]] = poses[8:, [shoulder]] + np.array([(0, 0, 0.26), (0, 0, 0.5)])
    assert follow(poses)[-1] < 0.05


def test_a_depth_image_without_readings_leaves_the_colour_result_as_it_is():
    with_depth, without = FullRoom(), FullRoom()
    for pose in motion(WALKING)[:24:3]:
        found = with_depth.film([CAMERA], [pose], depth=(SENSOR, np.zeros_like(ROOM)))
        expected = without.film([CAMERA], [pose])
    assert np.array_equal(found[0].positions, expected[0].positions)


def test_a_child_whose_depth_comes_late_is_moved_to_where_they_are():
    tracker, poses = FullRoom(), motion(WALKING, scale=0.8)[::2]
    for frame, pose in enumerate(poses):
        skeletons = tracker.film(
            [CAMERA], [pose], depth=(frame > 8 and (SENSOR, depth_image(SENSOR, ROOM, pose))) or None
        )
    assert limb_error(skeletons[0], poses[-1]) < 0.06


@pytest.mark.parametrize("height", [0.0, 0.5])
def test_somebody_who_lies_is_held_without_keypoints_for_as_long_as_they_are_there(height):
    tracker, pose = FullRoom(), lying(height)
    empty = np.minimum(ROOM, plane_depth(SENSOR, np.array([0, 0, 1.0]), height))
    image = depth_image(SENSOR, empty, pose)
    for frame in range(85):
        skeletons = tracker.film([CAMERA], [pose] if frame < 15 else [], depth=(SENSOR, image))
    [held] = skeletons
    assert not held.predicted and not held.seen.any()
    assert np.linalg.norm(held.positions[:3] - pose[:3], axis=1).max() < 0.15

    for _ in range(15):
        skeletons = tracker.film([CAMERA], [], depth=(SENSOR, depth_image(SENSOR, empty)))
    assert not skeletons


def test_somebody_whom_a_wall_hides_from_the_depth_camera_stays_where_the_others_see_them():
    tracker, wall = FullRoom(), depth_image(SENSOR, wall_at(0.8))
    cameras = [camera_at("left", (-3, -2, 2)), camera_at("right", (-3, 2, 2))]
    for pose in motion(WALKING)[:36:3]:
        skeletons = tracker.film([*cameras, CAMERA], [pose], depth=(SENSOR, wall))
        assert limb_error(skeletons[0], pose) < 0.05


def test_a_figure_on_a_screen_is_nobody_although_it_moves():
    with_depth, without = FullRoom(), FullRoom()
    screen = depth_image(SENSOR, wall_at(0.8))
    for pose in motion(WALKING)[:30:3]:
        assert not with_depth.film([CAMERA], [pose], depth=(SENSOR, screen))
        fooled = without.film([CAMERA], [pose])
    assert fooled


def test_only_the_surroundings_of_people_leave_the_first_stage():
    tracker, pose = FullRoom(), motion(STANDING)[0]
    tracker.film([CAMERA], [], depth=(SENSOR, depth_image(SENSOR, ROOM)))
    assert not tracker.observations.views[0].layers
    for _ in range(4):
        tracker.film([CAMERA], [pose], depth=(SENSOR, depth_image(SENSOR, ROOM, pose)))
    assert 0 < sum(layer.values.nbytes for layer in tracker.observations.views[0].layers) < 40_000


def test_the_outline_has_the_slopes_of_its_cost_and_the_surface_leads_back_to_the_readings():
    body = standing_at(np.zeros(2))
    joints = joint_positions(body)
    image = depth_image(SENSOR, ROOM, joints)
    window = window_around(joints, Frame(CAMERA, 0.0, depth=Depth(SENSOR, 0.0, lambda: image)))
    errors, reaches = np.full(PATCH_COUNT, 0.02), np.full(PATCH_COUNT, 0.3)
    surface = DepthSurface(window.metres, window.camera_from_world, window.matrix, errors, reaches, 1.0)

    for shift in (-0.06, 0.06):
        moved = body + shift * np.eye(PARAMETER_COUNT)[0]
        at = linearise([surface], moved)
        assert at.gradient[0] / at.hessian[0, 0] == pytest.approx(shift, abs=0.025)
        assert np.diff(total_costs([surface], np.array([body, moved]))) > 0

    moved = body + 0.02 * np.eye(PARAMETER_COUNT)[1]
    outline, steps = DepthOutline.of(surface, moved), 1e-5 * np.eye(PARAMETER_COUNT)
    slopes = (total_costs([outline], moved + steps) - total_costs([outline], moved - steps)) / 2e-5
    assert np.linalg.norm(linearise([outline], moved).gradient - slopes) < 0.1 * np.linalg.norm(slopes)
