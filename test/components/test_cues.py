"""The detectors on the sample, whose truth is known, and the door in a drawn room."""

from functools import cache
from itertools import islice

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import camera_at

from actpose.body.joints import JOINTS
from actpose.calibration.foreground_floor import pitch_and_height
from actpose.cli.demo import SAMPLE
from actpose.cues.components.colours import mean_shift_regions, skin_and_hair
from actpose.cues.components.cue import ComponentCue
from actpose.cues.components.segmentation import Segmentation
from actpose.errors import InputError
from actpose.formats.pictures import LazyPicture
from actpose.formats.recording import open_recording
from actpose.records import Frame, FrameSet, People, Site, Skeleton
from actpose.records.components import DOOR, FOREGROUND, HIDDEN, MAP_STEP, MAPS, PANS, windows_in
from actpose.settings import Settings

CAMERA = camera_at("cam", (4.0, 0.0, 1.5))


def people_at(stamp, *poses):
    return People(stamp, tuple(Skeleton(number, pose, 0 * pose, None, None, None) for number, pose in enumerate(poses)))


@cache
def watched(camera, first, end, neighbour=False):
    """The last figure of these frames of the sample, and the true joints."""
    recording = open_recording(SAMPLE, Settings(), cameras=[camera])
    cue, truth = ComponentCue(recording.site), recording.truth().motions[0].positions
    for frame, pose in islice(zip(recording.frames(), truth), first, end):
        people = people_at(frame.stamp, pose, *[pose + 0.5 * frame.camera.rotation[:, 0]] * neighbour)
        view = cue.observe(FrameSet(frame.stamp, (frame,)), people).views[0]
    return windows_in(view)[0], pose, view.camera


@pytest.mark.parametrize(("camera", "frame"), [("cam1", 30), ("cam1", 220), ("cam3", 220)])
@pytest.mark.parametrize("name", ["head", "neck", "pelvis", "wrist", "ankle"])
def test_a_proposal_map_favours_its_joint(camera, frame, name):
    figure, pose, _ = watched(camera, frame - 9, frame)
    joints = pose[[joint.endswith(name) for joint in JOINTS]]
    columns, rows, depths = figure.projection @ np.vstack([joints.T, np.ones(len(joints))])
    own = figure.proposals[MAPS.index(name)]
    near = cv2.dilate(own, None)[(rows / depths / MAP_STEP).astype(int), (columns / depths / MAP_STEP).astype(int)]
    assert near.max() > 10 * own.mean()


def test_a_neighbour_takes_their_side_of_the_maps():
    alone, beside = (
        watched("cam1", 29, 30, neighbour)[0].proposals[MAPS.index("elbow")] for neighbour in (False, True)
    )
    assert np.average(range(32), weights=beside.sum(axis=0)) < np.average(range(32), weights=alone.sum(axis=0)) - 0.2


@pytest.mark.parametrize(("camera", "frame"), [("cam1", 30), ("cam2", 225), ("cam4", 225)])
def test_face_and_flow_tell_the_pan(camera, frame):
    figure, pose, camera = watched(camera, frame - 15, frame)
    left, towards = pose[JOINTS.index("left_hip")] - pose[0], camera.centre - pose[0]
    pan = np.arctan2(left[1], left[0]) - np.pi / 2 - np.arctan2(towards[1], towards[0])
    assert figure.pans @ np.cos(PANS - pan) > 0.4


def test_light_and_dark_skin_are_skin_and_clothes_are_not():
    skins, clothes = [(235, 190, 170), (198, 134, 96), (110, 70, 50)], [(40, 70, 160), (200, 200, 200), (200, 20, 30)]
    skin, _ = skin_and_hair(np.array([skins, clothes], np.uint8))
    assert skin[0].min() > 0.7 and skin[1].max() < 0.1


@given(st.integers(0, 1000), st.integers(8, 56))
def test_noisy_patches_become_one_region_each(seed, border):
    rgb = np.where(np.arange(64)[:, None] < border, (60, 90, 150), (120, 90, 60)) * np.ones((96, 1, 1))
    labels = mean_shift_regions(np.random.default_rng(seed).normal(rgb, 3).astype(np.uint8))
    left, right = (np.bincount(side.ravel()) / side.size for side in (labels[:, :border], labels[:, border:]))
    assert min(left.max(), right.max()) > 0.95 and left.argmax() != right.argmax()


