from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from actpose.actions.model import tiers_from_arrays
from actpose.actions.relations import mirror
from actpose.actions.segments import SegmentLog
from actpose.actions.stages import Actions2D, Actions3D
from actpose.actions.takes import labelled, recognize
from actpose.actions.ticks import resample
from actpose.body.joints import JOINTS, KEYPOINTS
from actpose.errors import InputError
from actpose.evaluation.actions import score_actions
from actpose.formats.calibration import read_calibration
from actpose.formats.labels import read_segments, segment_row
from actpose.formats.model import SHIPPED_MODEL, load_model
from actpose.formats.takes import read_take
from actpose.records import Motion, Observations, People, Segment, Sighting, Skeleton, View
from actpose.settings import Settings

LEGS = [index for index, name in enumerate(JOINTS) if name.endswith(("knee", "ankle"))]


def frames_score(segments, truth):
    return score_actions(segments, truth).figures()["action_frames"]


def people_at(stamp, poses):
    rest = np.zeros((15, 3)), np.zeros((15, 4)), np.ones(15), np.ones(15, bool)
    return People(stamp, tuple(Skeleton(person, pose, *rest) for person, pose in poses.items()))


def test_it_is_small_and_knows_its_classes(shipped):
    names = "bend crouch fall jump lie run sit sit_down stand stand_up walk unknown"
    postures = names.split()
    gestures = ["clap", "point", "raise_hand", "wave", "none"]
    tiers = tiers_from_arrays(shipped.actions_3d)
    assert SHIPPED_MODEL.stat().st_size < 10e6
    assert {name: list(tier.classes) for name, tier in tiers.items()} == {"posture": postures, "gesture": gestures}
    assert set(tiers_from_arrays(shipped.actions_2d)["action"].classes) == {*postures, *gestures[:-1]}


@pytest.mark.parametrize("smooth", [False, True])
def test_it_names_the_samples_actions(shipped, home, smooth):
    segments = recognize(home.motions, shipped, Settings(), smooth)
    assert frames_score(segments, home.segments) > 0.93
    assert len(segments) <= 14


@pytest.mark.parametrize("change", ["turned", "moved", "child", "mirrored"])
def test_heading_place_size_and_side_change_nothing(shipped, home, change):
    poses = home.motions[0].positions
    changed = {
        "turned": poses @ Rotation.from_euler("z", 2.1).as_matrix(),
        "moved": poses + np.array([250, -30, 0]),
        "child": poses * 0.6,
        "mirrored": mirror(poses),
    }[change]
    segments = recognize({0: Motion(home.motions[0].times, changed)}, shipped, Settings())
    plain = recognize(home.motions, shipped, Settings())
    assert frames_score(segments, [one for one in plain if one.end - one.start > 0.6]) > 0.97


@pytest.mark.parametrize("rate", [10, 25, 60])
def test_the_frame_rate_hardly_matters(shipped, home, rate):
    motion, times = home.motions[0], np.arange(0, 18, 1 / rate)
    segments = recognize({0: Motion(times, resample(motion.times, motion.positions, times))}, shipped, Settings())
    assert frames_score(segments, home.segments) > 0.9


def test_hidden_legs_are_left_out_of_the_decision(shipped, home):
    motion, seen = home.motions[0], np.ones((len(home.motions[0].times), 15), bool)
    seen[:, LEGS] = False
    wild = motion.positions.copy()
    wild[:, LEGS] += np.random.default_rng(0).normal(size=wild[:, LEGS].shape)
    segments = recognize({0: Motion(motion.times, wild, seen)}, shipped, Settings())
    assert segments == recognize({0: replace(motion, seen=seen)}, shipped, Settings())
    assert frames_score(segments, home.segments) > 0.8


def test_somebody_whose_hands_are_hidden_is_not_taken_to_wave_or_clap(shipped, home):
    motion = home.motions[0]
    seen = np.tile([not name.endswith("wrist") for name in JOINTS], (len(motion.times), 1))
    segments = recognize({0: replace(motion, seen=seen)}, shipped, Settings())
    idle = [one for one in home.segments if one.action not in ("wave", "clap")]
    assert frames_score(segments, idle) > 0.9


def test_a_missing_trunk_is_refused_by_name(shipped, home):
    poses = home.motions[0].positions.copy()
    poses[:, JOINTS.index("left_hip")] = np.nan
    with pytest.raises(InputError, match="left_hip"):
        recognize({0: Motion(home.motions[0].times, poses)}, shipped, Settings())


