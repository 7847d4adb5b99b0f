"""A robot with one camera and a 2D detector of its own. The detector's sightings are the true body, projected."""

import numpy as np
import pytest
from actpose_ros.msg import Observations, PersonArray, Sighting, SightingArray, View
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo
from tf2_msgs.msg import TFMessage

from actpose.body.kinematics import link_frames
from actpose.body.skeleton import KEYPOINT_LINKS, USUAL
from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.formats.ros import messages
from actpose.formats.ros.images import stamp_of
from actpose.formats.space import rigid
from actpose.ros.conversions import LATCHED, build, read_people

PELVIS = np.array([0.0, 0.0, 0.9])
KEYPOINTS = link_frames(np.concatenate([PELVIS, USUAL[3:]]))[0][KEYPOINT_LINKS]
LENS = Lens.usual((640, 480))
BASE_FROM_CAMERA = rigid(Rotation.from_quat([-0.5, 0.5, -0.5, 0.5]).as_matrix(), np.array([0.1, 0, 1.1]))
FRAMES = 60
AXLE = np.array([0, 0, 0.13])
"""`odom` is this far above the floor."""


def odom_from_base(stamp):
    """The robot drives towards the person, and pans."""
    elapsed = stamp - 100
    turn = Rotation.from_euler("z", np.pi + 0.25 * np.sin(3 * elapsed)).as_matrix()
    return rigid(turn, np.array([4.5 - 0.5 * elapsed, 0.3 * elapsed, 0]))


def transform(stamp, parent, child, pose):
    return messages.tf_message(build, messages.header_message(build, stamp, parent), {child: pose})


def test_somebody_who_stands_still_stands_still_in_the_world_in_every_pass(bench):
    create = bench.node.create_publisher
    tf, sightings = create(TFMessage, "/tf", 100), create(SightingArray, "head/sightings", 5)
    create(TFMessage, "/tf_static", LATCHED).publish(transform(0.0, "base_link", "optical", BASE_FROM_CAMERA))
    footprint = transform(0.0, "base_link", "base_footprint", rigid(np.eye(3), -AXLE))
    create(TFMessage, "/tf_static", LATCHED).publish(footprint)
    people = bench.listen(PersonArray, "people")
    info = messages.camera_info_message(build, messages.header_message(build, 0.0, "optical"), LENS)
    create(CameraInfo, "head/camera_info", LATCHED).publish(info)
    no_network = ["--set=ros.own_detector=true", f"--set=keypoints.weights={bench.folder}"]
    bench.start("actpose", "live", "--cameras=head", *no_network)

    def shoot(stamp):
        """TF comes after the sightings, and never at their stamp. Most of it is about other things."""
        pixels = Camera("head", LENS, odom_from_base(stamp) @ BASE_FROM_CAMERA).project(KEYPOINTS - AXLE)
        sighting = Sighting(keypoints=pixels.ravel().tolist(), confidence=[0.9] * 17)
        sightings.publish(SightingArray(header=messages.header_message(build, stamp, "optical"), sightings=[sighting]))
        for wheel in range(10):
            tf.publish(transform(stamp, "chassis", f"wheel_{wheel}", np.eye(4)))
        for moment in (stamp - 0.01, stamp + 0.007):
            tf.publish(transform(moment, "odom", "base_link", odom_from_base(moment)))

    stamps = iter(np.tile(100 + np.arange(FRAMES) / 30, 1000).tolist())
    bench.node.create_timer(1 / 15, lambda: shoot(next(stamps)))
    bench.next(bench.skeletons)
    for _ in range(2):
        bench.next(bench.skeletons, lambda message: stamp_of(message) < 100.5)
        known = len(bench.skeletons)
        bench.next(bench.skeletons, lambda message: stamp_of(message) > 101.7)
        settled = [message for message in bench.skeletons[known:] if stamp_of(message) > 101]
        skeletons = [skeleton for message in settled for skeleton in read_people(message).skeletons]
        assert len(skeletons) == len(settled)
        assert len({skeleton.person for skeleton in skeletons}) == 1
        assert np.median([np.linalg.norm(each.positions[0] - (PELVIS - AXLE)) for each in skeletons]) < 0.2
        assert np.median([np.linalg.norm(each.velocities[0]) for each in skeletons]) < 0.2
        heights = [each.positions[0, 2] for each in skeletons]
        assert np.median(heights) == pytest.approx(PELVIS[2] - AXLE[2], abs=0.04)
    (person,) = bench.next(people, lambda message: message.people).people
    assert 0.5 < person.face.origin.z - person.position.z < 0.8
    latest = bench.observations[-1]
    assert latest.header.frame_id == "odom"
    expected = odom_from_base(stamp_of(latest)) @ BASE_FROM_CAMERA
    assert latest.views[0].world_from_camera == pytest.approx(expected.ravel(), abs=0.01)
    assert any(sighting.id >= 0 for each in bench.observations for sighting in each.views[0].sightings)


def test_broken_observations_are_named_and_harm_nothing(bench):
    node = bench.start("pose_estimator")
    publisher, views = bench.node.create_publisher(Observations, "observations", 5), [View(camera="mine")]
    stamps = iter(range(1000, 100_000))

    def send():
        publisher.publish(Observations(header=messages.header_message(build, next(stamps) / 10, "odom"), views=views))

    bench.node.create_timer(0.1, send)
    bench.says("pose_estimator: work", "camera mine has no rigid motion")
    views[0].world_from_camera = np.eye(4).ravel()
    bench.says("pose_estimator: work", "camera mine has no usable lens")
    views[0].width, views[0].height, views[0].k = *LENS.size, LENS.matrix.ravel()
    views[0].sightings = [Sighting(), Sighting(id=7, keypoints=[float("nan")] * 34, confidence=[5.0] * 17)]
    assert not bench.next(bench.skeletons, count=5).skeletons
    assert node.interrupt() == 0