@given(st.floats(5, 35), st.floats(1.0, 3.0))
def test_heads_and_feet_place_the_camera(degrees, height):
    distances = np.linspace(2, 7, 12)[:, None]
    angles = np.arctan2(height - np.array([1.75, 0]), distances) - np.radians(degrees)
    pitch, found = pitch_and_height(angles)
    assert np.degrees(pitch) == pytest.approx(degrees, abs=4) and found == pytest.approx(height, rel=0.2)


def leaf(free_edge):
    """A door that hangs at column 300, and grows taller as it swings towards the camera."""
    growth = abs(free_edge - 400) // 8
    corners = np.array([(300, 100), (free_edge, 100 - growth), (free_edge, 330 + growth), (300, 330)])
    return cv2.fillConvexPoly(np.zeros((480, 640), np.uint8), corners, 1) > 0


def room_with(free_edge, colour, stamp=0.0, visitor=None):
    rgb = np.full((480, 640, 3), (170, 165, 150), float)
    rgb[330:], rgb[100:331, 300:401] = (90, 100, 120), (70, 110, 80)
    rgb[leaf(free_edge)] = np.multiply(colour, 1 - abs(free_edge - 400) / 700)
    if visitor:
        rgb[180:380, visitor : visitor + 40] = 200, 40, 160
    rgb = np.random.default_rng(round(stamp * 10)).normal(rgb, 2).clip(0, 255).astype(np.uint8)
    return Frame(CAMERA, stamp, LazyPicture(lambda: rgb))


@pytest.mark.parametrize(("colour", "at_rest"), [((140, 80, 40), 400), ((225, 225, 220), 400), ((40, 60, 160), 260)])
def test_the_door_is_measured_and_is_nobody(colour, at_rest):
    occluder = np.pad(np.ones((50, 50), bool), ((400, 30), (20, 570)))
    masks = {"door_closed": leaf(400), "door_open_0054": leaf(260), "box_occluder": occluder}
    scene = Segmentation(Site(lambda: iter([room_with(at_rest, colour)]), {"cam": masks}))
    for index, free_edge in enumerate([*range(400, 240, -12), *[250] * 7, 280, 340]):
        cutout, _, width = scene.cut_out(room_with(free_edge, colour, index / 10), People(0.0))
        assert width == pytest.approx(abs(free_edge - 300) + 1, abs=6)
        assert (cutout.states == FOREGROUND).sum() < 600
    assert (cutout.states[leaf(340)] == DOOR).mean() > 0.9
    cutout, _, width = scene.cut_out(room_with(340, colour, 2.4, visitor=325), People(0.0))
    assert width == pytest.approx(41, abs=4)
    assert (cutout.states[180:380, 325:365] == FOREGROUND).mean() > 0.85
    assert (cutout.states[occluder] == HIDDEN).all()


def test_a_door_needs_both_masks():
    with pytest.raises(InputError, match="two masks"):
        Segmentation(Site(masks={"cam": {"door_closed": leaf(400)}})).cut_out(
            room_with(400, (140, 80, 40)), People(0.0)
        )


def test_a_mask_that_the_nodes_could_not_check_is_refused_at_the_first_picture():
    scene = Segmentation(Site(masks={"cam": {"desk_occluder": np.ones((240, 320), bool)}}))
    with pytest.raises(InputError, match="desk_occluder is 320x240"):
        scene.cut_out(room_with(400, (140, 80, 40)), People(0.0))


def test_a_grey_shirt_before_a_white_wall_belongs_to_one_new_person():
    room = np.full((480, 640, 3), 230, np.uint8)
    room[230:] = 150, 90, 40
    rgb = cv2.circle(room.copy(), (320, 152), 15, (190, 130, 100), cv2.FILLED)
    rgb[166:260, 295:345], rgb[260:355, 300:340] = 170, (20, 30, 70)
    cue = ComponentCue(Site(lambda: iter([Frame(CAMERA, 0.0, LazyPicture(lambda: room))])))
    (view,) = cue.observe(FrameSet(0.0, (Frame(CAMERA, 0.0, LazyPicture(lambda: rgb)),)), People(0.0)).views
    figure = windows_in(view)[None]
    crown, feet = CAMERA.project(np.array([figure.centre * (1, 1, 2), figure.centre * (1, 1, 0)]))[:, 1]
    assert (crown, feet) == pytest.approx((137, 355), abs=4)
    assert (figure.scene[25:75, 28:36] == FOREGROUND).mean() > 0.95
