"""Postures and gestures at once, in the shipped model and in those that users train."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mime import acted, performance
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from actpose.actions.stages import Actions3D
from actpose.actions.takes import labelled, reports
from actpose.actions.tiers import summarise_tiers
from actpose.body.joints import JOINTS
from actpose.evaluation.actions import score_actions
from actpose.formats.takes import read_take
from actpose.records import Motion, People, Segment, Skeleton, Take
from actpose.settings import Settings, load_settings
from actpose.training.model import train_model

QUICK = load_settings(changes={"training.samples": 600, "training.trees": 60})
TIMES = np.arange(0, 4, 1 / 30)
LEGS = ("knee", "ankle")


def said(model, poses, hidden=(), times=None):
    """Postures, and gestures with their sides, in order."""
    seen = np.tile([not name.endswith(hidden) for name in JOINTS], (len(poses), 1))
    times = np.arange(len(poses)) / 30 if times is None else times
    tiers = labelled({0: Motion(times, poses, seen)}, model, Settings()).tiers
    return [one.action for one in tiers["posture"]], [(one.action, one.side) for one in tiers["gesture"]]


def held(home, action):
    """The sample's pose in the middle of an action, for four seconds."""
    segment = next(one for one in home.segments if one.action == action)
    return np.repeat(home.motions[0].positions[None, round(15 * (segment.start + segment.end))], len(TIMES), axis=0)


def with_arm(poses, side, upper, lower):
    """The arm's bones point forward, outward and up by these amounts. It rises in the first half second."""
    shoulder, poses = JOINTS.index(f"{side}_shoulder"), poses.copy()
    left = poses[0, 3] - poses[0, 6]
    left /= np.linalg.norm(left)
    axes = np.array([np.cross(left, (0, 0, 1)), left if side == "left" else -left, (0, 0, 1)])
    share = np.clip(TIMES / 0.5, 0, 1)[:, None]
    for joint, direction, length in ((shoulder + 1, upper, 0.28), (shoulder + 2, lower, 0.25)):
        bone = (share * direction + (1 - share) * np.array([0.3, 0.1, -1])) @ axes
        poses[:, joint] = poses[:, joint - 1] + length * bone / np.linalg.norm(bone, axis=1, keepdims=True)
    return poses


WAVING = np.column_stack([np.full(len(TIMES), 0.2), 0.5 * np.sin(12 * TIMES), np.ones(len(TIMES))])
ARMS = {
    "wave": ((0.4, 1, -0.3), WAVING),
    "point": ((1, 0.5, 0), (1, 0.5, 0.1)),
    "raise_hand": ((0.2, 0.3, 1), (0, 0.1, 1)),
    "drink": ((0.7, 0, -0.6), (-0.1, -0.5, 1)),
    "phone": ((0.7, 0.2, -0.6), (-0.5, -0.3, 1)),
    "hand on the head": ((0.3, 0.8, 0.7), (-0.1, -1, 0.3)),
}


@pytest.mark.parametrize("arm", ARMS)
@pytest.mark.parametrize(
    ("posture", "side", "hidden"), [("stand", "left", ()), ("sit", "right", ()), ("stand", "right", LEGS)]
)
def test_a_gesture_has_a_side_and_leaves_the_posture_alone(shipped, home, arm, posture, side, hidden):
    gestures = [(arm, side)] if arm in ("wave", "point", "raise_hand") else []
    assert said(shipped, with_arm(held(home, posture), side, *ARMS[arm]), hidden) == ([posture], gestures)


def test_somebody_who_lies_can_wave(shipped, home):
    poses = held(home, "stand")
    left = poses[0, 3] - poses[0, 6]
    lying = (poses - poses[0, 0]) @ Rotation.from_rotvec(np.pi / 2 * left / np.linalg.norm(left)).as_matrix() + (
        0,
        0,
        0.7,
    )
    assert said(shipped, lying) == (["lie"], [])
    assert said(shipped, with_arm(lying, "left", (1, 0.4, 0.5), WAVING)) == (["lie"], [("wave", "left")])


@pytest.mark.parametrize("hidden", [("left_elbow", "left_wrist"), ("wrist",), LEGS, tuple(JOINTS)])
def test_a_hidden_limb_is_no_evidence(shipped, home, hidden):
    poses = with_arm(held(home, "stand"), "left", *ARMS["wave"]) if hidden != LEGS else held(home, "stand")
    assert said(shipped, poses, hidden) == (["stand"], [])


def test_a_hidden_arm_is_no_evidence_in_a_trained_model_even_if_one_class_had_it_hidden():
    take = performance(["rest", "flap", "stir"])
    for segment in (one for one in take.segments if one.action == "stir"):
        take.motions[segment.person].positions[round(30 * segment.start) : round(30 * segment.end), 4:6] = np.nan
    model = train_model([take], QUICK, hold_out=False).model
    for hidden in (("left_elbow", "left_wrist"), ("right_elbow", "right_wrist"), ("elbow", "wrist")):
        assert said(model, acted("rest", TIMES), hidden)[0] == ["rest"]


@pytest.mark.parametrize("lift", [-0.4, 0.2, 1.9])
def test_the_height_of_the_ground_changes_nothing(shipped, home, lift):
    poses = home.motions[0].positions
    assert said(shipped, poses + np.array([0, 0, lift])) == said(shipped, poses)


def test_walking_on_a_treadmill_is_walking(shipped, home):
    walk = next(one for one in home.segments if one.action == "walk")
    poses = home.motions[0].positions[round(30 * walk.start) : round(30 * walk.end)]
    travel = gaussian_filter1d(poses[:, :1] * (1, 1, 0), 2, axis=0, mode="nearest")
    assert said(shipped, poses - travel)[0] == ["walk"]


