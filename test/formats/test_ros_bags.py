"""What `convert` puts into bags for a robot's software: `people`, the tiers, the rays and depth."""

from dataclasses import replace

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from scipy.spatial.transform import Rotation

from actpose.body.kinematics import joint_positions
from actpose.body.skeleton import USUAL
from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.formats.export.bag import new_bag, write_recording, write_results
from actpose.formats.pictures import LazyPicture
from actpose.formats.recording import open_recording
from actpose.formats.space import rigid
from actpose.records import Depth, Frame, Motion, RayTrace, Segment, Take
from actpose.settings import Settings

TIMES = np.arange(10) / 10
MOTION = Motion(TIMES, np.tile(joint_positions(USUAL), (10, 1, 1)), np.ones((10, 15), bool))


def topics_of(take, folder):
    with new_bag(folder / "a.mcap") as bag:
        write_results(bag, take)
    topics = {}
    with (folder / "a.mcap").open("rb") as file:
        for _, channel, _, message in make_reader(file, decoder_factories=[DecoderFactory()]).iter_decoded_messages():
            topics.setdefault(channel.topic, []).append(message)
    return topics


def test_people_tiers_and_rays_are_read_by_foxgloves_library(tmp_path):
    tiers = {
        "posture": [Segment(3, 0, 1, "sit")],
        "gesture": [Segment(3, 0.45, 0.65, "point", "left")],
        "left-hand": [Segment(3, 0, 1, "reach")],
    }
    rays = {("point", 3): RayTrace(TIMES[5:7], np.ones((2, 3)), np.array([[0.0, 1, 0]] * 2))}
    topics = topics_of(Take({3: MOTION}, [], tiers, rays), tmp_path)
    people = [person for message in topics["/people"] for person in message.people]
    idle, pointing = ("sit", "none", "", 0), ("sit", "point", "left", 1)
    told = [(each.posture, each.gesture, each.gesture_side, each.point.direction.y) for each in people]
    assert told == [idle] * 5 + [pointing] * 2 + [idle] * 3
    assert [topics[name][5].actions[0].label for name in ("/postures", "/gestures")] == ["sit", "point"]
    assert topics["/actions/tier_left_hand"][5].actions[0].label == "reach"
    assert topics["/tf"][5].transforms[-1].child_frame_id == f"pointing_{people[5].body}"
    assert "point_rays" in [marker.ns for marker in topics["/markers"][5].markers]


def test_the_wave_of_a_take_with_one_label_is_a_gesture(tmp_path):
    topics = topics_of(Take({3: MOTION}, [Segment(3, 0, 0.45, "stand"), Segment(3, 0.45, 1, "wave")]), tmp_path)
    told = [(each.posture, each.gesture) for message in topics["/people"] for each in message.people]
    assert told == [("stand", "none")] * 5 + [("unknown", "wave")] * 5


class WithDepth:
    """As much of a recording as the writer reads. Depth has half the rate."""

    start, moving = 0.0, ()

    def __init__(self, baseline):
        pose = rigid(Rotation.from_euler("x", -90, degrees=True).as_matrix(), np.array([0, 0, 1.0]))
        self.fixed_cameras = [Camera("head", Lens.usual((64, 48)), pose)]
        beside = pose @ rigid(np.eye(3), np.array([baseline, 0, 0]))
        self.depth_camera = replace(self.fixed_cameras[0], lens=Lens.usual((32, 24)), world_from_camera=beside)
        self.metres = np.random.default_rng(0).uniform(1, 5, (3, 24, 32)).astype(np.float32)

    def frames(self):
        picture = LazyPicture(lambda: np.full((48, 64, 3), 90, np.uint8))
        for number in range(6):
            depth = Depth(self.depth_camera, (number // 2 * 2 + 0.5) / 30, lambda n=number: self.metres[n // 2])
            yield Frame(self.fixed_cameras[0], number / 30, picture, depth=depth)


@pytest.mark.parametrize(("codec", "baseline"), [("raw", 0.0), ("jpeg", 0.05)])
def test_depth_comes_back_from_a_bag(tmp_path, codec, baseline):
    sent = WithDepth(baseline)
    with new_bag(tmp_path / "bag") as bag:
        write_recording(bag, sent, codec, lambda _: None)
    frames = list(open_recording(tmp_path / "bag", Settings()).frames())
    np.testing.assert_allclose([frame.depth.metres() for frame in frames], sent.metres.repeat(2, axis=0), atol=6e-4)
    np.testing.assert_allclose(frames[-1].depth.camera.centre, sent.depth_camera.centre, atol=1e-9)
