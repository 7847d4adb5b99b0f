"""One camera: its floor and tilt, its own turning, and poses that other programs wrote."""

import itertools
from dataclasses import replace

import av
import cv2
import made_bags
import numpy as np
import pytest
import scenes
from made_files import SAMPLE, camera_from_world, run, sample_joints, sample_rig, settings, write_folder, write_video
from scipy.spatial.transform import Rotation
from walks import WALK

from actpose.calibration.depth_floor import floor_planes
from actpose.calibration.estimate import Given, estimate
from actpose.calibration.lines import find_room, line_segments
from actpose.calibration.turning import Turning
from actpose.calibration.watching import Watch
from actpose.cameras.camera import Camera
from actpose.cameras.lens import Lens
from actpose.formats.calibration import read_calibration
from actpose.formats.pictures import LazyPicture
from actpose.formats.recording import open_recording
from actpose.formats.space import rigid
from actpose.records import Depth, Frame

TRUE = scenes.camera_at("cam", (4.5, 1.5, 1.9))
UNPLACED = replace(TRUE, world_from_camera=np.eye(4))
OPTICAL_FROM_BODY = rigid(np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0.0]]), np.zeros(3))


def turn(*degrees):
    return rigid(Rotation.from_rotvec(degrees, degrees=True).as_matrix(), np.zeros(3))


def pictures(name, start, stop):
    with av.open(str(SAMPLE / f"{name}.mp4")) as video:
        return [frame.to_ndarray(format="rgb24") for frame in itertools.islice(video.decode(video=0), start, stop)]


def degrees_between(first, second):
    return np.degrees(np.arccos(min(first @ second, 1)))


def watch_of(true_cameras, told_cameras, poses, noise_px=1.0):
    watch, random = Watch(), np.random.default_rng(0)
    for frame, (true, told, pose) in enumerate(zip(true_cameras, told_cameras, poses)):
        watch.add(told, frame / 5, [scenes.sight(true, pose, random, noise_px, with_depths=True)])
    return watch


def placed(watch):
    return estimate(Given((UNPLACED,), has_poses=False), {"cam": watch}).cameras["cam"].corrected


@pytest.mark.parametrize("roll", [0, 90, 180, -90])
def test_a_walker_gives_tilt_and_height_whichever_side_is_up(roll):
    true = replace(TRUE, world_from_camera=TRUE.world_from_camera @ turn(0, 0, roll))
    found = placed(watch_of(itertools.repeat(true), itertools.repeat(UNPLACED), WALK[::3]))
    assert degrees_between(found.rotation[2], true.rotation[2]) < 2.5
    assert found.centre[2] == pytest.approx(1.9, abs=0.25)


def test_somebody_who_lies_is_no_camera_on_its_side():
    standing = scenes.motion(scenes.STANDING)
    lying = (standing - (0, 0, 0.9)) @ Rotation.from_euler("x", 90, degrees=True).as_matrix().T
    lying[..., 2] += 0.1 - lying[..., 2].min()
    found = placed(watch_of(itertools.repeat(TRUE), itertools.repeat(UNPLACED), lying))
    assert degrees_between(found.rotation[2], TRUE.rotation[2]) < 6


@pytest.mark.parametrize("name", ["cam1", "cam2", "cam3", "cam4"])
def test_a_rooms_edges_give_tilt_and_lens(name):
    true, [picture] = sample_rig()[name], pictures(name, 0, 1)
    level = np.array([0, -1.0, 0])
    room = find_room(line_segments(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)), Lens.usual((640, 480)), False, level)
    assert degrees_between(room.axis_near(level), camera_from_world(true)[:3, 2]) < 1.5
    assert room.lens.focal == pytest.approx(true["matrix"][0][0], rel=0.06)


@pytest.mark.parametrize("spread", [0, 60])
def test_a_blank_or_noisy_picture_gives_no_room(spread):
    noise = np.random.default_rng(0).normal(128, spread, (240, 320)).clip(0, 255).astype(np.uint8)
    assert find_room(line_segments(noise), Lens.usual((320, 240)), False, np.array([0, -1.0, 0])) is None


def test_depth_gives_the_floor_and_not_the_table():
    pixels = 8 * np.indices((60, 80))[::-1].reshape(2, -1).T + 3.5
    rays = TRUE.rays(pixels)
    heights = np.where(pixels[:, 0] < 420, 0.75, 0.0)
    ranges = np.where(rays[:, 2] < -0.05, (heights - TRUE.centre[2]) / rays[:, 2], 0)
    metres = (ranges * (rays @ TRUE.rotation[:, 2])).reshape(60, 80).astype(np.float32)
    watch = Watch(planes=[(UNPLACED, floor_planes(Depth(UNPLACED, 0.0, lambda: metres), UNPLACED))])
    found = placed(watch)
    assert found.centre[2] == pytest.approx(1.9, abs=0.02)
    assert degrees_between(found.rotation[2], TRUE.rotation[2]) < 0.5


def test_filmed_depth_gives_the_height_of_a_plane_through_its_floor(data, tmp_path):
    run("calibrate", data / "real" / "pointing", "-o", tmp_path / "found.toml", "--set", "recording.end=4")
    [camera] = read_calibration(tmp_path / "found.toml", settings())
    assert camera.centre[2] == pytest.approx(1.01, abs=0.02)


