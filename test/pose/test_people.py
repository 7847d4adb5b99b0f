from dataclasses import replace

import numpy as np
import pytest
from scenes import ARMS, FPS, LEGS, STANDING, WALKING, Room, camera_at, limb_error, motion, ring, sight, swapped

from actpose.body.joints import JOINTS, KEYPOINTS

ANKLES = [JOINTS.index("left_ankle"), JOINTS.index("right_ankle")]


def ids(results):
    return {skeleton.person for frame in results for skeleton in frame}


def errors(results, poses):
    return np.array([limb_error(skeleton, pose) for [skeleton], pose in zip(results, poses)])


@pytest.mark.parametrize("prior", ["action", "uniform", "none"])
@pytest.mark.parametrize("cameras", [2, 4, 16])
def test_a_walker_is_followed_from_the_first_frame(cameras, prior):
    poses = motion(WALKING)
    results = Room({"pose.prior": prior}).watch(ring(cameras), poses)
    assert ids(results) == {0}
    assert errors(results, poses).max() < 0.05


def test_each_person_has_one_id_and_their_own_size():
    adult, child = motion(WALKING, at=(0, 0.4), scale=1.1), motion(WALKING, at=(0, -0.5), scale=0.65)[::-1]
    results = Room().watch(ring(4), adult, child)
    assert ids(results) == {0, 1}
    for poses in (adult, child):
        number = min(results[0], key=lambda skeleton: limb_error(skeleton, poses[0])).person
        assert errors([[frame[number]] for frame in results], poses)[10:].max() < 0.05


def test_past_the_limit_the_nearest_are_kept(caplog):
    crowd = [motion(STANDING, at=(x, y))[:10] for x, y in [(2, 1), (0, 0), (0, 1.2), (1.2, 2.2)]]
    results = Room({"pose.most_people": 2}).watch(ring(2), *crowd)
    assert sorted(round(skeleton.positions[0, 0]) for skeleton in results[-1]) == [1, 2]
    assert ids(results[1:]) == ids(results[-1:])
    assert "keeping the nearest" in caplog.text


@pytest.mark.parametrize("seconds", [0.5, 1.5])
def test_somebody_who_was_hidden_keeps_their_id(seconds):
    poses = motion(slice(170, 260))
    results = Room().watch(
        ring(4), poses, spoil=lambda frame, _, seen: None if 20 <= frame < 20 + seconds * FPS else seen
    )
    assert ids(results) == {0}
    assert errors(results[-5:], poses[-5:]).max() < 0.05


def test_without_sightings_confidence_falls_and_then_the_track_ends():
    results = Room().watch(ring(4), motion(WALKING), spoil=lambda frame, _, seen: seen if frame < 20 else None)
    confidences = [skeleton.confidence.mean() for frame in results[19:] for skeleton in frame]
    assert (np.diff(confidences) < 0).all()
    assert not results[34][0].seen.any()
    assert not results[45]
    assert all(np.isfinite([one.positions, one.velocities]).all() for frame in results for one in frame)


def test_a_still_person_shakes_less_than_their_triangulation():
    cameras, poses, seen = ring(4), motion(slice(0, 1)).repeat(60, axis=0), []
    results = Room().watch(cameras, poses, spoil=lambda _, __, one: seen.append(one) or one, noise_px=2.0)
    wrist = KEYPOINTS.index("left_wrist")
    rays = np.array([camera.rays(one.keypoints)[wrist] for camera, one in zip(cameras * 60, seen)]).reshape(60, 4, 3)
    across = np.eye(3) - rays[..., None] * rays[..., None, :]
    plain = np.linalg.solve(across.sum(1), (across @ np.array([c.centre for c in cameras])[..., None]).sum(1))[..., 0]
    tracked = np.array([skeleton.positions[JOINTS.index("left_wrist")] for [skeleton] in results])
    assert tracked[15:].std(axis=0).sum() < plain[15:].std(axis=0).sum()


def test_legs_swapped_in_one_view_do_not_cross():
    poses = motion(WALKING)
    results = Room().watch(
        ring(2), poses, spoil=lambda f, c, s: swapped(s, LEGS) if c.name == "cam0" and 20 <= f < 25 else s
    )
    assert errors(results, poses).max() < 0.05


