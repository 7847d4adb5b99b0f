"""Geometry that is not given, or whose floor is not at z = 0."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ros import drivers
from ros.drivers import CAMERAS, TRUTH, Driver, is_right, shown_at
from scipy.spatial.transform import Rotation
from tf2_msgs.msg import TFMessage

from actpose.formats.ros.images import stamp_of
from actpose.formats.ros.transforms import TransformTree
from actpose.formats.space import rigid
from actpose.records import Actions, Ray, Skeleton
from actpose.ros.conversions import read_people
from actpose.ros.floor import FrameChange


def test_a_webcam_gives_skeletons_without_a_lens_or_a_pose_and_takes_both_when_they_come(bench):
    webcam = Driver(bench.node, "cam1")
    webcam.alter_info = lambda info: setattr(info, "k", np.zeros(9))
    webcam.alter_image = lambda image: setattr(image.header, "frame_id", "webcam")
    drivers.run(bench.node, {"cam1": webcam})
    tf = bench.listen(TFMessage, "/tf")
    live = bench.start("actpose", "live", "--cameras=cam1")

    def stands_on_the_floor(message):
        truth = TRUTH.positions[shown_at(stamp_of(message))]
        errors = [np.abs(each.positions[:, 2] - truth[:, 2]).mean() for each in read_people(message).skeletons]
        return len(errors) == 1 and errors[0] < 0.1

    message = bench.next(bench.skeletons, stands_on_the_floor, count=10)
    assert message.header.frame_id == "actpose_world"

    def values():
        return {each.key: each.value for each in bench.statuses["camera_sync: geometry cam1"].values}

    bench.until(lambda: "doubt_m" in values())
    assert (values()["lens"], values()["pose"]) == ("estimated", "estimated")
    assert float(values()["height_m"]) == pytest.approx(CAMERAS["cam1"].centre[2], rel=0.25)
    tree = TransformTree()
    tree.add(bench.next(tf, lambda message: message.transforms[0].header.frame_id == "webcam").transforms)
    height = tree.lookup("actpose_world", "webcam", 0, hold=np.inf)[2, 3]
    assert height == pytest.approx(float(values()["height_m"]), rel=0.2)

    webcam.mend()
    bench.until(lambda: (values()["lens"], values()["pose"]) == ("given", "given"))
    message = bench.next(bench.skeletons, lambda each: each.header.frame_id == "world" and each.skeletons, count=10)
    assert is_right(message, within=0.3)
    assert not live.late_kernels()


@given(st.integers(0, 1000))
def test_a_change_of_frame_leaves_what_a_camera_sees(seed):
    random = np.random.default_rng(seed)
    turn = Rotation.from_rotvec(random.normal(size=3))
    change = FrameChange.of(rigid(turn.as_matrix(), random.normal(size=3)))
    spread = random.normal(size=(3, 3))
    orientations = Rotation.from_rotvec(random.normal(size=(15, 3))).as_quat()
    state = TRUTH.positions[0], random.normal(size=(15, 3)), orientations, np.ones(15), np.ones(15, bool)
    skeleton = Skeleton(0, *state, spread @ spread.T)
    ray = Ray(0, "face", skeleton.positions[2], np.array([0.6, 0.8, 0]))

    def seen(camera, skeleton, ray):
        axes = Rotation.from_quat(skeleton.orientations).apply([0.1, 0, 0])
        points = [skeleton.positions + step for step in (0, 0.1 * skeleton.velocities, axes)]
        pixels = camera.project(np.vstack([*points, ray.origin + 0.1 * ray.direction]))
        return np.append(pixels, camera.rotation.T @ skeleton.covariance @ camera.rotation)

    camera = CAMERAS["cam1"]
    moved = change.camera(camera), change.skeleton(skeleton), change.actions(Actions(0.0, rays=(ray,))).rays[0]
    np.testing.assert_allclose(seen(*moved), seen(camera, skeleton, ray), atol=1e-6)
    np.testing.assert_allclose(change.back.skeleton(moved[1]).positions, skeleton.positions, atol=1e-9)
    assert change.camera(camera) is moved[0]