def robot_path():
    """A camera that drives round the walker, and keeps looking at the middle of the room."""
    places = np.linspace((0, 5), (1.2, 3.5), 45)
    return [scenes.camera_at("cam", (r * np.cos(a), r * np.sin(a), 1.2)) for a, r in places]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda pose: pose, None),
        (lambda pose: pose @ OPTICAL_FROM_BODY, "optical"),
        (lambda pose: np.linalg.inv(robot_path()[0].world_from_camera) @ pose, "up axis"),
        (lambda pose: pose - 1.2 * np.outer(np.eye(4)[2], np.eye(4)[3]), "floor"),
        (lambda pose: pose @ turn(6, 0, 0), "tilted"),
    ],
    ids=["right", "body frame", "SLAM", "high origin", "tilt"],
)
def test_a_moving_cameras_poses_are_kept_or_corrected(change, said):
    true = robot_path()
    told = [replace(own, world_from_camera=change(own.world_from_camera)) for own in true]
    found = estimate(Given((told[0],), moving=frozenset(["cam"])), {"cam": watch_of(true, told, WALK[::3])})
    assert [said in str(fault) for fault in found.faults] == [True] * bool(said)
    for own, right in zip(map(found.cameras["cam"].correction.applied, told), true):
        assert degrees_between(own.rotation[2], right.rotation[2]) < (2 if said else 1e-5)
        assert own.centre[2] == pytest.approx(1.2, abs=0.2 if said else 1e-9)


@pytest.mark.parametrize("sway", [0, 1])
def test_the_background_tells_how_a_camera_turns(sway):
    camera, turning, errors = Camera("cam", Lens.radial((640, 480), 550.0), np.eye(4)), Turning(), []
    for frame, picture in enumerate(pictures("cam2", 180, 240)):
        true = turn(*sway * np.array([3 * np.sin(frame / 7), frame / 6, np.sin(frame / 11)]))
        warp = camera.lens.matrix @ true[:3, :3].T @ np.linalg.inv(camera.lens.matrix)
        shown = LazyPicture(cv2.warpPerspective(picture, warp, (640, 480)).view)
        found = turning.turned(Frame(camera, frame / 30, shown)).camera
        assert sway or found is camera
        errors.append(np.degrees(Rotation.from_matrix(found.rotation.T @ true[:3, :3]).magnitude()))
    assert max(errors[6:]) < 0.3


def test_a_clip_that_is_upside_down_is_noticed(tmp_path):
    clip = write_video(tmp_path / "clip.mp4", [np.rot90(own, 2).copy() for own in pictures("cam2", 0, 45)[::3]], 10)
    assert "upside down" in run("track", clip, "-o", tmp_path / "out").output
    [camera] = read_calibration(tmp_path / "out" / "calibration.toml", settings(up="z"))
    assert degrees_between(camera.rotation[2], camera_from_world(sample_rig()["cam2"])[:3, 2] * (-1, -1, 1)) < 1.5


@pytest.mark.parametrize(("unit", "start"), [(1e3, 0), (1e6, 5e3), (1e9, 1.7e9), (1, 812.5)])
def test_poses_in_any_unit_of_time_and_from_any_start_go_with_a_lone_video(tmp_path, unit, start):
    times = np.arange(11) / 25
    rows = [(unit * (start + time), time, 0, 1, 0, 0, 0, 1) for time in times]
    np.savetxt(write_folder(tmp_path, (10,)) / "camera_poses.txt", rows, "%.6f")
    frames = list(open_recording(tmp_path / "cam1.mp4", settings()).frames())
    assert [frame.camera.centre[0] for frame in frames] == pytest.approx(times[:10], abs=1e-4)


def test_a_robots_footprint_is_on_the_floor_wherever_odom_is(tmp_path):
    def link(parent, child, z):
        return made_bags.transform(0, parent, child, rigid(np.eye(3), np.array([0, 0, z])))

    links = link("odom", "base_link", 0), link("base_link", "base_footprint", -0.13), link("base_link", "cam1", 1)
    images = [(t, "/cam1/image_raw", made_bags.image(t, "cam1", np.zeros((48, 64, 3), np.uint8))) for t in (0, 0.1)]
    bag = made_bags.write_bag(tmp_path, [(0, "/tf_static", made_bags.tf(*links)), *images])
    assert next(open_recording(bag, settings()).frames()).camera.centre[2] == pytest.approx(1.13)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(("size", "lift"), [(1, 0.8), (0.3, 0.4), (0.3, 1.6)])
def test_a_poster_changes_nothing(count, size, lift):
    poster, ring = (
        (scenes.motion(slice(0, 1), scale=size) + np.array([0, 0, lift])).repeat(30, axis=0),
        scenes.ring(count),
    )
    watches = {own.name: watch_of(itertools.repeat(own), itertools.repeat(own), poster, size) for own in ring}
    assert estimate(Given(tuple(ring)), watches).faults == []


def test_somebody_who_sits_with_hidden_feet_is_not_taken_to_stand():
    seated = sample_joints()[1][np.abs(sample_joints()[1][:, 0, 2] - 0.55) < 0.05][:20]
    watch = watch_of(itertools.repeat(TRUE), itertools.repeat(UNPLACED), seated)
    for [sighting] in watch.sightings:
        sighting.confidence[-2:] = 0
    found = placed(watch)
    hips = found.centre + found.rotation @ ((seated[0, 0] - TRUE.centre) @ TRUE.rotation)
    assert hips[2] == pytest.approx(0.55, abs=0.2)