def test_times_in_milliseconds_are_refused(shipped, home):
    with pytest.raises(InputError, match="in seconds"):
        recognize({0: replace(home.motions[0], times=1000 * home.motions[0].times)}, shipped, Settings())


def test_a_handstand_is_unknown(shipped, home):
    poses = home.motions[0].positions[60:180] * (1, -1, -1) + (0, 0, 2)
    segments = labelled({0: Motion(np.arange(120) / 30, poses)}, shipped, Settings()).tiers["posture"]
    assert frames_score(segments, [Segment(0, 0, 4, "unknown")]) > 0.9


def test_live_reports_are_prompt_steady_and_dated(shipped, home):
    stage, epoch, motion = Actions3D(shipped, Settings()), 1.8e9, home.motions[0]
    steps = (stage.step(people_at(epoch + time, {7: pose})) for time, pose in zip(motion.times, motion.positions))
    reports = [(step.stamp - epoch, *step.actions) for step in steps]
    runs = [list(run) for _, run in groupby(reports, key=lambda report: report[1].label)]
    assert len(runs) <= 16 and min(map(len, runs[:-1])) >= 9
    assert all(sum(action.scores.values()) == pytest.approx(1) and action.person == 7 for _, action in reports)
    delays, dated = [], []
    for true in home.segments[1:]:
        time, action = next(report for report in reports if report[0] >= true.start and report[1].label == true.action)
        delays.append(time - true.start)
        dated.append(abs(action.start - epoch - true.start))
    assert np.median(delays) < 0.35 and np.mean(np.less(delays, 0.6)) > 0.8 and np.median(dated) < 0.3


def test_people_do_not_affect_each_other_and_a_reset_forgets_them(shipped, home):
    stage, poses = Actions3D(shipped, Settings()), home.motions[0].positions
    alone = [stage.step(people_at(k / 30, {0: poses[k]})).actions[0] for k in range(150)]
    stage.reset()
    assert [stage.step(people_at(k / 30, {0: poses[k], 1: poses[k + 300]})).actions[0] for k in range(150)] == alone
    assert stage.step(People(5.0)).actions == ()


def test_stage_2_fuses_views_that_take_turns(shipped, home, sample):
    cameras = read_calibration(sample / "calibration.toml", Settings())
    rows = [JOINTS.index(name if name in JOINTS else "head") for name in KEYPOINTS]
    stage, segments = Actions2D(shipped, Settings()), []
    log = SegmentLog(segments.append)
    for frame, (time, pose) in enumerate(zip(home.motions[0].times, home.motions[0].positions)):
        camera = cameras[frame % 4]
        known = Sighting(camera.project(pose[rows]), np.ones(17), person=0)
        actions = stage.step(Observations(time, (View(camera, (known, replace(known, person=None))),)))
        assert [action.person for action in actions.actions] == [0]
        log.add(actions)
    log.close()
    assert frames_score(segments, home.segments) > 0.75
    assert stage.step(Observations(time + 2, ())).actions == ()


def test_humaneva_walking_and_jogging_are_known_and_boxing_is_no_gesture(shipped, data):
    take = read_take(data / "rendered/lab_train_a/truth")
    names = {"walk": "walk", "jog": "run"}
    found = labelled(take.motions, shipped, Settings()).tiers
    truth = [replace(segment, action=names[segment.action]) for segment in take.segments if segment.action in names]
    assert frames_score(found["posture"], truth) > 0.85
    boxing = [replace(segment, action="none") for segment in take.segments if segment.action == "box"]
    assert score_actions(found["gesture"], boxing, silence="none").figures()["action_frames"] > 0.85


def test_a_model_of_format_1_gives_the_labels_that_it_gave(data):
    released = data / "released/86b7ede"
    motions = read_take(data / "rendered/lab_test/truth").motions
    segments = recognize(motions, load_model(released / "lab.model"), Settings())
    stored = read_segments(released / "lab_test_actions.csv")
    assert list(map(segment_row, segments)) == list(map(segment_row, stored))


def test_picking_something_up_is_seldom_a_fall(shipped, data):
    take = read_take(data / "actions" / "utkinect" / "train")
    falls = [one for one in recognize(take.motions, shipped, Settings()) if one.action == "fall"]
    stoops = [one for one in take.segments if one.action == "pickUp"]
    mistaken = [
        one for one in stoops if any(fall.person == one.person and one.start < fall.start < one.end for fall in falls)
    ]
    assert len(stoops) == 10
    assert len(mistaken) <= 2