def toppling(home, rate, seconds):
    standing, times = home.motions[0].positions[0], np.arange(0, seconds, 1 / rate)
    feet, axis = standing[[11, 14]].mean(axis=0), standing[3] - standing[6]
    turns = Rotation.from_rotvec(np.outer(-1.55 * np.clip(times - 2, 0, 1) ** 2, axis / np.linalg.norm(axis)))
    return times, (standing - feet) @ turns.as_matrix().transpose(0, 2, 1) + feet


@pytest.mark.parametrize("rate", [5, 30])
def test_a_fall_is_reported_once_and_soon_and_then_the_trunk_alone_lies(shipped, home, rate):
    times, poses = toppling(home, rate, 40 if rate == 5 else 6)
    motion = Motion(times, poses, np.tile(times[:, None] < 2.7, 15))
    labels = np.array([report.actions[0].label for report in reports({0: motion}, shipped, Settings())])
    falling = np.flatnonzero(labels == "fall")
    assert 2.5 < times[falling[0]] < 3.5 and (np.diff(falling) == 1).all()
    assert set(labels[falling[-1] + 1 :]) == {"lie"}


def test_a_recording_that_ends_just_after_the_impact_has_its_fall(shipped, home):
    times, poses = toppling(home, 30, 3.15)
    assert said(shipped, poses, times=times)[0][-1] == "fall"


def test_lying_down_slowly_is_no_fall(shipped, home):
    times, poses = toppling(home, 120, 3.5)
    postures = said(shipped, poses[200:], times=5 * times[200:])[0]
    assert "fall" not in postures and postures[-1] == "lie"


def test_a_pointing_ray_runs_from_the_eyes_through_the_hand_for_as_long_as_its_label(shipped, home):
    poses = with_arm(held(home, "stand"), "right", *ARMS["point"])
    found = list(reports({0: Motion(TIMES, poses)}, shipped, Settings()))
    rays = [item for one in found for item in (*one.late_rays, *((one.stamp, ray) for ray in one.rays))]
    pointing = [(stamp, ray) for stamp, ray in rays if ray.kind == "point"]
    assert len(rays) - len(pointing) == len(TIMES)
    [gesture] = labelled({0: Motion(TIMES, poses)}, shipped, Settings()).tiers["gesture"]
    assert [stamp for stamp, _ in pointing] == pytest.approx(TIMES[gesture.start - 1e-6 <= TIMES])
    ray = pointing[-1][1]
    assert np.linalg.norm(ray.origin - poses[-1, 2]) < 0.12
    assert np.cross(ray.direction, poses[-1, 8] - ray.origin) == pytest.approx(np.zeros(3), abs=1e-9)


def test_a_gesture_goes_on_when_its_person_gets_an_old_id_back(shipped, home):
    stage, poses = Actions3D(shipped, Settings()), with_arm(held(home, "stand"), "left", *ARMS["wave"])
    rest = np.zeros((15, 3)), np.tile([0, 0, 0, 1.0], (15, 1)), np.ones(15), np.ones(15, bool)
    for frame in range(61):
        person, merged = (5, {}) if frame < 60 else (2, {5: 2})
        [action] = stage.step(People(frame / 30, (Skeleton(person, poses[frame], *rest),), merged)).actions
    assert (action.person, action.label) == (2, "wave") and action.start < 1


def test_a_user_trains_any_tiers_and_the_time_between_gestures_is_none():
    def in_tiers(take):
        gestures = [one for one in take.segments if one.action != "rest"]
        hand = [replace(one, action="up" if one.action in ("flap", "point_left") else "down") for one in take.segments]
        return Take(take.motions, [], {"gesture": gestures, "left_hand": hand})

    classes = ["rest", "flap", "stir", "point_left", "point_right"]
    model, test = train_model([in_tiers(performance(classes))], QUICK).model, in_tiers(performance(classes, 1, seed=1))
    found = labelled(test.motions, model, Settings()).tiers
    assert score_actions(found["left_hand"], test.tiers["left_hand"]).figures()["action_frames"] > 0.9
    lasting = {one.action: one.side for one in found["gesture"] if one.end - one.start > 2}
    assert lasting == {"flap": "both", "stir": "right", "point_left": "left", "point_right": "right"}
    assert 14 < sum(one.end - one.start for one in found["gesture"]) < 17  # Of 20 s, with 4 s of rest.


@given(st.integers(0, 2**31))
def test_the_summary_is_the_gesture_if_there_is_one_and_else_the_posture(seed):
    rng = np.random.default_rng(seed)

    def tier(names):
        cuts = np.sort(rng.choice(40, 10, replace=False)).tolist()
        return [Segment(0, a, b, str(rng.choice(names))) for a, b in pairwise(cuts) if rng.random() < 0.7]

    def at(segments, time):
        return [one.action for one in segments if one.start <= time < one.end and one.action != "none"]

    postures, gestures = tier(["sit", "stand"]), tier(["wave", "none"])
    summary = summarise_tiers({"posture": postures, "gesture": gestures})
    assert all(at(summary, time) == (at(gestures, time) or at(postures, time)) for time in np.arange(0.5, 40))


@pytest.mark.parametrize("name", ["actions/gestures", "rendered/errand/truth"])
def test_gestures_of_performers_whom_the_model_has_not_seen(shipped, data, name):
    take = read_take(data / name)
    found = labelled(take.motions, shipped, Settings()).tiers["gesture"]
    assert score_actions(found, take.tiers["gesture"], silence="none").figures()["action_frames"] > 0.85