@pytest.mark.parametrize("keypoints", [ARMS, LEGS, list(range(17))], ids=["arms", "legs", "all"])
def test_sides_that_start_swapped_do_not_stay_so(keypoints):
    poses = motion(WALKING)
    results = Room().watch(
        ring(4), poses, spoil=lambda frame, _, seen: swapped(seen, keypoints) if frame < 15 else seen
    )
    assert errors(results[35:], poses[35:]).max() < 0.05


def test_a_camera_that_was_moved_loses_its_weight():
    cameras, poses, room = ring(4), motion(WALKING), Room()
    moved = replace(cameras[1], world_from_camera=cameras[1].world_from_camera + 0.4 * np.eye(4, k=3))
    results = room.watch(
        cameras, poses, spoil=lambda f, c, s: sight(moved, poses[f], room.random) if c is cameras[1] else s
    )
    assert ids(results) == {0}
    assert errors(results[15:], poses[15:]).max() < 0.05
    assert [name for name, view in room.estimator.view_health.items() if view.weight < 0.5] == ["cam1"]


@pytest.mark.parametrize("bad", range(4))
def test_the_camera_opposite_a_moved_one_is_not_blamed_when_views_take_turns(bad):
    """The opposite camera gets its turn only together with the moved one, so each of its looks disagrees."""
    cameras, poses, room = ring(4), motion(STANDING), Room()
    moved = replace(cameras[bad], world_from_camera=cameras[bad].world_from_camera.copy())
    moved.world_from_camera[:3, 3] += 0.25 * moved.rotation[:, 0]

    def spoil(frame, camera, sighting):
        if camera is cameras[(bad + 1 + frame // 9 % 2) % 4]:
            return None
        return (
            sight(moved, poses[frame % len(poses)], room.random) if camera is cameras[bad] and frame > 10 else sighting
        )

    room.watch(cameras, np.tile(poses, (3, 1, 1)), spoil=spoil)
    assert [name for name, view in room.estimator.view_health.items() if view.disagrees] == [f"cam{bad}"]


def test_a_figure_that_hangs_above_the_floor_is_nobody_until_it_moves():
    lifted = np.array([0, 0, 0.7])
    assert not ids(Room().watch(ring(2), motion(slice(0, 1)).repeat(30, axis=0) + lifted))
    assert ids(Room().watch(ring(2), motion(WALKING) + lifted)) == {0}


def test_what_only_one_of_four_cameras_sees_is_nobody():
    assert not ids(Room().watch(ring(4), motion(WALKING), spoil=lambda _, c, seen: seen if c.name == "cam0" else None))


def test_somebody_whom_others_hide_from_all_cameras_but_one_is_found():
    cameras, room = ring(6)[::2], Room()
    hidden = motion(STANDING)[:20]
    in_front = [hidden + 0.3 * (camera.centre - hidden[0, 0]) * (1, 1, 0) for camera in cameras[1:]]
    for frame, pose in enumerate(hidden):
        seen = {camera: [sight(camera, own[frame], room.random) for own in in_front] for camera in cameras}
        seen[cameras[0]].append(sight(cameras[0], pose, room.random, with_depths=True))
        skeletons = room.show(seen)
    assert len(skeletons) == 3
    assert limb_error(skeletons[2], pose) < 0.2


@pytest.mark.parametrize("scale", [0.85, 1.1])
def test_one_camera_takes_depth_from_the_floor(scale):
    poses = motion(WALKING, scale=scale)
    results = Room().watch(ring(1), poses, with_depths=True)
    assert errors(results[15:], poses[15:]).mean() < 0.15


def test_a_robot_drives_up_to_somebody_who_stands_still():
    [pose], room, results = motion(slice(0, 1)), Room(), []
    for distance, aside in zip(np.linspace(3.5, 1.1, 90), np.linspace(-0.5, 0.5, 90)):
        camera = camera_at("head", (distance, aside, 1.2), target=(0, aside / 2, 1.2))
        results.append(room.show({camera: [sight(camera, pose, room.random, with_depths=True)]}))
    assert ids(results) == {0}
    assert np.linalg.norm(np.mean([skeleton.velocities[0] for [skeleton] in results[20:]], axis=0)) < 0.1
    [last] = results[-1]
    assert not last.seen[ANKLES].any()
    assert last.seen[JOINTS.index("left_shoulder")]
    assert np.abs(last.positions[ANKLES, 2] - 0.1).max() < 0.15
